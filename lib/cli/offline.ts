// What the commands that only read files have in common.

import { InvalidArgumentError, Option } from 'commander';
import { buildCompilation, type Compilation } from '../compiler/compilation';
import { tableOf } from '../routes/define';
import { loadRoutes } from '../routes/routes-file';
import type { Match, RouteTable } from '../routes/types';
import { print } from './output';

export interface OfflineOptions {
  readonly fifo?: boolean;
  readonly json?: boolean;
  readonly limit: number;
}

export const TABLE_HELP = 'a .ts, .js or .json table';
export const FIFO_HELP = 'compile as for a FIFO router';
export const JSON_HELP = 'print one JSON object';

export function limitOption(what = 'entries in each list'): Option {
  return new Option('--limit <number>', `the most ${what}`).default(50).argParser((text) => {
    if (!/^[1-9]\d{0,4}$/.test(text)) throw new InvalidArgumentError('Give a number from 1 to 99999.');
    return Number(text);
  });
}

export function loadCompilation(file: string, { fifo }: Pick<OfflineOptions, 'fifo'>): Compilation {
  return buildCompilation(tableOf(loadTable(file)), { fifo });
}

/** An error names the file, as `diff` has two. */
export function loadTable(file: string): RouteTable {
  try {
    return loadRoutes(file);
  } catch (cause) {
    throwIfDenied(cause);
    const message = cause instanceof Error ? cause.message : String(cause);
    throw new Error(message.includes(file) ? message : `${file}: ${message}`, { cause });
  }
}

export function throwIfDenied(cause: unknown): void {
  const { code, path } = (cause ?? {}) as NodeJS.ErrnoException;
  if (code !== 'EACCES' && code !== 'EPERM') return;
  throw new Error(`You may not read ${path}. Change its permissions, or give a copy that you may read.`, { cause });
}

/** A parser's complaint, which may quote lines of its input. */
export function oneLine(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).replace(/\s+/g, ' ').slice(0, 200);
}

export function count(number: number, noun: string, plural = `${noun}s`): string {
  return `${number.toLocaleString('en-US')} ${number === 1 ? noun : plural}`;
}

/** A list within one line. */
export function inLine(names: readonly string[], most = 10): string {
  const more = names.length > most ? ` and ${(names.length - most).toLocaleString('en-US')} more` : '';
  return names.slice(0, most).join(', ') + more;
}

export function cutShort(omitted: number | undefined, indent = '  '): string[] {
  return omitted ? [`${indent}...and ${omitted.toLocaleString('en-US')} more. Raise --limit to see them.`] : [];
}

/** "goes to ledger (route billing)". `show` writes a name. */
export function fateOf({ outcome, to, routes }: Match, show: (name: string) => string = String): string {
  if (outcome === 'unmatched') return 'is unmatched';
  const fate = { routed: `goes to ${inLine(to.map(show))}`, dropped: 'is dropped', external: 'is external' }[outcome];
  return `${fate} (${routes.length > 1 ? 'routes' : 'route'} ${inLine(routes.map(show))})`;
}

/** Nothing where there are no lines. */
export function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? ['', title, ...lines] : [];
}

/** `print` for more lines than a call can take as arguments. */
export function printLines(lines: readonly string[]): void {
  for (let at = 0; at < lines.length; at += 10_000) print(...lines.slice(at, at + 10_000));
}
