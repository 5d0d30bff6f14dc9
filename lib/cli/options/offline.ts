// What the commands that only read files have in common.

import { type Command, InvalidArgumentError, Option } from 'commander';
import { buildCompilation, type Compilation } from '../../compiler/compilation';
import { tableOf } from '../../routes/define';
import { loadRoutes, parseReference } from '../../routes/routes-file';
import type { RouteTable } from '../../routes/types';
import { messageOf } from '../../util/text';
import { context } from '../terminal/context';
import { EXIT, print, printJson } from '../terminal/output';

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
  return new Option('--limit <number>', `maximum number of ${what}`).default(50).argParser((text) => {
    if (!/^[1-9]\d{0,4}$/.test(text)) throw new InvalidArgumentError('Give a number from 1 to 99999.');
    return Number(text);
  });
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

/** Prints the result as JSON or for a person, and exits 1 unless it is `ok`. */
export function printResult({ json }: OfflineOptions, result: object, lines: readonly string[], ok: boolean): void {
  if (json) printJson(result);
  else printLines(lines);
  context().exitCode = ok ? EXIT.fine : EXIT.findings;
}

/** `print` for more lines than a call can take as arguments. */
export function printLines(lines: readonly string[]): void {
  for (let at = 0; at < lines.length; at += 10_000) print(...lines.slice(at, at + 10_000));
}
