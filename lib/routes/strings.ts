// String comparisons that route tables and SNS filter policies define alike.

/** What a wildcard needs of a string. */
export interface Text {
  readonly length: number;
  startsWith(text: string): boolean;
  endsWith(text: string): boolean;
  indexOf(text: string, from: number): number;
}

/** `*` stands for any run of characters. Taking each fixed part at its first occurrence never needs backtracking. */
export function wildcardMatcher(pattern: string): (value: Text) => boolean {
  const [head = '', ...middle] = pattern.split('*');
  const tail = middle.pop();
  if (tail === undefined) return (value) => value.length === head.length && value.startsWith(head);
  return (value) => {
    if (!value.startsWith(head) || !value.endsWith(tail)) return false;
    let at = head.length;
    for (const part of middle) {
      const found = value.indexOf(part, at);
      if (found < 0) return false;
      at = found + part.length;
    }
    return at <= value.length - tail.length;
  };
}

/** Lower case, except for the Kelvin sign: it would become "k", and SNS does not match it with "k". */
export function foldCase(value: string): string {
  return value.includes('\u212a') ? value.replace(/[^\u212a]+/g, (run) => run.toLowerCase()) : value.toLowerCase();
}
