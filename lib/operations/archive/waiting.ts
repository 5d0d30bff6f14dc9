// Messages that wait for their turn. What does not fit in memory is written to a file in sorted runs, which are merged
// as messages are taken. Of a run, memory holds only the position of its next message.

import { randomUUID } from 'node:crypto';
import { appendFileSync, closeSync, openSync, readSync, unlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { OrderedSet } from '@js-sdsl/ordered-set';
import { type Envelope, parseEnvelope } from '../../aws/envelope';
import type { ArchiveRecord } from '../../formats/archive';
import { messageOf, quote } from '../../util/text';
import { type Archived, comparePositions, type Position } from './order';

/** In the file, each message is its position and then its record. */
interface Run {
  readonly next: Position;
  /** Where the record of that position starts. */
  readonly offset: number;
  readonly end: number;
}

const RECORD_OVERHEAD_BYTES = 500;

/** In the file, before each value, its length. */
const LENGTH_BYTES = 4;

export class Waiting {
  private readonly messages = new OrderedSet<Archived>([], (a, b) => comparePositions(a.record, b.record));
  private readonly runs = new OrderedSet<Run>([], (a, b) => comparePositions(a.next, b.next) || a.end - b.end);
  private bytes = 0;
  private file: ScratchFile | undefined;
  private taken: Position | undefined;

  constructor(private readonly maxBytes: number) {}

  add(message: Archived): void {
    const before = this.messages.size();
    this.messages.insert(message);
    if (this.messages.size() > before) this.bytes += bytesOf(message);
    if (this.bytes > this.maxBytes) this.spill();
  }

  /** In order and once each. Of a message's copies, it is the one that was added first. */
  *takeBefore(time: string): Generator<Archived> {
    for (;;) {
      const [run, held] = [this.runs.front(), this.messages.front()];
      const isRun = run !== undefined && (!held || comparePositions(run.next, held.record) <= 0);
      const position = isRun ? run.next : held?.record;
      if (!position || position.publishedAt >= time) return;
      const message = isRun ? this.advance(run) : this.removeFirst(held as Archived);
      if (this.taken && comparePositions(this.taken, position) === 0) continue;
      this.taken = position;
      yield message;
    }
  }

  close(): void {
    this.file?.close();
    this.file = undefined;
  }

  private spill(): void {
    this.file ??= new ScratchFile();
    const start = this.file.size;
    for (const { record } of this.messages) {
      const { publishedAt, sequence, messageId } = record;
      this.file.append({ publishedAt, sequence, messageId }, record);
    }
    this.messages.clear();
    this.bytes = 0;
    this.addRun(this.file, start, this.file.size);
  }

  private addRun(file: ScratchFile, start: number, end: number): void {
    const [next, offset] = file.read<Position>(start);
    this.runs.insert({ next, offset, end });
  }

  private advance(run: Run): Archived {
    const file = this.file as ScratchFile;
    const [record, offset] = file.read<ArchiveRecord>(run.offset);
    this.runs.eraseElementByKey(run);
    if (offset < run.end) this.addRun(file, offset, run.end);
    // No object spans two hours, so the file never holds more than one.
    if (this.runs.empty()) this.close();
    return { record, envelope: parseEnvelope(record.envelope) as Envelope };
  }

  private removeFirst(message: Archived): Archived {
    this.messages.eraseElementByIterator(this.messages.begin());
    this.bytes -= bytesOf(message);
    return message;
  }
}

function bytesOf({ record }: Archived): number {
  return record.envelope.length + RECORD_OVERHEAD_BYTES;
}

/**
 * JSON values in a temporary file that only its owner may read. It loses its name as soon as it is open, so no message
 * stays on the disk however the process ends.
 */
class ScratchFile {
  size = 0;
  private readonly descriptor = writing(() => {
    const path = join(tmpdir(), `sns-router-${randomUUID()}`);
    const descriptor = openSync(path, 'ax+', 0o600);
    unlinkSync(path);
    return descriptor;
  });

  append(...values: readonly object[]): void {
    const bytes = Buffer.concat(
      values.flatMap((value) => {
        const [length, text] = [Buffer.alloc(LENGTH_BYTES), Buffer.from(JSON.stringify(value))];
        length.writeUInt32BE(text.length);
        return [length, text];
      }),
    );
    writing(() => appendFileSync(this.descriptor, bytes));
    this.size += bytes.length;
  }

  /** The value that starts here, and where the next one does. */
  read<T>(offset: number): [value: T, next: number] {
    const length = this.bytesAt(offset, LENGTH_BYTES).readUInt32BE();
    return [JSON.parse(this.bytesAt(offset + LENGTH_BYTES, length).toString()), offset + LENGTH_BYTES + length];
  }

  close(): void {
    closeSync(this.descriptor);
  }

  private bytesAt(offset: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(this.descriptor, bytes, 0, length, offset));
  }
}

function writing<T>(write: () => T): T {
  try {
    return write();
  } catch (cause) {
    throw new Error(
      `The archive's objects overlap too much to be sorted in memory, and ${quote(tmpdir())} cannot be written (${messageOf(cause)}). Set TMPDIR to a folder with room, or choose a shorter time.`,
      { cause },
    );
  }
}
