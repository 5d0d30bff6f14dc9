import ipaddr from 'ipaddr.js';

/** Both families on one number line: IPv4 first, then IPv6. A range never spans the two. */
export interface AddressRange {
  readonly first: bigint;
  readonly last: bigint;
}

export const FIRST_IPV6 = 1n << 32n;
/** No address is as long, in any spelling. */
const MAX_LENGTH = 64;
const IPV4 = /^(\d{1,3})\.(\d{1,3})\.(\d{1,3})\.(\d{1,3})$/;

export function parseAddress(text: string): bigint | undefined {
  if (text.length > MAX_LENGTH) return undefined;
  // Matched here because ipaddr.js also reads octal and hexadecimal forms of IPv4, which SNS does not.
  const octets = IPV4.exec(text)?.slice(1).map(Number);
  if (octets) return octets.every((octet) => octet < 256) ? fromBytes(octets) : undefined;
  const hex = hasDottedQuad(text) ? withoutDottedQuad(text) : text;
  if (!/^[0-9a-fA-F:]{2,39}$/.test(hex) || !ipaddr.IPv6.isValid(hex)) return undefined;
  return FIRST_IPV6 + fromBytes(ipaddr.IPv6.parse(hex).toByteArray());
}

/** Whether an address or a range is IPv6 in the form `::ffff:1.2.3.4`, which SNS is not known to read. */
export function hasDottedQuad(text: string): boolean {
  return text.includes(':') && text.includes('.');
}

/** Rewritten here because ipaddr.js reads `::1.2.3.4` as `::ffff:1.2.3.4`, which is another address. */
function withoutDottedQuad(text: string): string {
  const start = text.lastIndexOf(':') + 1;
  const quad = parseAddress(text.slice(start));
  return quad === undefined
    ? text
    : `${text.slice(0, start)}${(quad >> 16n).toString(16)}:${(quad & 0xffffn).toString(16)}`;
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
