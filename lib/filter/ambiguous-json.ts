// JSON that SNS's parser may read otherwise than ours: a repeated key, a number that a double would change, or very
// deep nesting. Parsing hides the first two, so they are looked for in the text.

import { exactNumber } from '../routes/attributes';
import { type JsonObject, spellingsOf } from '../routes/body';
import { isObject } from '../util/json';
import { escapeUnit } from '../util/text';
import type { Leaf } from './leaves';

/** Common parsers give up at 1,000 levels. */
const MAX_DEPTH = 500;
/** Of all keys together. V8 takes seconds to compile a far longer expression, or refuses it. */
const MAX_PATTERN_LENGTH = 2_000;
const LONG_NUMBER = /[\s[]*(-?(?:[\d.]{16,}(?:[eE][+-]?\d+)?|[\d.]+[eE][+-]?\d{3,}))/y;
/** The last escape in a key. */
const ESCAPED_KEY = /\\.[^"\\]*"\s*:/;
/** With a colon after it, it is a key. */
const ANY_STRING = /("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?/g;

/** It looks only at the keys that these leaves use. It may doubt a body that is fine, which repeats a message. */
export function ambiguityTest(leaves: readonly Leaf[]): (text: string, json: JsonObject) => boolean {
  const keys = new Set(leaves.flatMap(({ path }) => spellingsOf(path).flat()));
  const isNumeric = (entry: unknown): boolean =>
    typeof entry === 'number' || (isObject(entry) && ('numeric' in entry || 'anything-but' in entry));
  const numeric = leaves.filter(({ entries }) => entries.some(isNumeric));
  const numericKeys = new Set(numeric.flatMap(({ path }) => spellingsOf(path).map((from) => from.at(-1) as string)));
  const findKeys = keyFinder(keys);
  const findNumericKeys = keyFinder(numericKeys);

  return (text, json) => {
    const written = findKeys(text).length;
    if (written > countKeys(json, keys, text.length > 2 * MAX_DEPTH ? Infinity : written)) return true;
    return numericKeys.size > 0 && findNumericKeys(text).some((at) => isInexactAt(text, at));
  };
}

/** Gives the place after the colon of each of these keys in a JSON text. */
function keyFinder(keys: ReadonlySet<string>): (text: string) => number[] {
  const isShort = [...keys].reduce((sum, { length }) => sum + length, 0) <= MAX_PATTERN_LENGTH;
  const spell = (key: string): string => key.split('').map(escapeUnit).join('');
  const plain = isShort ? new RegExp(`"(?:${[...keys].map(spell).join('|')})"\\s*:`, 'g') : undefined;
  return (text) => {
    const places: number[] = [];
    if (plain && !(text.includes('\\') && ESCAPED_KEY.test(text))) {
      while (plain.test(text)) places.push(plain.lastIndex);
      return places;
    }
    for (const { 0: whole, 1: quoted = '', 2: colon, index } of text.matchAll(ANY_STRING))
      if (colon && keys.has(JSON.parse(quoted))) places.push(index + whole.length);
    return places;
  };
}

function isInexactAt(text: string, at: number): boolean {
  LONG_NUMBER.lastIndex = at;
  const number = LONG_NUMBER.exec(text)?.[1];
  return number !== undefined && exactNumber(number) === undefined;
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
