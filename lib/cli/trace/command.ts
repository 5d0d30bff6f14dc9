import type { Command } from 'commander';
import { connect } from '../../operations/connection/aws';
import { findRouter } from '../../operations/deployed/find-router';
import { traceMessage } from '../../operations/trace/trace';
import { counted } from '../../util/text';
import { type RangeFlags, rangeOf, withRangeOptions } from '../options/archive';
import { type StackFlags, withStackOptions } from '../options/aws';
import { context } from '../terminal/context';
import { printError, printResult, setExitCode } from '../terminal/output';
import { withProgress } from '../terminal/progress';
import { notFound, traceReport } from './report';

type Options = StackFlags & RangeFlags;

const HELP = `
Without --since it reads the archive's last day, and then its last 14 days if the story began earlier.
Exit status 1: the message was not found, or it was stopped. 2: a source could not be read.

Example:
  sns-router trace order-4711 --stack Shop`;

export function register(program: Command): void {
  withStackOptions(withRangeOptions(program.command('trace')))
    .description('follow one message, its parts and its hops, and say where they are now; deletes nothing')
    .argument('<id>', "sns-router.id or SNS's message id, of the message or of one of its parts or hops")
    .addHelpText('after', HELP)
    .action(trace);
}

async function trace(id: string, options: Options): Promise<void> {
  if (id === '') throw new Error("The id is empty. Give a message's sns-router.id, or SNS's message id.");
  const { since, until } = options;
  if (since) rangeOf(options, Date.now());
  const aws = connect(options);
  const manifest = await findRouter(aws, options);
  const result = await withProgress(
    (count) => `${counted(count)} read`,
    (progress) => traceMessage(aws, manifest, id, { ...context().waits, ...progress, since, until }),
  );

  printResult(options, result, traceReport(result));
  if (result.steps.length === 0) printError(notFound(result));
  const has = (wanted: string): boolean => result.gaps.some(({ code }) => code === wanted);
  setExitCode({ failed: has('failed'), findings: result.steps.length === 0 || has('stopped') });
}
