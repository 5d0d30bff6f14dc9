import { statSync } from 'node:fs';
import type { Command } from 'commander';
import { diffTables } from '../../analysis/diff/diff';
import { environmentOf, findStack } from '../../aws/cloud-assembly';
import { LOCAL_STACK } from '../../operations/deployed/local-stack';
import type { DiffOptions, TableDifference } from '../../operations/diff/tables';
import { counted } from '../../util/text';
import { type RangeFlags, rangeOf, withRangeOptions } from '../options/archive';
import { namesStack, type StackFlags, withStackOptions } from '../options/aws';
import {
  compileOverrides,
  JSON_HELP,
  limitOption,
  loadCompilation,
  loadTable,
  type OfflineOptions,
  TABLE_HELP,
  withCompileOptions,
} from '../options/offline';
import { printResult, setExitCode } from '../terminal/output';
import { withProgress } from '../terminal/progress';
import { diffReport, stackDiffJson, stackDiffReport, trafficReport } from './report';

type Options = OfflineOptions & StackFlags & RangeFlags;

const HELP = `
With two tables, or a table and --stack, exit status 1 means that some message moves, or may.
With cdk.out and --stack, it means that the change takes more than one deploy. The steps are printed.
With --since, it also counts the archived messages that would move, and exits 1 if it could not read them all.

Example:
  git show main:routes.ts > old-routes.ts
  sns-router diff old-routes.ts routes.ts
  sns-router diff routes.ts --stack Shop --since 7d
  cdk synth && sns-router diff cdk.out --stack Shop`;

export function register(program: Command): void {
  withStackOptions(withCompileOptions(withRangeOptions(program.command('diff'))).addOption(limitOption()), JSON_HELP)
    .description('show what a change of table or stack does, as Markdown; exit 1 if it needs a look')
    .argument('<old>', `${TABLE_HELP}. With --stack, the new table, or a cdk.out folder`)
    .argument('[new]', 'the table that is to replace it')
    .addHelpText('after', HELP)
    .action(diff);
}

/** Only a flag makes this command call AWS, and only then is the SDK loaded. */
async function diff(path: string, newFile: string | undefined, options: Options): Promise<void> {
  const hasRange = (options.since ?? options.until) !== undefined;
  if (hasRange && !namesStack(options))
    throw new Error("--since and --until read a router's archive. Name its stack with --stack.");
  if (!hasRange && namesStack(options) === (newFile !== undefined))
    throw new Error('Give either two tables, or --stack with one table or a cdk.out folder.');
  if (newFile !== undefined && !hasRange) {
    const [before, after] = [loadCompilation(path, options), loadCompilation(newFile, options)];
    printTables({ difference: diffTables(before, after, options.limit), headers: after.table.headers }, options);
  } else if (!newFile && statSync(path, { throwIfNoEntry: false })?.isDirectory()) await diffAssembly(path, options);
  else printTables(await diffFile(path, newFile, options), options);
}

function withTraffic<T>(options: Options, compare: (options: DiffOptions) => Promise<T>): Promise<T> {
  const { limit: max, since, until } = options;
  if ((since ?? until) === undefined) return compare({ max });
  const range = rangeOf(options, Date.now());
  return withProgress(
    (count) => `${counted(count)} read`,
    (progress) => compare({ max, traffic: { ...range, ...progress } }),
  );
}

function printTables({ difference, headers, traffic }: TableDifference, options: Options): void {
  const lines = [...diffReport(difference, headers), ...trafficReport(traffic, options.limit)];
  const isQuiet = !traffic || (traffic.complete && traffic.moved.length === 0);
  printResult(options, { ...difference, traffic }, lines);
  setExitCode({ findings: difference.moved || !isQuiet });
}

async function diffFile(file: string, newFile: string | undefined, options: Options): Promise<TableDifference> {
  const tables = newFile ? { old: loadTable(file), routes: loadTable(newFile) } : { routes: loadTable(file) };
  const { connect } = require('../../operations/connection/aws') as typeof import('../../operations/connection/aws');
  const { findRouter } =
    require('../../operations/deployed/find-router') as typeof import('../../operations/deployed/find-router');
  const { diffWithDeployed } = require('../../operations/diff/tables') as typeof import('../../operations/diff/tables');
  const aws = connect(options);
  const manifest = await findRouter(aws, options);
  return withTraffic(options, (how) => diffWithDeployed(aws, manifest, tables, compileOverrides(options), how));
}

async function diffAssembly(folder: string, options: Options): Promise<void> {
  if (options.fifo || !options.bodyFilters || options.router !== undefined)
    throw new Error(
      'A cdk.out folder gives all its routers and their props. Leave out --router, --fifo and --no-body-filters.',
    );
  const stack = findStack(folder, options.stack ?? LOCAL_STACK);
  const { connect } = require('../../operations/connection/aws') as typeof import('../../operations/connection/aws');
  const { diffStack } =
    require('../../operations/diff/stack-diff') as typeof import('../../operations/diff/stack-diff');
  const aws = connect({ ...options, defaultRegion: environmentOf(stack).region });
  const result = await withTraffic(options, (how) => diffStack(aws, stack, how));
  const ok = result.oneDeploy && result.routers.every(({ traffic }) => traffic?.complete ?? true);
  printResult(options, stackDiffJson(result), stackDiffReport(result, options.limit));
  setExitCode({ findings: !ok });
}
