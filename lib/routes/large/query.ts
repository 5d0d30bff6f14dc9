// What is asked of a large value: whether one of its elements meets all of some patterns. A query says where such an
// element must be. Invariant: every element that meets the patterns holds all the needles of some alternative.

import { type AddressRange, parseCidr } from '../address';
import { patternTest } from '../condition';
import { regexPrefix } from '../regex';
import { regexHints } from '../regex-hints';
import { foldCase, type Text, wildcardMatcher } from '../strings';
import { type Condition, leavesOf, type Pattern } from '../table';

/** Stands before and after each element in the text that is searched. An element that holds it is only tried in vain. */
export const EDGE = '\0';

type Work = 'part' | 'folds' | 'searches' | 'scans';

export interface Needle {
  readonly text: string;
  /** It is in lower case, and is looked for in `caseless` text. */
  readonly anyCase: boolean;
}

export interface Query {
  /** The same for the same patterns. */
  readonly key: string;
  /** The element's folded text, or its address, where a pattern says that. */
  readonly folded: string | undefined;
  readonly range: AddressRange | undefined;
  readonly alternatives: readonly (readonly Needle[])[];
  /** To hold the needles is to meet the patterns. */
  readonly proves: boolean;
  /** How many of the patterns read the whole element. */
  readonly scans: number;
  /** `text` is the element, and may be quicker to search. */
  meets(element: string, text: Text): boolean;
}

/**
 * What a pattern does with a long string. It reads a `part` that its own length bounds, `folds` the whole to look it up,
 * `searches` it for some text, or `scans` it a character at a time.
 */
const WORK: Readonly<Record<Pattern['op'], Work>> = {
  prefix: 'part',
  suffix: 'part',
  cidr: 'part',
  equalsIgnoreCase: 'folds',
  wildcard: 'searches',
  regex: 'scans',
};
const IGNORE_CASE = '(?i)';

/** Of each pattern in a condition. */
export function workOf(condition: Condition): Work[] {
  return leavesOf(condition).flatMap((leaf) => ('text' in leaf ? WORK[leaf.op] : []));
}

export function queryOf(patterns: readonly Pattern[]): Query {
  const textOf = (wanted: Pattern['op']): string | undefined => patterns.find(({ op }) => op === wanted)?.text;
  const [folded, cidr, regex] = [textOf('equalsIgnoreCase'), textOf('cidr'), textOf('regex')];
  // Only a regex has several alternatives, and an object has one regex at most.
  const alternatives = patterns
    .map(alternativesOf)
    .reduce((all, own) => all.flatMap((needles) => own.map((more) => [...needles, ...more])));
  let tests: Query['meets'][] | undefined;
  return {
    key: JSON.stringify(patterns),
    folded: folded === undefined ? undefined : foldCase(folded),
    range: cidr === undefined ? undefined : parseCidr(cidr),
    alternatives,
    proves: patterns.length === 1 && regex !== undefined && regexHints(withoutFlag(regex)).plain,
    scans: patterns.filter(({ op }) => WORK[op] === 'scans').length,
    meets(element, text) {
      tests ??= patterns.map(testOf);
      return tests.every((test) => test(element, text));
    },
  };
}

/** Of the same length. RE2 takes the Kelvin sign for a "k" and the long s for an "s", and no other for an ASCII letter. */
export function caseless(text: string): string {
  return text
    .replace(/[A-Z]+/g, (run) => run.toLowerCase())
    .replaceAll('\u212a', 'k')
    .replaceAll('\u017f', 's');
}

function alternativesOf({ op, text }: Pattern): Needle[][] {
  const needles = (texts: readonly string[], anyCase = false): Needle[] =>
    texts
      .filter((each) => each !== '' && each !== EDGE)
      .map((each) => ({ text: anyCase ? caseless(each) : each, anyCase }));
  switch (op) {
    case 'prefix':
      return [needles([EDGE + text])];
    case 'suffix':
      return [needles([text + EDGE])];
    case 'wildcard':
      return [needles((EDGE + text + EDGE).split('*'))];
    case 'regex': {
      const pattern = withoutFlag(text);
      const start = EDGE + regexPrefix(pattern);
      return regexHints(pattern).required.map((required) => needles([start, required], pattern !== text));
    }
    case 'equalsIgnoreCase':
    case 'cidr':
      return [[]];
  }
}

function withoutFlag(regex: string): string {
  return regex.startsWith(IGNORE_CASE) ? regex.slice(IGNORE_CASE.length) : regex;
}

function testOf(pattern: Pattern): Query['meets'] {
  if (pattern.op !== 'wildcard') return patternTest(pattern);
  const fits = wildcardMatcher(pattern.text);
  return (_, text) => fits(text);
}
