// Wording and layout that the reports share.

import { grouped } from '../../util/text';

export const NO_SAMPLE = 'No sample was found, so there may be no such message.';

export function omittedNote(omitted: number | undefined, prefix = '  '): string[] {
  return omitted ? [`${prefix}...and ${grouped(omitted)} more. Raise --limit to see them.`] : [];
}

/** Nothing where there are no lines. */
export function section(title: string, lines: readonly string[], omitted?: number): string[] {
  return lines.length > 0 ? ['', title, ...lines, ...omittedNote(omitted)] : [];
}

export function indent(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
