// A pack is one message in the hold queue (ARCHITECTURE.md). It has a header, which is all that the verifier usually
// reads, then an index, and then the envelopes as they came, so that packing neither parses nor escapes them.

import { gunzipSync, gzipSync } from 'node:zlib';
import { asciiJson, isObject, tryParseJson } from '../util/json';
import type { ArchivedDecision } from './archive';
import type { StoredCounts } from './counts';

/** What a message is still owed. */
export interface Owed {
  /** The destinations that were left to SNS. */
  readonly unverified?: readonly string[] | undefined;
  /** The `subscribers` destinations that it was published to, whose topics may have lacked a subscriber. */
  readonly published?: readonly string[] | undefined;
  /** The destinations whose send failed. */
  readonly unsent?: readonly string[] | undefined;
  /** It is to be routed by the verifier's table, except to these, which have it or are owed it. */
  readonly reroute?: true | undefined;
  readonly reached?: readonly string[] | undefined;
  /** Beside `reroute`: by the router's timeline, another team's subscription took it. */
  readonly taken?: true | undefined;
  /** The router had no timeline, so only the verifier can count it for other teams' subscriptions. */
  readonly recount?: true | undefined;
  readonly archive?: ArchivedDecision | undefined;
  /** How often this has been tried in vain. */
  readonly tries?: number | undefined;
}

export interface Held {
  readonly owed: Owed;
  readonly envelope: string;
  readonly groupId?: string | undefined;
  readonly traceHeader?: string | undefined;
}

export interface PackHeader {
  /** When it was held, which is after its messages were published. */
  readonly at: number;
  /** It needs a reading of SNS from after that time. */
  readonly waits: boolean;
  /** The digest of a timeline under which it is owed nothing. */
  readonly settledBy?: string | undefined;
  /** Of its messages, as the router saw them. */
  readonly counts?: StoredCounts | undefined;
  readonly unsaved?: Unsaved | undefined;
}

/** An entry of the journal of counts, whose write failed or had no reply. */
export interface Unsaved {
  readonly key: string;
  /** In base64. */
  readonly data: string;
}

export interface Pack<H> {
  readonly messages: readonly H[];
  /** The pack is these two, joined. `content` is absent for a message that fits no pack. */
  readonly header: string;
  readonly content: string | undefined;
  readonly encoding: Encoding;
  /** With that encoding, `content` in pieces, for a sender that need not join them. */
  readonly base64?: readonly string[] | undefined;
  /** The counts that its header had no room for. */
  readonly leftOut?: StoredCounts | undefined;
}

/** Base64 needs no escaping on its way to SQS. The others are for one message that is too large for it. */
type Encoding = 'base64' | 'utf8' | 'gzip';
type IndexEntry = [owed: number, bytes: number, groupId?: string, traceHeader?: string];

interface Part<H> {
  readonly messages: H[];
  readonly index: IndexEntry[];
  /** The position of each, by its JSON. */
  readonly owed: Map<string, number>;
  /** At least as many as its content has. */
  bytes: number;
  /** Where its envelopes are in `scratch`. */
  readonly start: number;
  end: number;
}

const OVERHEAD_BYTES = { header: 160, index: 32, entry: 32 };
/** The share of a pack that is kept free for counts. */
const FOR_COUNTS = 1 / 8;
/** A multiple of three, so that pieces of base64 can be joined. V8 maps fresh memory for each string over 128 KiB. */
const PIECE_BYTES = 48 * 1024;

/** Kept between calls, as it takes longer to touch fresh memory than to fill it. No pack refers to it. */
let scratch = Buffer.alloc(0);

/** As few packs as hold the messages, in order. */
export function writePacks<H extends Held>(
  header: PackHeader,
  messages: readonly H[],
  maxBytes: number,
  countsOf?: (messages: readonly H[]) => StoredCounts | undefined,
): Pack<H>[] {
  const room = maxBytes - OVERHEAD_BYTES.header;
  return partsOf(messages, (room * (countsOf ? 1 - FOR_COUNTS : 1) * 3) / 4).map((part) => {
    const { bytes, content, ...encoded } = encode(part, room);
    const counts = countsOf?.(part.messages);
    const counting = headerLine({ ...header, counts }, encoded.encoding);
    const fits = counting.length + bytes <= maxBytes;
    return {
      ...encoded,
      messages: part.messages,
      header: fits ? counting : headerLine(header, encoded.encoding),
      leftOut: fits ? undefined : counts,
      content: bytes <= room ? content : undefined,
    };
  });
}

