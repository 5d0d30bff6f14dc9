// Reads the archive in the order of publishing, each message once. Objects come in the order of their first messages,
// so a record waits only until an object begins after it, and by then every copy of it has been seen.

import { setImmediate } from 'node:timers/promises';
import type { S3Client } from '@aws-sdk/client-s3';
import { type Envelope, parseEnvelope } from '../../aws/envelope';
import { type ArchiveLocation, type ArchiveRecord, readRecord } from '../../formats/archive';
import type { Manifest } from '../../formats/directory';
import { quote } from '../../util/text';
import { type ArchiveObject, fetchObjects, linesOf, type ObjectProblem, type TimeRange, unzip } from './objects';
import type { Archived } from './order';
import { Waiting } from './waiting';

export interface ArchiveFilter extends TimeRange {
  /** A test of a line's text, which spares most lines any parsing. No line of a wanted message may fail it. */
  readonly mayHold?: (line: string) => boolean;
  /** A quick test that spares most records the parsing of their envelopes. */
  readonly mayMatch?: (record: ArchiveRecord) => boolean;
  /** For a caller that needs only a part of each envelope. */
  readonly parse?: ((text: string) => Envelope | undefined) | undefined;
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
/** Messages that have waited need no call to S3, so a signal is heard only in a pause. */
const MESSAGES_PER_PAUSE = 1000;

export function archiveOf({ archive, routerName }: Manifest): ArchiveLocation {
  if (archive) return archive;
  throw new Error(
    `The router ${quote(routerName)} has no archive. Give it the prop archive: { retention }, or run dev with --archive. It keeps what is published from then on.`,
  );
}

export class ArchiveReader {
  /** `lines` counts copies too. `unreadable` counts objects. */
  readonly counts = { objects: 0, lines: 0, unreadable: 0 };

  constructor(
    private readonly s3: S3Client,
    private readonly location: ArchiveLocation,
    private readonly options: ReaderOptions,
  ) {}

  async *read(filter: ArchiveFilter): AsyncGenerator<Archived> {
    for await (const turn of this.turns(filter)) yield* turn;
  }

  /** As `read`, without the cost of a promise for each message. */
  async forEach(filter: ArchiveFilter, visit: (message: Archived) => void): Promise<void> {
    for await (const turn of this.turns(filter)) for (const message of turn) visit(message);
  }

  /** A turn reads its messages as they are asked for, and must be used up before the next. */
  private async *turns(filter: ArchiveFilter): AsyncGenerator<Iterable<Archived>> {
    const { signal } = filter;
    const waiting = new Waiting(this.options.maxWaitingBytes ?? MAX_WAITING_BYTES);
    async function* takeBefore(time: string): AsyncGenerator<Iterable<Archived>> {
      let taken = 0;
      function* turn(): Generator<Archived> {
        for (const message of waiting.takeBefore(time)) {
          if (signal?.aborted) return;
          yield message;
          if (++taken === MESSAGES_PER_PAUSE) return;
        }
      }
      yield turn();
      while (taken === MESSAGES_PER_PAUSE) {
        taken = 0;
        await setImmediate();
        yield turn();
      }
    }
    try {
      for await (const object of fetchObjects(this.s3, this.location, filter)) {
        yield* takeBefore(object.first);
        if (signal?.aborted) return;
        const problem = this.select(object, filter, waiting);
        if (!problem) continue;
        this.counts.unreadable++;
        this.options.onProblem(object.key, problem);
      }
      yield* takeBefore(filter.until);
    } finally {
      waiting.close();
    }
  }

  private select(object: ArchiveObject, filter: ArchiveFilter, waiting: Waiting): ObjectProblem | undefined {
    const { since, until, mayHold, mayMatch, matches, parse = parseEnvelope } = filter;
    const bytes = unzip(object);
    if (typeof bytes === 'string') return bytes;
    this.counts.objects++;
    let problem: ObjectProblem | undefined;
    for (const line of linesOf(bytes)) {
      this.counts.lines++;
      if (mayHold && looksWhole(line) && !mayHold(line)) continue;
      const record = readRecord(line);
      if (typeof record === 'string') problem = record;
      else if (record.publishedAt >= since && record.publishedAt < until && (mayMatch?.(record) ?? true)) {
        const envelope = parse(record.envelope);
        if (!envelope) problem = 'damaged';
        else if (matches?.({ record, envelope }) ?? true) waiting.add({ record, envelope });
      }
    }
    return problem;
  }
}

/** Any other line may be cut short, or of a later release, so its text does not tell what it stood for. */
function looksWhole(line: string): boolean {
  return line.startsWith('{"v":1,') && line.endsWith('}"}');
}
