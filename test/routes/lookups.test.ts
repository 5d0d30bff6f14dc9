import { describe, expect, it } from 'vitest';
import { affixLookup, LiteralMap } from '../../lib/routes/lookups';

/** Every text of up to this many of the letters. */
const words = (letters: string, length: number): string[] =>
  length === 0 ? [''] : ['', ...words(letters, length - 1).flatMap((word) => [...letters].map((each) => each + word))];
const changedAt = (text: string, at: number): string => `${text.slice(0, at)}?${text.slice(at + 1)}`;

describe('a map of literals', () => {
  const long = 'a'.repeat(20);

  it.each([
    ['one key', ['order.placed']],
    ['keys that few characters tell apart', Array.from({ length: 300 }, (_, at) => `orders.kind-${at}.placed`)],
    ['keys that begin with each other', words('a\0', 6)],
    ['keys that differ in too many places to sample', [...long].map((_, at) => changedAt(long, at))],
    ['keys whose samples are equal', ['\0\0', '\0\u0083', '\u0001\0']],
    ['numbers', [0, 1, 1.5]],
    ['booleans', [true]],
  ])('finds each key and no other value, with %s', (_, keys) => {
    const items = new Map(keys.map((key, at) => [key, at]));
    const map = new LiteralMap(items);
    const near = keys.map(String).flatMap((key) => [key, `${key}a`, ...[...key].map((_, at) => changedAt(key, at))]);
    const values = [...keys, ...near, '', 2, false, undefined];
    expect(values.map((value) => map.get(value))).toEqual(values.map((value) => items.get(value)));
  });
});

it.each([
  ['prefixes', 'startsWith'],
  ['suffixes', 'endsWith'],
])('visits exactly the %s that a value has', (_, has) => {
  for (const step of [1, 7, 23]) {
    const keys = words('ab', 6).filter((key, at) => key !== '' && at % step === 0);
    const lookup = affixLookup(new Map(keys.map((key) => [key, key])), has === 'endsWith');
    for (const value of words('abc', 6)) {
      const visited = [];
      lookup(value, (key) => visited.push(key));
      expect(visited.sort().join(), value).toBe(
        keys
          .filter((key) => value[has](key))
          .sort()
          .join(),
      );
    }
  }
});
