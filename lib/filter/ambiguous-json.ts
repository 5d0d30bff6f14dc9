// JSON that SNS's parser may read otherwise than ours: a repeated key, a number that a double would change, or very
// deep nesting. Parsing hides the first two, so they are looked for in the text.

import { exactNumber } from '../routes/attributes';
import { type JsonObject, spellingsOf } from '../routes/body';
import { isObject } from '../util/json';
import { escapeUnit } from '../util/text';
import type { Leaf } from './leaves';

/** Common parsers give up at 1,000 levels. */
const MAX_DEPTH = 500;
const LONG_NUMBER = /-?(?:[\d.]{16,}(?:[eE][+-]?\d+)?|[\d.]+[eE][+-]?\d{3,})/;

/** It looks only at the keys that these leaves use. It may doubt a body that is fine, which repeats a message. */
export function ambiguityTest(leaves: readonly Leaf[]): (text: string, json: JsonObject) => boolean {
  const keys = new Set(leaves.flatMap(({ path }) => spellingsOf(path).flat()));
  const isNumeric = (entry: unknown): boolean =>
    typeof entry === 'number' || (isObject(entry) && ('numeric' in entry || 'anything-but' in entry));
  const numeric = leaves.filter(({ entries }) => entries.some(isNumeric));
  const numericKeys = numeric.map(({ path }) => path.at(-1) as string);
  const patternsOf = (spell: (unit: string) => string): { key: RegExp; longNumber: RegExp } => {
    const anyOf = (names: Iterable<string>): string =>
      `(?:${[...names].map((name) => name.split('').map(spell).join('')).join('|')})`;
    return {
      key: new RegExp(`"${anyOf(keys)}"\\s*:`, 'g'),
      longNumber: new RegExp(`${anyOf(numericKeys)}"\\s*:[\\s[]*(${LONG_NUMBER.source})`, 'g'),
    };
  };
  const [plain, escaped] = [patternsOf(escapeUnit), patternsOf(anySpelling)];
  const simple = [...keys].every((key) => /^[ !#-.0-[\]-~]*$/.test(key));

  return (text, json) => {
    const { key, longNumber } = simple && !text.includes('\\u') ? plain : escaped;
    let written = 0;
    for (key.lastIndex = 0; key.test(text); ) written++;
    if (written > countKeys(json, keys, text.length > 2 * MAX_DEPTH ? Infinity : written)) return true;
    if (numeric.length === 0) return false;
    // Not `matchAll`, which copies the expression on each call.
    longNumber.lastIndex = 0;
    for (let found = longNumber.exec(text); found; found = longNumber.exec(text))
      if (exactNumber(found[1] as string) === undefined) return true;
    return false;
  };
}

/** How often the parsed body has these keys. It stops once it has `enough`, and gives -1 for a body that is too deep. */
function countKeys(json: JsonObject, keys: ReadonlySet<string>, enough: number): number {
  let count = 0;
  let level: object[] = [json];
  for (let depth = 0; level.length > 0 && count < enough; depth++) {
    if (depth > MAX_DEPTH) return -1;
    const next: object[] = [];
    for (const value of level) {
      if (Array.isArray(value)) {
        for (const child of value) if (typeof child === 'object' && child !== null) next.push(child);
        continue;
      }
      for (const key in value) {
        const child = (value as JsonObject)[key];
        if (keys.has(key)) count++;
        if (typeof child === 'object' && child !== null) next.push(child);
      }
    }
    level = next;
  }
  return count;
}

/** The character as it is, after a backslash, or as a `\u` escape in either case. */
function anySpelling(unit: string): string {
  const digits = escapeUnit(unit)
    .slice(2)
    .replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`);
  return `(?:\\\\?${escapeUnit(unit)}|\\\\u${digits})`;
}
