// A whole replay, and its result as data.

import type { Manifest } from '../../formats/directory';
import { KEEP_DAYS } from '../../formats/idempotency-item';
import { counted, messageOf } from '../../util/text';
import type { TimeRange } from '../archive/objects';
import type { ArchiveReader } from '../archive/reader';
import type { Aws } from '../connection/aws';
import { readRunningRouter } from '../deployed/router';
import { checkGivenTable, type TableOptions } from '../deployed/table';
import { targetsOf } from '../deployed/targets';
import { deployedTypeReader, type Group } from '../selection/groups';
import { firstCheckpoint, readCheckpoint, writeCheckpoint } from './checkpoint';
import { Replayer, type ReplayerOptions } from './replayer';
import { shareOf } from './share';

export interface ReplayOptions extends ReplayerOptions, Omit<TableOptions, 'dryRun'> {
  /** A destination of the table, `claim:NAME`, or a subscriber. */
  readonly destination: string;
  /** A range of time, or the `resume` of a replay that stopped. */
  readonly from: TimeRange | string;
  readonly reprocess?: boolean | undefined;
  /** When the range was worked out, if it is relative to that. */
  readonly now?: number;
  readonly signal: AbortSignal;
  onProgress?(progress: ReplayProgress): void;
}

export interface ReplayProgress {
  readonly replayed: number;
  /** Where to go on. A dry run has none: it has sent nothing, so to go on from there would skip messages. */
  readonly resume: string | null;
}

export interface ReplayResult extends TimeRange, ReplayProgress {
  readonly router: string;
  readonly destination: string;
  readonly dryRun: boolean;
  readonly reprocess: boolean;
  readonly tableDiffers: boolean;
  readonly olderThanIds: boolean;
  readonly withoutNewId: number;
  readonly refused: number;
  readonly groups: readonly Group[];
  readonly unreadable: number;
  readonly finished: boolean;
  /** Only a run that reads the whole range can tell. */
  readonly notFound: readonly string[];
  readonly error?: string | undefined;
}

const DAY_MILLIS = 86_400_000;

/** Where it throws, nothing has been sent. */
export async function replay(
  aws: Aws,
  manifest: Manifest,
  reader: ArchiveReader,
  options: ReplayOptions,
): Promise<ReplayResult> {
  const { destination, from, dryRun = false, reprocess: asked = false, onWarning } = options;
  const start = typeof from === 'string' ? readCheckpoint(from, asked) : firstCheckpoint(from, asked);
  const [{ reprocess, until }, since] = [start, start.position.publishedAt];
  const tableDiffers = checkGivenTable(manifest, options);
  const router = await readRunningRouter(aws, manifest, options.table?.routes);
  const share = await shareOf(aws, router, destination);
  const targets = targetsOf(aws, manifest, router.directory, share.subscriber && [share.subscriber]);
  const typeOf = deployedTypeReader(manifest);
  const replayer = new Replayer({ reader, share, targets, typeOf, fifo: manifest.fifo }, options, start);

  const olderThanIds = !reprocess && since < rememberedFrom(options.now);
  // Before anything is sent, while Ctrl-C can still help.
  if (olderThanIds) {
    onWarning?.(
      `warning: The range is older than the ${KEEP_DAYS} days for which an idempotent consumer remembers ids by default. Unless its keepSeconds is longer, it handles the messages from before ${rememberedFrom(options.now)} again. To leave them out, give --since ${KEEP_DAYS - 1}d.`,
    );
  }

  const resume = (): string | null => (dryRun ? null : writeCheckpoint(replayer.checkpoint));
  const report = (): void => options.onProgress?.({ replayed: replayer.replayed, resume: resume() });
  report();
  let error: string | undefined;
  const finished = await replayer.run(options.signal, report).catch((thrown) => {
    error = messageOf(thrown);
    return false;
  });

  const { replayed, withoutNewId, refused, selection } = replayer;
  if (withoutNewId > 0) {
    onWarning?.(
      `warning: ${counted(withoutNewId)} had no room for a new sns-router.id, so a consumer with idOf skips those that it has handled. To reach it, set rawMessageDelivery: false on its destination.`,
    );
  }
  const whole = finished && typeof from !== 'string';
  if (whole)
    for (const warning of selection.warnings(`for ${destination} from ${since} to ${until}`)) onWarning?.(warning);
  return {
    router: manifest.routerName,
    destination,
    since,
    until,
    dryRun,
    reprocess,
    tableDiffers,
    olderThanIds,
    replayed,
    withoutNewId,
    refused: refused.total,
    groups: refused.list(),
    unreadable: reader.counts.unreadable,
    finished,
    resume: finished ? null : resume(),
    notFound: whole ? selection.notFound() : [],
    error,
  };
}

/** The time from which an idempotent consumer remembers ids, by default. */
export function rememberedFrom(now = Date.now()): string {
  return new Date(now - KEEP_DAYS * DAY_MILLIS).toISOString();
}
