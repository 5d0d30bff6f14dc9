// Reads the archive in the order of publishing, each message once. Objects come in the order of their first messages,
// so a record waits only until an object begins after it, and by then every copy of it has been seen. Where objects
// overlap so much that too many wait, the latest are let go, and are read again in another pass.

import type { S3Client } from '@aws-sdk/client-s3';
import { OrderedSet } from '@js-sdsl/ordered-set';
import { type Envelope, parseEnvelope } from '../../aws/envelope';
import { type ArchiveLocation, type ArchiveRecord, readRecord } from '../../formats/archive';
import type { Manifest } from '../../formats/directory';
import { quote } from '../../util/text';
import { type ArchiveObject, fetchObjects, linesOf, type ObjectProblem, type TimeRange } from './objects';

export interface Archived {
  readonly record: ArchiveRecord;
  readonly envelope: Envelope;
}

/** A place in the archive's order. */
export type Position = Pick<ArchiveRecord, 'publishedAt' | 'sequence' | 'messageId'>;

export interface Selection extends TimeRange {
  /** A quick test that spares most records the parsing of their envelopes. */
  readonly mayMatch?: (record: ArchiveRecord) => boolean;
  readonly matches?: (message: Archived) => boolean;
  /** Ends the reading early, with no error. */
  readonly signal?: AbortSignal;
}

export interface ReaderOptions {
  /** Hears of each object that could not be read whole. Its other lines are still used. */
  onProblem(key: string, problem: ObjectProblem): void;
  readonly maxWaitingBytes?: number;
}

const MAX_WAITING_BYTES = 32 * 2 ** 20;
const RECORD_OVERHEAD_BYTES = 500;

export function archiveOf({ archive, routerName }: Manifest): ArchiveLocation {
  if (archive) return archive;
  throw new Error(
    `The router ${quote(routerName)} has no archive. Give it the prop archive: { retention }, or run dev with --archive. It keeps what is published from then on.`,
  );
}

export function compareSequences({ sequence: a = '' }: Position, { sequence: b = '' }: Position): number {
  return a.length - b.length || compareText(a, b);
}

export function comparePositions(a: Position, b: Position): number {
  return compareText(a.publishedAt, b.publishedAt) || compareSequences(a, b) || compareText(a.messageId, b.messageId);
}

export class ArchiveReader {
  /** `lines` counts copies too. `unreadable` counts objects. */
  readonly counts = { objects: 0, lines: 0, unreadable: 0 };

  constructor(
    private readonly s3: S3Client,
    private readonly location: ArchiveLocation,
    private readonly options: ReaderOptions,
  ) {}

  async *read(selection: Selection): AsyncGenerator<Archived> {
    let reportedBefore = '';
    for (let { since } = selection; since < selection.until; ) {
      const waiting = new Waiting(selection.until, this.options.maxWaitingBytes ?? MAX_WAITING_BYTES);
      for await (const object of fetchObjects(this.s3, this.location, { since, until: selection.until })) {
        if (selection.signal?.aborted) return;
        if (object.first >= waiting.until) break;
        yield* waiting.takeBefore(object.first);
        const problem = this.select(object, { ...selection, since, until: waiting.until }, waiting);
        if (!problem || object.first < reportedBefore) continue;
        this.counts.unreadable++;
        this.options.onProblem(object.key, problem);
      }
      yield* waiting.takeBefore(waiting.until);
      since = reportedBefore = waiting.until;
    }
  }

  private select(object: ArchiveObject, selection: Selection, waiting: Waiting): ObjectProblem | undefined {
    const { since, until, mayMatch, matches } = selection;
    const lines = linesOf(object);
    if (typeof lines === 'string') return lines;
    this.counts.objects++;
    let problem: ObjectProblem | undefined;
    for (const line of lines) {
      if (line === '') continue;
      this.counts.lines++;
      const record = readRecord(line);
      if (typeof record === 'string') problem = record;
      else if (record.publishedAt >= since && record.publishedAt < until && (mayMatch?.(record) ?? true)) {
        const envelope = parseEnvelope(record.envelope);
        if (!envelope) problem = 'damaged';
        else if (matches?.({ record, envelope }) ?? true) waiting.add({ record, envelope });
      }
    }
    return problem;
  }
}

/** Holds, in order and once each, every message added that was published before `until`, which falls to make room. */
class Waiting {
  private readonly messages = new OrderedSet<Archived>([], (a, b) => comparePositions(a.record, b.record));
  private bytes = 0;

  constructor(
    public until: string,
    private readonly maxBytes: number,
  ) {}

  add(message: Archived): void {
    if (message.record.publishedAt >= this.until) return;
    const before = this.messages.size();
    this.messages.insert(message);
    if (this.messages.size() > before) this.bytes += bytesOf(message);
    // The earliest millisecond always stays, so that each pass gets further.
    while (this.bytes > this.maxBytes && timeOf(this.messages.back()) > timeOf(this.messages.front())) {
      this.until = timeOf(this.messages.back());
      while (timeOf(this.messages.back()) === this.until) this.remove(this.messages.back() as Archived);
    }
  }

  *takeBefore(time: string): Generator<Archived> {
    while (!this.messages.empty() && timeOf(this.messages.front()) < time)
      yield this.remove(this.messages.front() as Archived);
  }

  private remove(message: Archived): Archived {
    this.messages.eraseElementByKey(message);
    this.bytes -= bytesOf(message);
    return message;
  }
}

function timeOf(message: Archived | undefined): string {
  return message?.record.publishedAt ?? '';
}

function bytesOf({ record }: Archived): number {
  return record.envelope.length + RECORD_OVERHEAD_BYTES;
}

function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
