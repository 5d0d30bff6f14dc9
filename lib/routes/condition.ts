// What each condition means. Values have their header's declared type by the time they get here.

import { inRange, parseAddress, parseCidr } from './address';
import { regexMatcher } from './regex';
import { foldCase, wildcardMatcher } from './strings';
import type { Bound, Condition, Field, FieldValue, Literals, Pattern, Value } from './table';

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
      // Folding makes no text shorter, so a long value need not be read.
      return (value) => value.length <= folded.length && foldCase(value) === folded;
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

/** What one element of a list must meet. */
export type ElementCondition = Pattern | Bound | Literals | { readonly op: 'all'; readonly of: readonly Pattern[] };

/** A condition on a list, in which each comparison is asked of the elements. */
export type ListCondition =
  | { readonly op: 'some'; readonly element: ElementCondition }
  | { readonly op: 'exists'; readonly present: boolean }
  | { readonly op: 'not'; readonly of: ListCondition }
  | { readonly op: 'all' | 'any'; readonly of: readonly ListCondition[] };

/** It holds if some element meets it, and `not` if none does. One element must meet all the patterns of an object. */
export function listCondition(condition: Condition): ListCondition {
  switch (condition.op) {
    case 'exists':
      return condition;
    case 'not':
      return { op: 'not', of: listCondition(condition.of) };
    case 'any':
      return { op: 'any', of: condition.of.map(listCondition) };
    case 'all': {
      const patterns = condition.of.filter((part) => 'text' in part);
      const others = condition.of.filter((part) => !('text' in part));
      if (patterns.length < 2) return { op: 'all', of: condition.of.map(listCondition) };
      return { op: 'all', of: [{ op: 'some', element: { op: 'all', of: patterns } }, ...others.map(listCondition)] };
    }
    default:
      return { op: 'some', element: condition };
  }
}

export type FieldTest = (value: FieldValue | undefined) => boolean;

export function fieldTest({ list }: Pick<Field, 'list'>, condition: Condition): FieldTest {
  return (list ? listTest(listCondition(condition)) : conditionTest(condition)) as FieldTest;
}

function listTest(condition: ListCondition): (list: readonly string[] | undefined) => boolean {
  switch (condition.op) {
    case 'some': {
      const test = conditionTest(condition.element);
      return (list) => list?.some((element) => test(element)) ?? false;
    }
    case 'exists':
      return (list) => (list !== undefined) === condition.present;
    case 'not': {
      const test = listTest(condition.of);
      return (list) => list !== undefined && !test(list);
    }
    case 'all':
    case 'any': {
      const tests = condition.of.map(listTest);
      return condition.op === 'all'
        ? (list) => tests.every((test) => test(list))
        : (list) => tests.some((test) => test(list));
    }
  }
}
