import { type Command, Option } from 'commander';
import { connect } from '../../operations/connection/aws';
import { findRouter } from '../../operations/deployed/find-router';
import { summarizeUnmatched } from '../../operations/queues/unmatched';
import { TypeFilter } from '../../operations/selection/selection';
import { counted } from '../../util/text';
import { type StackFlags, withStackOptions } from '../options/aws';
import { typeOption } from '../options/messages';
import { numberParser } from '../options/parsers';
import { context } from '../terminal/context';
import { literal } from '../terminal/literal';
import { printError, printResult, setExitCode } from '../terminal/output';
import { withProgress } from '../terminal/progress';
import { suggestedRoutes, unmatchedLines } from './report';

interface Options extends StackFlags {
  readonly samples: number;
  readonly type?: string[];
  readonly all?: boolean;
  readonly format?: 'text' | 'routes';
}

const HELP = `
Exit status 1: there are unmatched messages.

Examples:
  sns-router unmatched --stack Shop --samples 5
  sns-router unmatched --stack Shop --format routes`;

export function register(program: Command): void {
  withStackOptions(program.command('unmatched'))
    .description('count the unmatched messages by type and reason, with samples; deletes nothing')
    .addOption(typeOption())
    .option('--samples <count>', 'sample messages to show for each type and reason', numberParser(0, 100), 2)
    .option('--all', 'list every type with its samples, where there are many')
    .addOption(
      new Option('--format <form>', 'routes: print a route to paste for each type').choices(['text', 'routes']),
    )
    .addHelpText('after', HELP)
    .action(unmatched);
}

async function unmatched(options: Options): Promise<void> {
  const aws = connect(options);
  const manifest = await findRouter(aws, options);
  const types = new TypeFilter(options.type);
  const summary = await withProgress(
    (read) => `${counted(read)} read`,
    (progress) =>
      summarizeUnmatched(aws, manifest, { ...context().waits, ...progress, types, samplesPerGroup: options.samples }),
  );
  const json = { router: manifest.routerName, ...summary };
  if (options.format === 'routes') {
    const routes = suggestedRoutes(summary, manifest);
    // JSON is TypeScript too, so they go in either kind of table.
    const text = routes.map((route) => literal(route, 'json')).join(',\n');
    printResult(options, { ...json, routes }, text.split('\n'));
    const others = summary.groups.reduce(
      (sum, { type, reason, count }) => (type && reason === 'no-route' ? sum : sum + count),
      0,
    );
    if (routes.length > 0) printError('Give each route its real destination, or "drop": true in place of "to".');
    if (others > 0) printError(`No route would mend ${counted(others)}. Run this without --format to see why.`);
  } else printResult(options, json, unmatchedLines(summary, manifest, Boolean(options.all || options.type)));
  for (const warning of types.warnings()) printError(warning);
  setExitCode({ findings: summary.total + summary.unreached > 0 });
}
