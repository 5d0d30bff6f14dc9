import { IPv6 } from 'ipaddr.js';

/** Both families on one number line: IPv4 first, then IPv6. A range never spans the two. */
export interface AddressRange {
  readonly first: bigint;
  readonly last: bigint;
}

export const FIRST_IPV6 = 1n << 32n;
const IPV4 = /^(\d{1,3})\.(\d{1,3})\.(\d{1,3})\.(\d{1,3})$/;

export function parseAddress(text: string): bigint | undefined {
  // Matched here because ipaddr.js also reads octal and hexadecimal forms of IPv4, which SNS does not.
  const octets = IPV4.exec(text)?.slice(1).map(Number);
  if (octets) return octets.every((octet) => octet < 256) ? fromBytes(octets) : undefined;
  if (!/^[0-9a-fA-F:]{2,39}$/.test(text) || !IPv6.isValid(text)) return undefined;
  return FIRST_IPV6 + fromBytes(IPv6.parse(text).toByteArray());
}

export function parseCidr(text: string): AddressRange | undefined {
  const [, base = '', bits] = /^([^/]+)\/(\d{1,3})$/.exec(text) ?? [];
  const address = parseAddress(base);
  if (address === undefined) return undefined;
  const [origin, width] = address < FIRST_IPV6 ? [0n, 32] : [FIRST_IPV6, 128];
  if (Number(bits) > width) return undefined;
  const size = 1n << BigInt(width - Number(bits));
  const first = address - ((address - origin) % size);
  return { first, last: first + size - 1n };
}

export function inRange(range: AddressRange, address: bigint | undefined): boolean {
  return address !== undefined && range.first <= address && address <= range.last;
}

function fromBytes(bytes: readonly number[]): bigint {
  return bytes.reduce((sum, byte) => (sum << 8n) | BigInt(byte), 0n);
}
