import { printable } from '../../util/text';

/** A span ends only at a run of backticks as long as the one that opened it, and nothing inside it is markup. */
export function code(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((max, run) => Math.max(max, run.length), 0);
  const fence = '`'.repeat(longest + 1);
  const padding = /^[` ]|[` ]$/.test(text) ? ' ' : '';
  return fence + padding + printable(text) + padding + fence;
}
