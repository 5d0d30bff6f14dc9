// A filter policy in the terms of a route table, for messages that have one string, number or boolean at each key.
// The policy must be one that SNS accepts.

import { bodyBranches } from '../filter/leaves';
import { cidrRanges, excludedBy, numericCondition, type Operation, operationOf, textOf } from '../filter/operators';
import type { Filter } from '../filter/subscription';
import { escapeRegex } from '../routes/regex';
import type { Condition, ValueType } from '../routes/table';
import { isObject } from '../util/json';
import { bodyLocation, sourceAt } from './samples/locations';

/** What the entries of one key match. */
export interface KeyConditions {
  readonly absent: boolean;
  readonly string: Condition;
  readonly number: Condition;
  readonly boolean: Condition;
  /** The types that the entries mention. */
  readonly types: readonly ValueType[];
}

interface Entry {
  readonly type?: ValueType;
  readonly condition?: Condition;
  /** It matches every value of a type that it has no condition for. */
  readonly others?: boolean;
}

const PRESENT: Condition = { op: 'exists', present: true };

/** A key of a policy, as a location in a message, with its entries. */
type Key = readonly [location: string, entries: readonly unknown[]];

/** A filter with every `$or` multiplied out: it matches where all the keys of some branch do. */
export function branchesOf({ policy, scope }: Filter): Key[][] {
  const locate = scope === 'MessageBody' ? bodyLocation : (path: readonly string[]): string => path.join('.');
  return bodyBranches(policy).map((leaves) => leaves.map(({ path, entries }) => [locate(path), entries]));
}

export function keyConditions([location, given]: Key): KeyConditions {
  // Among attributes, true and false match only the elements of a String.Array.
  const inBody = sourceAt(location).kind === 'body';
  const entries = given.filter((entry) => inBody || typeof entry !== 'boolean').map(entryOf);
  const forType = (type: ValueType): Condition => ({
    op: 'any',
    of: entries.flatMap((entry) => (entry.type === type && entry.condition) || (entry.others ? PRESENT : [])),
  });
  return {
    absent: given.some((entry) => isObject(entry) && entry.exists === false),
    string: forType('string'),
    number: forType('number'),
    boolean: forType('boolean'),
    types: [...new Set(entries.flatMap(({ type }) => type ?? []))],
  };
}

function entryOf(entry: unknown): Entry {
  if (typeof entry === 'string') return { type: 'string', condition: { op: 'in', values: [entry] } };
  if (typeof entry === 'number') return { type: 'number', condition: { op: 'in', values: [entry] } };
  if (typeof entry === 'boolean') return { type: 'boolean', condition: { op: 'in', values: [entry] } };
  return isObject(entry) ? operationEntry(operationOf(entry)) : {};
}

function operationEntry([operator, operand]: Operation): Entry {
  const { text, anyCase } = textOf(operand);
  const onStrings = (condition: Condition): Entry => ({ type: 'string', condition });
  switch (operator) {
    case 'exists':
      return { others: operand === true };
    case 'numeric':
      return { type: 'number', condition: numericCondition(operand) };
    case 'anything-but': {
      const excluded = isObject(operand) ? excludedBy(operand).map(operationEntry) : [operand].flat().map(entryOf);
      const of: Condition = { op: 'any', of: excluded.flatMap(({ condition }) => condition ?? []) };
      return { type: excluded[0]?.type, condition: { op: 'not', of }, others: true };
    }
    case 'exactly':
      return onStrings({ op: 'in', values: [text] });
    case 'equals-ignore-case':
      return onStrings({ op: 'equalsIgnoreCase', text });
    case 'prefix':
      return onStrings(anyCase ? { op: 'regex', text: `(?i)^${escapeRegex(text)}` } : { op: operator, text });
    case 'suffix':
      return onStrings(anyCase ? { op: 'regex', text: `(?i)${escapeRegex(text)}$` } : { op: operator, text });
    case 'wildcard':
      return onStrings({ op: operator, text });
    case 'cidr':
      return onStrings({ op: 'any', of: cidrRanges(operand).map((range) => ({ op: 'cidr', text: range })) });
    case undefined:
      return {};
  }
}
