import type { Command } from 'commander';
import { KEEP_DAYS } from '../../formats/idempotency-item';
import { connect, REDRIVE_USER_AGENT } from '../../operations/aws';
import { readRunningRouter } from '../../operations/deployed-router';
import { findRouter } from '../../operations/find-router';
import { deployedTypeReader } from '../../operations/groups';
import { targetsOf } from '../../operations/redrive/sources';
import { firstCheckpoint, readCheckpoint, writeCheckpoint } from '../../operations/replay/checkpoint';
import { Replayer, type ReplayOptions } from '../../operations/replay/replayer';
import { shareOf } from '../../operations/replay/share';
import { loadRoutes } from '../../routes/routes-file';
import { openArchive, type RangeFlags, rangeOf, warnOfUnreadable, withRangeOptions } from '../archive';
import { rateOption, type StackFlags, typeOption, withStackOptions } from '../aws-options';
import { counted, printError, printResult, setExitCode } from '../output';
import { withProgress } from '../progress';
import { checkTable } from '../routing-table';
import { groupLines } from '../scan-report';

interface Options extends StackFlags, RangeFlags, ReplayOptions {
  readonly destination: string;
  readonly reprocess?: boolean;
  readonly resume?: string;
  readonly force?: boolean;
}

const DAY_MILLIS = 86_400_000;

const HELP = `
Messages keep their ids, so an idempotent consumer skips those that it has handled in the last ${KEEP_DAYS} days.
With --reprocess, a stop of a routing slip runs again, and the stops after it do not.
Ctrl-C stops it. To go on, run the same command with the --resume that it prints.
Exit status 1: it was stopped, the destination refused some messages, or some objects could not be read.

Examples:
  sns-router replay --destination ledger --since 24h --stack Shop --dry-run
  sns-router replay --destination ledger --since 2026-03-01 --until 2026-03-02 --stack Shop --reprocess --rate 200`;

export function register(program: Command): void {
  withStackOptions(withRangeOptions(program.command('replay')))
    .description('send one destination its messages again, from the archive')
    .argument('[file]', 'the table that says which messages are its own (default: the deployed one)')
    .requiredOption('--destination <name>', 'a destination of the table, or claim:NAME')
    .addOption(typeOption())
    .addOption(rateOption())
    .option('--dry-run', 'count the messages, without sending')
    .option('--reprocess', 'give the messages new ids, so that an idempotent consumer handles them again')
    .option('--resume <checkpoint>', 'go on from where a replay stopped')
    .option('--force', 'use the table even if it is not the deployed one')
    .addHelpText('after', HELP)
    .action(replay);
}

async function replay(file: string | undefined, options: Options): Promise<void> {
  const { destination, dryRun = false } = options;
  if (!options.since && !options.resume) throw new Error('Say where to begin, as in --since 24h.');
  const [now, asked] = [Date.now(), options.reprocess ?? false];
  const start = options.resume ? readCheckpoint(options.resume, asked) : firstCheckpoint(rangeOf(options, now), asked);
  const {
    reprocess,
    until,
    position: { publishedAt: since },
  } = start;
  const given = file === undefined ? undefined : loadRoutes(file);
  const aws = connect({ ...options, userAgent: REDRIVE_USER_AGENT });
  const manifest = await findRouter(aws, options);
  const reader = openArchive(aws, manifest);
  const tableDiffers = given !== undefined && checkTable(given, manifest, file as string, options);
  const router = await readRunningRouter(aws, manifest, given);
  const share = await shareOf(aws, router, destination);
  const [targets, typeOf] = [targetsOf(aws, manifest, router.directory), deployedTypeReader(manifest)];
  const replayer = new Replayer({ reader, share, targets, typeOf, fifo: manifest.fifo }, options, start);

  const rememberedFrom = new Date(now - KEEP_DAYS * DAY_MILLIS).toISOString();
  const olderThanIds = !reprocess && since < rememberedFrom;
  // Before anything is sent, while Ctrl-C can still help.
  if (olderThanIds) {
    printError(
      `warning: The range is older than the ${KEEP_DAYS} days for which an idempotent consumer remembers ids by default. Unless its keepSeconds is longer, it handles the messages from before ${rememberedFrom} again. To leave them out, give --since ${KEEP_DAYS - 1}d.`,
    );
  }

  // A dry run has sent nothing, so to go on from its checkpoint would skip messages.
  const checkpoint = (): string | null => (dryRun ? null : writeCheckpoint(replayer.checkpoint));
  let failure: unknown;
  const finished = await withProgress(
    () => `${replayer.replayed} ${dryRun ? 'to replay' : `sent; --resume ${checkpoint()}`}`,
    ({ signal }) =>
      replayer.run(signal).catch((error) => {
        failure = error;
        return false;
      }),
  );

  const { replayed, withoutNewId, refused, types } = replayer;
  const resume = finished ? null : checkpoint();
  const { unreadable } = reader.counts;
  const request = {
    router: manifest.routerName,
    destination,
    since,
    until,
    dryRun,
    reprocess,
    tableDiffers,
    olderThanIds,
  };
  const result = {
    replayed,
    withoutNewId,
    refused: refused.total,
    groups: refused.list(),
    unreadable,
    finished,
    resume,
  };
  printResult(options, { ...request, ...result }, [
    ...(dryRun ? ['A dry run: nothing was sent.'] : []),
    `${counted(replayed)} ${dryRun ? 'would be ' : ''}replayed to ${destination}, of those published from ${since} to ${until}.`,
    ...(refused.total > 0 ? [`It cannot take ${counted(refused.total)}:`, ...groupLines(refused.list())] : []),
    ...(finished ? [] : [`Stopped before the end.${resume ? ` To go on, add --resume ${resume}` : ''}`]),
    ...(resume && reprocess
      ? ['Without it, the messages that were sent get new ids once more, and are handled once more.']
      : []),
  ]);
  if (withoutNewId > 0) {
    printError(
      `warning: ${counted(withoutNewId)} had no room for a new sns-router.id, so a consumer with idOf skips those that it has handled. To reach it, set rawMessageDelivery: false on its destination.`,
    );
  }
  if (finished) for (const warning of types.warnings()) printError(warning);
  warnOfUnreadable(reader);
  if (failure) printError(failure);
  setExitCode({ failed: Boolean(failure), findings: !finished || refused.total + unreadable > 0 });
}
