// The table that `explain` uses. The SDK is loaded only where a flag names a stack.

import { existsSync } from 'node:fs';
import type { CompileOptions } from '../../compiler/compile';
import { compiledRouter, type ExplainedRouter } from '../../operations/explain/router';
import { parseReference } from '../../routes/routes-file';
import { namesStack, type StackFlags } from '../options/aws';
import { compileOverrides, loadTable } from '../options/offline';

type Flags = StackFlags & Pick<CompileOptions, 'fifo' | 'bodyFilters'>;

/** The first argument is a header if it has the form of one, unless a file has that name. */
export function splitArguments(args: readonly string[]): { file?: string; headers: readonly string[] } {
  const [first, ...rest] = args;
  const isHeader = first === undefined || (/^[^=/\\]+=/.test(first) && !existsSync(parseReference(first).file));
  return isHeader ? { headers: args } : { file: first, headers: rest };
}

export async function explainedRouter(file: string | undefined, flags: Flags): Promise<ExplainedRouter> {
  const given = file === undefined ? undefined : loadTable(file);
  if (!namesStack(flags)) {
    if (given) return compiledRouter(given, flags);
    throw new Error("Give the table's file as the first argument, or --stack to use the deployed table.");
  }
  const { connect } = require('../../operations/connection/aws') as typeof import('../../operations/connection/aws');
  const { findRouter } =
    require('../../operations/deployed/find-router') as typeof import('../../operations/deployed/find-router');
  const { deployedRouter } =
    require('../../operations/explain/deployed') as typeof import('../../operations/explain/deployed');
  const aws = connect(flags);
  return deployedRouter(aws, await findRouter(aws, flags), given, given && compileOverrides(flags));
}
