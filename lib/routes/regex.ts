/** RE2 runs in time linear in the value, so no header can stall the router Lambda. Throws on an invalid pattern. */
export function regexMatcher(pattern: string): (value: string) => boolean {
  // Loaded on first use: the engine is large, and most tables have no regex.
  const { RE2JS } = require('re2js') as typeof import('re2js');
  const compiled = RE2JS.compile(pattern);
  return (value) => compiled.test(value);
}

/** Text that every match starts with: "db-" for `^db-[0-9]+$`. Empty where the pattern does not make that plain. */
export function regexPrefix(pattern: string): string {
  if (/\||\(\?[^:]|\\Q/.test(pattern)) return '';
  const fixed = /^\^((?:(?:[\w:@/=, -]|\\[.+*?()[\]{}^$/-])(?![?*{]))*)/.exec(pattern)?.[1] ?? '';
  return fixed.replaceAll('\\', '');
}
