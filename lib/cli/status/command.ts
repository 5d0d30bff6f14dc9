import type { Command } from 'commander';
import { connect } from '../../operations/connection/aws';
import { findRouters } from '../../operations/deployed/find-router';
import { withAges } from '../../operations/status/ages';
import { unreadQueues } from '../../operations/status/depths';
import { problemsOf } from '../../operations/status/problems';
import { routerStatus } from '../../operations/status/status';
import { counted } from '../../util/text';
import { type StackFlags, withStackOptions } from '../options/aws';
import { printError, printResult, setExitCode } from '../terminal/output';
import { statusLines } from './report';

const HELP = `
Exit status 1: messages are unmatched, dead-lettered or in a retired queue, a subscription has drifted or cannot deliver,
a claim is broken, or the stack has failed.

Example:
  sns-router status --stack Shop --region eu-west-1`;

export function register(program: Command): void {
  withStackOptions(program.command('status'))
    .description("show the depth of a running router's queues, and whether SNS is as it was deployed")
    .option('--all', 'list every destination and subscriber, where there are many')
    .addHelpText('after', HELP)
    .action(status);
}

async function status(options: StackFlags & { readonly all?: boolean }): Promise<void> {
  const aws = connect(options);
  const manifests = await findRouters(aws, options);
  const routers = await Promise.all(
    manifests.map(async (manifest) => withAges(aws, await routerStatus(aws, manifest))),
  );
  printResult(options, { routers }, routers.flatMap((router) => ['', ...statusLines(router, options.all)]).slice(1));

  const errors = routers.flatMap(unreadQueues);
  if (errors.length > 0) printError(`${counted(errors.length, 'queue')} could not be read. ${errors[0]}`);
  setExitCode({
    failed: errors.length > 0 || routers.some(({ claims }) => claims?.error),
    findings: routers.some((router) => problemsOf(router).length > 0),
  });
}
