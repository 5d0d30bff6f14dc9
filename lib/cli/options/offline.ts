// What the commands that only read files have in common.

import { type Command, Option } from 'commander';
import { buildCompilation, type Compilation, type CompileOptions } from '../../compiler/compilation';
import { tableOf } from '../../routes/define';
import { loadRoutes, parseReference } from '../../routes/routes-file';
import type { RouteTable } from '../../routes/types';
import { messageOf } from '../../util/text';
import { numberParser } from './parsers';

export interface OfflineOptions {
  readonly fifo?: boolean;
  readonly bodyFilters?: boolean;
  readonly json?: boolean;
  readonly limit: number;
}

export const TABLE_HELP = 'a .ts, .js or .json table; routes.ts#NAME picks a named export';
export const JSON_HELP = 'print one JSON object';

/** Adds the options of a command that compiles a table and prints one result. */
export function withTableOptions(command: Command, limit = limitOption()): Command {
  return withCompileOptions(command).addOption(limit).option('--json', JSON_HELP);
}

export function withCompileOptions(command: Command): Command {
  return command
    .option('--fifo', 'compile as for a FIFO router')
    .option('--no-body-filters', 'compile as for a router with bodyFilters: false');
}

export function limitOption(what = 'entries in each list'): Option {
  return new Option('--limit <number>', `maximum number of ${what}`).default(50).argParser(numberParser(1, 99_999));
}

export function loadCompilation(
  file: string,
  { fifo, bodyFilters }: Pick<OfflineOptions, 'fifo' | 'bodyFilters'>,
): Compilation {
  return buildCompilation(tableOf(loadTable(file)), { fifo, bodyFilters });
}

/** An error names the file, as `diff` has two. */
export function loadTable(file: string): RouteTable {
  try {
    return loadRoutes(file);
  } catch (cause) {
    throwIfDenied(cause);
    const message = messageOf(cause);
    throw new Error(message.includes(parseReference(file).file) ? message : `${file}: ${message}`, { cause });
  }
}

export function throwIfDenied(cause: unknown): void {
  const { code, path } = (cause ?? {}) as NodeJS.ErrnoException;
  if (code !== 'EACCES' && code !== 'EPERM') return;
  throw new Error(`You may not read ${path}. Change its permissions, or give a copy that you may read.`, { cause });
}

/** What the flags change of a deployed router's props. */
export function compileOverrides({ fifo, bodyFilters }: CompileOptions): CompileOptions {
  return { ...(fifo && { fifo }), ...(bodyFilters === false && { bodyFilters }) };
}
