// Names in a template that are not among those it may have.

import { distance } from 'fastest-levenshtein';
import { suggestion } from '../../../util/suggestion';
import { quote } from '../../../util/text';
import { isIntrinsic, object } from '../template';

const MAX_SLIPS = 2;

/** For an object whose keys are all known. One that is a function's call is checked as that. */
export function unknownKeys(value: unknown, known: readonly string[], what = 'property'): string[] {
  return (isIntrinsic(value) ? [] : Object.keys(object(value)))
    .filter((key) => !known.includes(key))
    .map((key) => `There is no ${what} ${quote(key)}. ${suggestion(key, known)}`);
}

/** For an object that may have other keys than those that are read. */
export function misspeltKeys(value: unknown, read: readonly string[]): string[] {
  return Object.keys(object(value)).flatMap((key) => {
    const meant = misspelt(key, read);
    return meant ? `There is no property ${quote(key)}. Did you mean ${quote(meant)}?` : [];
  });
}

/** The name that a word is a slip of the finger away from, unless it is one of the names. */
export function misspelt(word: string, names: readonly string[], slips = MAX_SLIPS): string | undefined {
  if (names.includes(word)) return undefined;
  return names.find(
    (name) => Math.abs(name.length - word.length) <= slips && distance(name.toLowerCase(), word.toLowerCase()) <= slips,
  );
}
