// The table that `explain` uses, and what a stack adds to it. The SDK is loaded only where a flag names a stack.

import { existsSync } from 'node:fs';
import type { Registrations } from '../router/registrations';
import { parseReference } from '../routes/routes-file';
import type { RouteTable } from '../routes/types';
import type { StackFlags } from './aws-options';
import { loadTable } from './offline';

interface ExplainedTable {
  readonly routes: RouteTable;
  readonly registrations?: Registrations;
  /** How the deployed table was compiled. A file is compiled as the flags say. */
  readonly compiled?: { readonly fifo: boolean; readonly bodyFilters: boolean | undefined };
}

/** The first argument is a header if it has the form of one, unless a file has that name. */
export function splitArguments(args: readonly string[]): { file?: string; headers: readonly string[] } {
  const [first, ...rest] = args;
  const isHeader = first === undefined || (/^[^=/\\]+=/.test(first) && !existsSync(parseReference(first).file));
  return isHeader ? { headers: args } : { file: first, headers: rest };
}

/** Only a flag makes this command call AWS: the environment alone does not. */
export async function explainedTable(file: string | undefined, flags: StackFlags): Promise<ExplainedTable> {
  const given = file === undefined ? undefined : loadTable(file);
  if ((flags.stack ?? flags.endpoint ?? flags.router) === undefined) {
    if (given) return { routes: given };
    throw new Error("Give the table's file as the first argument, or --stack to use the deployed table.");
  }
  const { connect } = require('../operations/aws') as typeof import('../operations/aws');
  const { findRouter } = require('../operations/find-router') as typeof import('../operations/find-router');
  const { readDeployedTable } =
    require('../operations/deployed-table') as typeof import('../operations/deployed-table');
  const { readRegistrations } = require('../operations/registrations') as typeof import('../operations/registrations');
  const aws = connect(flags);
  const manifest = await findRouter(aws, flags);
  const routes = given ?? (await readDeployedTable(aws, manifest));
  const compiled = given ? undefined : { fifo: manifest.fifo, bodyFilters: manifest.bodyFilters };
  return { routes, compiled, registrations: await readRegistrations(aws, manifest, routes) };
}
