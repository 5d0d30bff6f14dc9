import { once } from 'node:events';
import { Writable } from 'node:stream';
import { messageOf, printable } from '../../util/text';
import { context } from './context';

export const EXIT = { fine: 0, findings: 1, badCall: 2 } as const;

export function setExitCode({ failed, findings }: { readonly failed?: boolean; readonly findings: boolean }): void {
  context().exitCode = failed ? EXIT.badCall : findings ? EXIT.findings : EXIT.fine;
}

/** Prints lines for a person. Control characters are escaped, so users' text cannot act on the terminal. */
export function printLines(lines: readonly string[]): void {
  context().stdout.write(`${lines.map(printable).join('\n')}\n`);
}

export function print(...lines: readonly string[]): void {
  printLines(lines);
}

/** One line for a program. The escapes that make it printable are JSON's own. */
export function printJson(value: unknown): void {
  print(JSON.stringify(value));
}

export function printResult({ json }: { readonly json?: boolean }, value: unknown, lines: readonly string[]): void {
  printLines(json ? [JSON.stringify(value)] : lines);
}

/** For output of any length. Node keeps in memory whatever the reader of a pipe has yet to take. */
export async function drained(signal: AbortSignal): Promise<void> {
  const { stdout } = context();
  // A reader that leaves stops the work, as Ctrl-C does.
  if (stdout instanceof Writable && stdout.writableNeedDrain) await once(stdout, 'drain', { signal }).catch(() => {});
}

export function printError(error: unknown): void {
  context().stderr.write(`sns-router: ${messageOf(error).split('\n').map(printable).join('\n')}\n`);
}

/** Rows as lines, with the cells of each column aligned. */
export function columns(rows: readonly (readonly string[])[], indent = ''): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths: number[] = [];
  for (const row of cells) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  return cells.map((row) => (indent + row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join('  ')).trimEnd());
}
