// What each condition means. Values have their header's declared type by the time they get here.

import { inRange, parseAddress, parseCidr } from './address';
import { regexMatcher } from './regex';
import { foldCase, wildcardMatcher } from './strings';
import type { Condition, Pattern, Value } from './table';

/** `undefined` is an absent header. */
export type ValueTest = (value: Value | undefined) => boolean;

export function conditionTest(condition: Condition): ValueTest {
  switch (condition.op) {
    case 'in': {
      const [only] = condition.values;
      if (condition.values.length === 1) return (value) => value === only;
      const values = new Set<Value | undefined>(condition.values);
      return (value) => values.has(value);
    }
    case 'gt':
      return (value) => typeof value === 'number' && value > condition.bound;
    case 'gte':
      return (value) => typeof value === 'number' && value >= condition.bound;
    case 'lt':
      return (value) => typeof value === 'number' && value < condition.bound;
    case 'lte':
      return (value) => typeof value === 'number' && value <= condition.bound;
    case 'exists':
      return (value) => (value !== undefined) === condition.present;
    case 'not': {
      const test = conditionTest(condition.of);
      return (value) => value !== undefined && !test(value);
    }
    case 'all': {
      const tests = condition.of.map(conditionTest);
      return (value) => tests.every((test) => test(value));
    }
    case 'any': {
      const tests = condition.of.map(conditionTest);
      return (value) => tests.some((test) => test(value));
    }
    case 'prefix':
    case 'suffix':
    case 'equalsIgnoreCase':
    case 'wildcard':
    case 'cidr':
    case 'regex': {
      const test = patternTest(condition);
      return (value) => typeof value === 'string' && test(value);
    }
  }
}

export function patternTest({ op, text }: Pattern): (value: string) => boolean {
  switch (op) {
    case 'prefix':
      return (value) => value.startsWith(text);
    case 'suffix':
      return (value) => value.endsWith(text);
    case 'equalsIgnoreCase': {
      const folded = foldCase(text);
      return (value) => foldCase(value) === folded;
    }
    case 'wildcard':
      return wildcardMatcher(text);
    case 'regex':
      return regexMatcher(text);
    case 'cidr': {
      const range = parseCidr(text);
      return (value) => range !== undefined && inRange(range, parseAddress(value));
    }
  }
}
