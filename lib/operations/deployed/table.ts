// The table of a deployed router. The router Lambda already holds it, so asking there adds no resource to a stack,
// and the table's size is not bound by that of a template, a parameter or an output.

import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import type { Manifest } from '../../formats/directory';
import { tableDigest } from '../../formats/table-digest';
import { READ_ONLY_QUALIFIER, TABLE_REQUEST, type TableReply, unpackDefinition } from '../../formats/table-reply';
import { defineRoutes } from '../../routes/define';
import type { RouteTable } from '../../routes/types';
import { inLine, messageOf, quote } from '../../util/text';
import type { Aws } from '../connection/aws';

const UNSETTLED = 'A deploy is under way, or has stopped half-way.';

export interface TableOptions {
  /** In place of the deployed table. */
  readonly table?: { readonly routes: RouteTable; readonly file: string } | undefined;
  readonly dryRun?: boolean | undefined;
  /** Allows a table that is not the deployed one. */
  readonly force?: boolean | undefined;
  /** Hears what a person should know, as soon as it is known. */
  onWarning?(sentence: string): void;
}

/** The table that the manifest's digest vouches for. Every error says why there is none, and asks for the file. */
export async function readDeployedTable(aws: Aws, manifest: Manifest): Promise<RouteTable> {
  try {
    const routes = defineRoutes(unpackDefinition(await askRouter(aws, manifest)));
    if (tableDigest(routes) === manifest.table) return routes;
    throw new Error(`The router Lambda has another table than the stack's outputs name. ${UNSETTLED}`);
  } catch (cause) {
    throw new Error(`The deployed table cannot be used. ${messageOf(cause)} Name the table's file.`, { cause });
  }
}

async function askRouter(aws: Aws, { function: FunctionName }: Manifest): Promise<string> {
  const { Payload, FunctionError } = await aws
    .client('lambda', LambdaClient)
    .send(new InvokeCommand({ FunctionName, Qualifier: READ_ONLY_QUALIFIER, Payload: JSON.stringify(TABLE_REQUEST) }));
  const reply: Partial<TableReply> & { errorMessage?: string } = JSON.parse(Payload?.transformToString() || '{}') ?? {};
  const { v, tested = [], definition, errorMessage } = reply;
  if (FunctionError) throw new Error(`The router Lambda failed with ${quote(errorMessage ?? FunctionError)}.`);
  if (v !== 1) throw new Error(`The router Lambda is from another release of sns-router. ${UNSETTLED}`);
  if (tested.length > 0) {
    throw new Error(`It has test functions (in ${inLine(tested.map(quote), 3)}), and only its file holds their code.`);
  }
  if (!definition) throw new Error("It is too large for Lambda's reply of 6 MB, even when compressed.");
  return definition;
}

/** Returns whether the table differs from the deployed one. Throws if it does, unless the options allow that. */
export function checkGivenTable(manifest: Manifest, { table, dryRun, force, onWarning }: TableOptions): boolean {
  if (!table || tableDigest(table.routes) === manifest.table) return false;
  const what = `${table.file} is not the table that is deployed.`;
  if (!dryRun && !force) throw new Error(`${what} Deploy it first, or add --force to route these messages by it.`);
  onWarning?.(`warning: ${what}`);
  return true;
}