function encode<H>(
  { index, owed, start, end }: Part<H>,
  room: number,
): Pick<Pack<H>, 'encoding' | 'base64'> & { readonly content: string; readonly bytes: number } {
  const json = `{"owed":[${[...owed.keys()]}],"messages":${JSON.stringify(index)}}`;
  // Padded to a multiple of three bytes, as a piece is.
  const line = Buffer.from(`${json}${' '.repeat(2 - (Buffer.byteLength(json) % 3))}\n`);
  const bytes = line.length + end - start;
  if (4 * Math.ceil(bytes / 3) <= room) {
    const base64 = [line.toString('base64')];
    for (let at = start; at < end; at += PIECE_BYTES)
      base64.push(scratch.toString('base64', at, Math.min(end, at + PIECE_BYTES)));
    // Unlike `join`, adding strings copies nothing until the sum is read.
    const content = base64.reduce((sum, piece) => sum + piece);
    return { encoding: 'base64', base64, content, bytes: content.length };
  }
  const whole = Buffer.concat([line, scratch.subarray(start, end)]);
  if (bytes <= room) return { encoding: 'utf8', content: whole.toString(), bytes };
  // Padded, so that Lambda's limit on a batch still bounds the verifier's memory.
  const content = gzipSync(whole).toString('base64').padEnd(room);
  return { encoding: 'gzip', content, bytes: content.length };
}

/** A pack with counts and no message. */
export function emptyPack(counts: Pick<PackHeader, 'counts' | 'unsaved'>): string {
  return `${headerLine({ at: Date.now(), waits: false, ...counts }, 'utf8')}{"owed":[],"messages":[]}\n`;
}

function headerLine(header: PackHeader, encoding: Encoding): string {
  return `${asciiJson({ v: 1, ...header, encoding })}\n`;
}

/** Writes the envelopes to `scratch`, which also measures them. */
function partsOf<H extends Held>(messages: readonly H[], maxBytes: number): Part<H>[] {
  const texts = new Map<Owed, string>();
  const parts: Part<H>[] = [];
  let part: Part<H> | undefined;
  const mostBytes = 3 * messages.reduce((sum, { envelope }) => sum + envelope.length, 0);
  if (scratch.length < mostBytes) scratch = Buffer.allocUnsafeSlow(mostBytes);
  let end = 0;
  for (const message of messages) {
    const { owed, envelope, groupId = '', traceHeader = '' } = message;
    let text = texts.get(owed);
    if (text === undefined) {
      text = asciiJson(owed);
      texts.set(owed, text);
    }
    const ids = groupId || traceHeader ? ([groupId, traceHeader] as const) : undefined;
    const envelopeBytes = scratch.write(envelope, end);
    const bytes = envelopeBytes + (ids ? Buffer.byteLength(JSON.stringify(ids)) : 0) + OVERHEAD_BYTES.entry;
    if (!part || part.bytes + bytes + (part.owed.has(text) ? 0 : text.length + 1) > maxBytes) {
      part = { messages: [], index: [], owed: new Map(), bytes: OVERHEAD_BYTES.index, start: end, end };
      parts.push(part);
    }
    let position = part.owed.get(text);
    if (position === undefined) {
      position = part.owed.size;
      part.owed.set(text, position);
      part.bytes += text.length + 1;
    }
    part.index.push(ids ? [position, envelopeBytes, ...ids] : [position, envelopeBytes]);
    part.messages.push(message);
    part.bytes += bytes;
    end += envelopeBytes;
    part.end = end;
  }
  return parts;
}

/** Nothing, if the text is no pack that this release can read. */
export function readPackHeader(pack: string): (PackHeader & { readonly encoding: Encoding }) | undefined {
  const header = tryParseJson(pack.slice(0, pack.indexOf('\n') + 1));
  return isObject(header) && header.v === 1 && typeof header.at === 'number'
    ? (header as unknown as PackHeader & { readonly encoding: Encoding })
    : undefined;
}

/** Throws if the pack is damaged. */
export function readPack(pack: string): Held[] {
  const encoding = readPackHeader(pack)?.encoding;
  const stored = Buffer.from(pack.slice(pack.indexOf('\n') + 1), encoding === 'utf8' ? 'utf8' : 'base64');
  const content = encoding === 'gzip' ? gunzipSync(stored) : stored;
  let at = content.indexOf('\n') + 1;
  const index: { owed: Owed[]; messages: IndexEntry[] } = JSON.parse(content.toString('utf8', 0, at));
  const messages = index.messages.map(([owed, bytes, groupId, traceHeader]) => {
    at += bytes;
    return {
      owed: index.owed[owed] as Owed,
      envelope: content.toString('utf8', at - bytes, at),
      groupId: groupId || undefined,
      traceHeader: traceHeader || undefined,
    };
  });
  if (at !== content.length || !messages.every(({ owed }) => isObject(owed))) throw new Error('Its index is wrong.');
  return messages;
}
