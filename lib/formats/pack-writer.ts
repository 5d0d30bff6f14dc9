// Fills packs with messages as they come. Each is encoded and counted at once, so that nothing of it outlives the
// young generation of the heap.

import { gzipSync } from 'node:zlib';
import { Base64Writer, mostBytesOf } from '../util/base64-writer';
import { asciiJson } from '../util/json';
import { type Counted, type StoredCounts, Tally } from './counts';
import { type Encoding, type Held, headerLine, type Owed, type PackHeader } from './pack';

export interface Pack<Key> {
  /** What the caller knows its messages by. */
  readonly keys: readonly Key[];
  /** The pack is these two, joined. `content` is absent for a message that fits no pack. */
  readonly header: string;
  readonly content: string | undefined;
  readonly encoding: Encoding;
  /** With that encoding, `content` in pieces, for a sender that need not join them. */
  readonly base64?: readonly string[] | undefined;
  /** The counts that its header had no room for. */
  readonly leftOut?: StoredCounts | undefined;
}

interface Part<Key> {
  readonly keys: Key[];
  /** The JSON of each `IndexEntry`, after a comma. */
  index: string;
  /** The position of each, by its JSON. */
  readonly owed: Map<string, number>;
  readonly envelopes: Base64Writer;
  readonly tally: Tally;
  /** At least as many as its content has. */
  bytes: number;
}

const OVERHEAD_BYTES = { header: 160, index: 32, entry: 32 };
/** The share of a pack that is kept free for counts. */
const FOR_COUNTS = 1 / 8;

export class PackWriter<Key> {
  private readonly parts: Part<Key>[] = [];
  private readonly texts = new Map<Owed, string>();
  private readonly room: number;
  private readonly partBytes: number;

  constructor(private readonly maxBytes: number) {
    this.room = maxBytes - OVERHEAD_BYTES.header;
    this.partBytes = (this.room * (1 - FOR_COUNTS) * 3) / 4;
  }

  /** All that its messages are owed. */
  get owed(): Owed[] {
    return [...this.texts.keys()];
  }

  /** Its pack carries `counted`, so that it is counted if and when the pack is done. */
  add(key: Key, { owed, envelope, groupId = '', traceHeader = '' }: Held, counted?: Counted): void {
    let text = this.texts.get(owed);
    if (text === undefined) {
      text = asciiJson(owed);
      this.texts.set(owed, text);
    }
    const ids = groupId || traceHeader ? `,${JSON.stringify(groupId)},${JSON.stringify(traceHeader)}` : '';
    const entryBytes = OVERHEAD_BYTES.entry + (ids ? Buffer.byteLength(ids) : 0);
    let part = this.parts.at(-1);
    let position = part?.owed.get(text);
    const free = part ? this.partBytes - part.bytes - entryBytes - (position === undefined ? text.length + 1 : 0) : 0;
    if (!part || (mostBytesOf(envelope) > free && Buffer.byteLength(envelope) > free)) {
      [part, position] = [emptyPart(), undefined];
      this.parts.push(part);
    }
    if (position === undefined) {
      position = part.owed.size;
      part.owed.set(text, position);
      part.bytes += text.length + 1;
    }
    const bytes = part.envelopes.write(envelope);
    part.keys.push(key);
    part.index += `,[${position},${bytes}${ids}]`;
    part.bytes += bytes + entryBytes;
    if (counted) part.tally.add(counted);
  }

  /** As few as hold the messages, in order. */
  packs(header: PackHeader): Pack<Key>[] {
    return this.parts.map((part) => {
      const { bytes, content, ...encoded } = encode(part, this.room);
      const counts = part.tally.isEmpty ? undefined : part.tally.stored();
      const counting = headerLine({ ...header, counts }, encoded.encoding);
      const fits = counting.length + bytes <= this.maxBytes;
      return {
        ...encoded,
        keys: part.keys,
        header: fits ? counting : headerLine(header, encoded.encoding),
        leftOut: fits ? undefined : counts,
        content: bytes <= this.room ? content : undefined,
      };
    });
  }
}

function emptyPart<Key>(): Part<Key> {
  const bytes = OVERHEAD_BYTES.index;
  return { keys: [], index: '', owed: new Map(), envelopes: new Base64Writer(), tally: new Tally(), bytes };
}

function encode<Key>(
  { index, owed, envelopes }: Part<Key>,
  room: number,
): Pick<Pack<Key>, 'encoding' | 'base64'> & { readonly content: string; readonly bytes: number } {
  const json = `{"owed":[${[...owed.keys()]}],"messages":[${index.slice(1)}]}`;
  // Padded to a multiple of three bytes, so that more base64 can follow.
  const line = Buffer.from(`${json}${' '.repeat(2 - (Buffer.byteLength(json) % 3))}\n`);
  const base64 = [line.toString('base64'), ...envelopes.end()];
  // Unlike `join`, adding strings copies nothing until the sum is read.
  const joined = base64.reduce((sum, piece) => sum + piece);
  if (joined.length <= room) return { encoding: 'base64', base64, content: joined, bytes: joined.length };
  const whole = Buffer.from(joined, 'base64');
  if (whole.length <= room) return { encoding: 'utf8', content: whole.toString(), bytes: whole.length };
  // Padded, so that Lambda's limit on a batch still bounds the verifier's memory.
  const content = gzipSync(whole).toString('base64').padEnd(room);
  return { encoding: 'gzip', content, bytes: content.length };
}
