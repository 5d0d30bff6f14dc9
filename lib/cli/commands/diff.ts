import { statSync } from 'node:fs';
import type { Command } from 'commander';
import { diffTables } from '../../analysis/diff/diff';
import { environmentOf, findStack } from '../../aws/cloud-assembly';
import type { TableDifference } from '../../operations/diff/tables';
import { LOCAL_STACK } from '../../operations/local-stack';
import { type StackFlags, withStackOptions } from '../aws-options';
import {
  JSON_HELP,
  limitOption,
  loadCompilation,
  loadTable,
  type OfflineOptions,
  printResult,
  TABLE_HELP,
  withCompileOptions,
} from '../offline';
import { diffReport } from '../reports/diff';
import { stackDiffJson, stackDiffReport } from '../reports/stack-diff';

type Options = OfflineOptions & StackFlags;

const HELP = `
With two tables, or a table and --stack, exit status 1 means that some message moves, or may.
With cdk.out and --stack, it means that the change takes more than one deploy. The steps are printed.

Example:
  git show main:routes.ts > old-routes.ts
  sns-router diff old-routes.ts routes.ts
  cdk synth && sns-router diff cdk.out --stack Shop`;

export function register(program: Command): void {
  withStackOptions(withCompileOptions(program.command('diff')).addOption(limitOption()), JSON_HELP)
    .description('show what a change of table or stack does, as Markdown; exit 1 if it needs a look')
    .argument('<old>', `${TABLE_HELP}. With --stack, the new table, or a cdk.out folder`)
    .argument('[new]', 'the table that is to replace it')
    .addHelpText('after', HELP)
    .action(diff);
}

/** Only a flag makes this command call AWS, and only then is the SDK loaded. */
async function diff(path: string, newFile: string | undefined, options: Options): Promise<void> {
  const namesStack = (options.stack ?? options.endpoint ?? options.router) !== undefined;
  if (namesStack === (newFile !== undefined))
    throw new Error('Give either two tables, or --stack with one table or a cdk.out folder.');
  if (newFile !== undefined) {
    const [before, after] = [loadCompilation(path, options), loadCompilation(newFile, options)];
    printTables({ difference: diffTables(before, after, options.limit), headers: after.table.headers }, options);
  } else if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) await diffAssembly(path, options);
  else printTables(await diffFile(path, options), options);
}

function printTables({ difference, headers }: TableDifference, options: Options): void {
  printResult(options, difference, diffReport(difference, headers), !difference.moved);
}

async function diffFile(file: string, options: Options): Promise<TableDifference> {
  const routes = loadTable(file);
  const { connect } = require('../../operations/aws') as typeof import('../../operations/aws');
  const { findRouter } = require('../../operations/find-router') as typeof import('../../operations/find-router');
  const { diffWithDeployed } = require('../../operations/diff/tables') as typeof import('../../operations/diff/tables');
  const aws = connect(options);
  const overrides = { ...(options.fifo && { fifo: true }), ...(!options.bodyFilters && { bodyFilters: false }) };
  return diffWithDeployed(aws, await findRouter(aws, options), routes, overrides, options.limit);
}

async function diffAssembly(folder: string, options: Options): Promise<void> {
  if (options.fifo || !options.bodyFilters || options.router !== undefined)
    throw new Error(
      'A cdk.out folder gives all its routers and their props. Leave out --router, --fifo and --no-body-filters.',
    );
  const stack = findStack(folder, options.stack ?? LOCAL_STACK);
  const { connect } = require('../../operations/aws') as typeof import('../../operations/aws');
  const { diffStack } =
    require('../../operations/diff/stack-diff') as typeof import('../../operations/diff/stack-diff');
  const aws = connect({ ...options, defaultRegion: environmentOf(stack).region });
  const result = await diffStack(aws, stack, options.limit);
  printResult(options, stackDiffJson(result), stackDiffReport(result, options.limit), result.oneDeploy);
}
