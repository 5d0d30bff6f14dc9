import type { Command } from 'commander';
import { KEEP_DAYS } from '../../formats/idempotency-item';
import { connect, REDRIVE_USER_AGENT } from '../../operations/connection/aws';
import { findRouter } from '../../operations/deployed/find-router';
import {
  type ReplayOptions,
  type ReplayProgress,
  type ReplayResult,
  rememberedFrom,
  replay,
} from '../../operations/replay/replay';
import { loadRoutes } from '../../routes/routes-file';
import { counted } from '../../util/text';
import { openArchive, type RangeFlags, rangeOf, warnOfUnreadable, withRangeOptions } from '../options/archive';
import { type StackFlags, withStackOptions } from '../options/aws';
import { idOption, rateOption, typeOption } from '../options/messages';
import { printError, printResult, setExitCode } from '../terminal/output';
import { withProgress } from '../terminal/progress';
import { groupLines } from '../terminal/scan-report';

interface Flags extends StackFlags, RangeFlags, Omit<ReplayOptions, 'from' | 'signal'> {
  readonly resume?: string;
}

const HELP = `
Messages keep their ids, so an idempotent consumer skips those that it has handled in the last ${KEEP_DAYS} days.
With --reprocess, a stop of a routing slip runs again, and the stops after it do not.
With --id, --since defaults to ${KEEP_DAYS} days ago.
Ctrl-C stops it. To go on, run the same command with the --resume that it prints.
Exit status 1: it was stopped, an id was not found, the destination refused some messages, or some objects could not be read.

Examples:
  sns-router replay --destination ledger --since 24h --stack Shop --dry-run
  sns-router replay --destination ledger --since 2026-03-01 --until 2026-03-02 --stack Shop --reprocess --rate 200`;

export function register(program: Command): void {
  withStackOptions(withRangeOptions(program.command('replay')))
    .description('send one destination or subscriber its messages again, from the archive')
    .argument('[file]', 'the table that says which messages are its own (default: the deployed one)')
    .requiredOption('--destination <name>', 'a destination of the table, claim:NAME, or a subscriber of the topic')
    .addOption(idOption())
    .addOption(typeOption())
    .addOption(rateOption())
    .option('--dry-run', 'count the messages, without sending')
    .option('--reprocess', 'give the messages new ids, so that an idempotent consumer handles them again')
    .option('--resume <checkpoint>', 'go on from where a replay stopped')
    .option('--force', 'use the table even if it is not the deployed one')
    .addHelpText('after', HELP)
    .action(run);
}

async function run(file: string | undefined, flags: Flags): Promise<void> {
  if (!flags.since && !flags.resume && !flags.id) throw new Error('Say where to begin, as in --since 24h.');
  const now = Date.now();
  const from = flags.resume || rangeOf({ since: rememberedFrom(now), ...flags }, now);
  const table = file === undefined ? undefined : { file, routes: loadRoutes(file) };
  const aws = connect({ ...flags, userAgent: REDRIVE_USER_AGENT });
  const manifest = await findRouter(aws, flags);
  const reader = openArchive(aws, manifest);
  let progress: ReplayProgress = { replayed: 0, resume: null };
  const onProgress = (latest: ReplayProgress): void => {
    progress = latest;
  };
  const { error, ...result } = await withProgress(
    () => `${progress.replayed} ${progress.resume ? `sent; --resume ${progress.resume}` : 'to replay'}`,
    ({ signal }) =>
      replay(aws, manifest, reader, { ...flags, from, now, table, signal, onProgress, onWarning: printError }),
  );

  printResult(flags, result, lines(result));
  warnOfUnreadable(reader);
  if (error) printError(error);
  const { finished, refused, unreadable, notFound } = result;
  setExitCode({ failed: Boolean(error), findings: !finished || refused + unreadable + notFound.length > 0 });
}

function lines(result: ReplayResult): string[] {
  const { dryRun, replayed, destination, since, until, refused, groups, finished, resume, reprocess } = result;
  return [
    ...(dryRun ? ['A dry run: nothing was sent.'] : []),
    `${counted(replayed)} ${dryRun ? 'would be ' : ''}replayed to ${destination}, of those published from ${since} to ${until}.`,
    ...(refused > 0 ? [`It cannot take ${counted(refused)}:`, ...groupLines(groups)] : []),
    ...(finished ? [] : [`Stopped before the end.${resume ? ` To go on, add --resume ${resume}` : ''}`]),
    ...(resume && reprocess
      ? ['Without it, the messages that were sent get new ids once more, and are handled once more.']
      : []),
  ];
}
