// A filter policy in the terms of a route table, for messages whose attributes are Strings and Numbers.
// The policy must be one that SNS accepts.

import { type FilterPolicy, numericCondition } from '../filter/match';
import type { Condition, ValueType } from '../routes/table';
import { isObject } from '../util/json';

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

/** Each key with its entries, from every `$or` branch too. */
export function keysOf(policy: FilterPolicy): [key: string, entries: readonly unknown[]][] {
  return Object.entries(policy).flatMap(([key, entries]) =>
    key === '$or' ? (entries as FilterPolicy[]).flatMap(keysOf) : [[key, entries as unknown[]]],
  );
}

export function keyConditions(given: readonly unknown[]): KeyConditions {
  const entries = given.map(entryOf);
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
  // true, false and null match only the elements of a String.Array.
  if (!isObject(entry)) return {};
  const [operator = '', operand] = Object.entries(entry)[0] ?? [];
  if (operator === 'exists') return { others: operand === true };
  if (operator === 'numeric') return { type: 'number', condition: numericCondition(operand as unknown[]) };
  if (operator !== 'anything-but') return { type: 'string', condition: pattern(operator, operand) };

  const excluded = isObject(operand)
    ? Object.entries(operand).flatMap(([inner, texts]) => [texts].flat().map((text) => entryOf({ [inner]: text })))
    : [operand].flat().map(entryOf);
  const of: Condition = { op: 'any', of: excluded.flatMap(({ condition }) => condition ?? []) };
  return { type: excluded[0]?.type, condition: { op: 'not', of }, others: true };
}

function pattern(operator: string, operand: unknown): Condition {
  if (isObject(operand)) {
    const escaped = String(operand['equals-ignore-case']).replace(/[\\.+*?()|[\]{}^$]/g, '\\$&');
    return { op: 'regex', text: operator === 'prefix' ? `(?i)^${escaped}` : `(?i)${escaped}$` };
  }
  const text = String(operand);
  if (operator === 'exactly') return { op: 'in', values: [text] };
  if (operator === 'equals-ignore-case') return { op: 'equalsIgnoreCase', text };
  // Recorded: 0.0.0.0/0 also matches IPv6 addresses.
  if (operator === 'cidr' && /^[\d.]+\/0+$/.test(text)) {
    return { op: 'any', of: [text, '::/0'].map((range) => ({ op: 'cidr', text: range })) };
  }
  return { op: operator as 'prefix' | 'suffix' | 'wildcard' | 'cidr', text };
}
