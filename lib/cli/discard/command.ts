import type { Command } from 'commander';
import { connect } from '../../operations/connection/aws';
import { findRouter } from '../../operations/deployed/find-router';
import { type DiscardOptions, type DiscardResult, discard } from '../../operations/discard/discard';
import { counted, shellWord } from '../../util/text';
import { type StackFlags, withStackOptions } from '../options/aws';
import { idOption, rateOption, reasonOption, typeOption } from '../options/messages';
import { context } from '../terminal/context';
import { printError, printResult, setExitCode } from '../terminal/output';
import { withProgress } from '../terminal/progress';
import { groupLines, unreachedLines } from '../terminal/scan-report';

type Flags = StackFlags & Omit<DiscardOptions, 'signal'>;

const HELP = `
Each message is on the disk before it is deleted, so it is safe to stop this and run it again with the same file.
Exit status 1: an id was not found, or some messages were not reached or not deleted.

Examples:
  sns-router discard --stack Shop --type load.test --dry-run
  sns-router discard --stack Shop --type load.test --save junk.jsonl
  sns-router discard --stack Shop --destination ledger --id order-123 --save order-123.jsonl`;

export function register(program: Command): void {
  withStackOptions(program.command('discard'))
    .description('save unmatched messages or dead letters to a file, and then delete them')
    .option('--save <file>', 'add the messages to this file, which publish --file reads')
    .addOption(idOption())
    .addOption(typeOption())
    .addOption(reasonOption())
    .option('--destination <name>', "read this destination's dead-letter queues")
    .option('--fallback', "read the fallback's dead-letter queues")
    .option('--retired', 'read the queues that a deploy or a rollback took out of the stack')
    .option('--dry-run', 'report what would be discarded, without saving or deleting')
    .addOption(rateOption())
    .addHelpText('after', HELP)
    .action(run);
}

async function run(flags: Flags): Promise<void> {
  const aws = connect(flags);
  const manifest = await findRouter(aws, flags);
  const { error, ...result } = await withProgress(
    (count) => `${count} ${flags.dryRun ? 'to discard' : 'discarded'}`,
    ({ signal, onProgress }) =>
      discard(aws, manifest, {
        ...flags,
        ...context().waits,
        signal,
        onProgress: ({ discarded }) => onProgress(discarded),
        onWarning: printError,
      }),
  );
  printResult(flags, result, lines(result));
  if (error) printError(error);
  setExitCode({ failed: Boolean(error), findings: result.unreached + result.undeleted + result.notFound.length > 0 });
}

function lines({ dryRun, discarded, file, groups, skipped, undeleted, unreached }: DiscardResult): string[] {
  const undo = `To send them to the topic again: sns-router publish --file ${shellWord(file ?? '')}`;
  return [
    ...(dryRun ? ['A dry run: nothing was saved or deleted.'] : []),
    `${counted(discarded)} ${dryRun ? 'would be ' : ''}discarded${groups.length > 0 ? ':' : '.'}`,
    ...groupLines(groups),
    ...(!dryRun && groups.length > 0 ? [undo] : []),
    ...(skipped > 0 ? [`${counted(skipped, 'other message')} ${dryRun ? 'would stay' : 'stayed'}.`] : []),
    ...(undeleted > 0 ? [`${counted(undeleted)} could not be deleted after saving. Run this again.`] : []),
    ...unreachedLines(unreached),
  ];
}
