// Messages that wait for their turn, in sorted runs that are merged as messages are taken. What does not fit in memory
// is written to a file as one run, of which memory holds only the position of its next message.

import { OrderedSet } from '@js-sdsl/ordered-set';
import { type Envelope, parseEnvelope } from '../../aws/envelope';
import type { ArchiveRecord } from '../../formats/archive';
import { type Archived, comparePositions, type Position } from './order';
import { ScratchFile } from './scratch-file';

interface Run {
  /** Earlier runs have lower numbers. */
  readonly number: number;
  next: Position;
  readonly rest: InMemory | InFile;
}

interface InMemory {
  readonly kind: 'memory';
  /** The next is last. */
  readonly messages: Archived[];
}

/** There, each message is its position and then its record. */
interface InFile {
  readonly kind: 'file';
  readonly file: ScratchFile;
  /** Where the next record starts. */
  offset: number;
  readonly end: number;
}

const RECORD_OVERHEAD_BYTES = 500;

export class Waiting {
  private readonly runs = new OrderedSet<Run>([], (a, b) => comparePositions(a.next, b.next) || a.number - b.number);
  /** They become a run before any message is taken. */
  private readonly added: Archived[] = [];
  private bytes = 0;
  private numbers = 0;
  private file: ScratchFile | undefined;
  private runsInFile = 0;
  private taken: Position | undefined;

  constructor(private readonly maxBytes: number) {}

  add(message: Archived): void {
    this.added.push(message);
    this.bytes += bytesOf(message);
    if (this.bytes > this.maxBytes) this.spill();
  }

  /** In order and once each. Of a message's copies, it is the one that was added first. */
  *takeBefore(time: string): Generator<Archived> {
    const messages = sorted(this.added.splice(0)).reverse();
    const next = messages.at(-1)?.record;
    if (next) this.runs.insert({ number: this.numbers++, next, rest: { kind: 'memory', messages } });
    for (let run = this.runs.front(); run && run.next.publishedAt < time; run = this.runs.front()) {
      const position = run.next;
      const message = this.advance(run);
      if (this.taken && comparePositions(this.taken, position) === 0) continue;
      this.taken = position;
      yield message;
    }
  }

  close(): void {
    this.file?.close();
    this.file = undefined;
  }

  /** Takes the next message of the first run. */
  private advance(run: Run): Archived {
    const { rest } = run;
    const [message, next] = rest.kind === 'memory' ? this.fromMemory(rest) : this.fromFile(rest);
    // A run that is alone keeps its place.
    const stays = next !== undefined && this.runs.size() === 1;
    if (!stays) this.runs.eraseElementByKey(run);
    if (next) run.next = next;
    if (next && !stays) this.runs.insert(run);
    return message;
  }

  private fromMemory({ messages }: InMemory): [Archived, Position | undefined] {
    const message = messages.pop() as Archived;
    this.bytes -= bytesOf(message);
    return [message, messages.at(-1)?.record];
  }

  private fromFile(rest: InFile): [Archived, Position | undefined] {
    const [record, after] = rest.file.read<ArchiveRecord>(rest.offset);
    let next: Position | undefined;
    if (after < rest.end) [next, rest.offset] = rest.file.read<Position>(after);
    // No object spans two hours, so the file never holds more than one.
    else if (--this.runsInFile === 0) this.close();
    return [{ record, envelope: parseEnvelope(record.envelope) as Envelope }, next];
  }

  private spill(): void {
    const held: Archived[][] = [];
    for (const run of [...this.runs].sort((a, b) => a.number - b.number)) {
      if (run.rest.kind !== 'memory') continue;
      this.runs.eraseElementByKey(run);
      held.push(run.rest.messages.reverse());
    }
    this.file ??= new ScratchFile();
    const { file } = this;
    const start = file.size;
    for (const { record } of sorted([...held, this.added.splice(0)].flat())) {
      const { publishedAt, sequence, messageId } = record;
      file.append({ publishedAt, sequence, messageId }, record);
    }
    this.bytes = 0;
    const [next, offset] = file.read<Position>(start);
    this.runs.insert({ number: this.numbers++, next, rest: { kind: 'file', file, offset, end: file.size } });
    this.runsInFile++;
  }
}

/** In place. Copies keep their order. */
function sorted(messages: Archived[]): Archived[] {
  return messages.sort((a, b) => comparePositions(a.record, b.record));
}

function bytesOf({ record }: Archived): number {
  return record.envelope.length + RECORD_OVERHEAD_BYTES;
}
