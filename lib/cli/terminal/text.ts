// Wording and layout that the reports share.

export const NO_SAMPLE = 'No sample was found, so there may be no such message.';

export function count(number: number, noun: string, plural = `${noun}s`): string {
  return `${number.toLocaleString('en-US')} ${number === 1 ? noun : plural}`;
}

export function omittedNote(omitted: number | undefined, prefix = '  '): string[] {
  return omitted ? [`${prefix}...and ${omitted.toLocaleString('en-US')} more. Raise --limit to see them.`] : [];
}

/** Nothing where there are no lines. */
export function section(title: string, lines: readonly string[], omitted?: number): string[] {
  return lines.length > 0 ? ['', title, ...lines, ...omittedNote(omitted)] : [];
}

export function indent(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
