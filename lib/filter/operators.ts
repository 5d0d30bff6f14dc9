// SNS's operators. Whatever gives them a meaning switches over `Operator`, so a new one fails to compile until it has.

import { FIRST_IPV6, hasDottedQuad, parseCidr } from '../routes/address';
import type { Condition, RangeOperator } from '../routes/table';
import { chunks } from '../util/collections';
import { isObject } from '../util/json';

const OPERATORS = [
  'exactly',
  'equals-ignore-case',
  'prefix',
  'suffix',
  'wildcard',
  'cidr',
  'numeric',
  'exists',
  'anything-but',
] as const;

/** Those that `anything-but` may hold. */
export const NEGATABLE = ['prefix', 'suffix', 'wildcard', 'equals-ignore-case'] as const;

export type Negatable = (typeof NEGATABLE)[number];
type Operator = (typeof OPERATORS)[number];
/** An entry of a key's array that is no literal. It has no operator where SNS knows none of that name. */
export type Operation = readonly [operator: Operator | undefined, operand: unknown];

const RANGE_OPERATORS = new Map<unknown, RangeOperator>([
  ['<', 'lt'],
  ['<=', 'lte'],
  ['>', 'gt'],
  ['>=', 'gte'],
]);

export function operationOf(entry: Readonly<Record<string, unknown>>): Operation {
  const [name, operand] = Object.entries(entry)[0] ?? [];
  return [OPERATORS.find((operator) => operator === name), operand];
}

export function isNegatable(name: string | undefined): name is Negatable {
  return NEGATABLE.some((operator) => operator === name);
}

/** What an `anything-but` of patterns leaves out, with one operation for each. */
export function excludedBy(operand: Readonly<Record<string, unknown>>): Operation[] {
  return Object.entries(operand).flatMap(([name, texts]) =>
    [texts].flat().map((text) => operationOf({ [name]: text })),
  );
}

/** The operand of a string operator. A prefix or a suffix may be `{ "equals-ignore-case": TEXT }`. */
export function textOf(operand: unknown): { readonly text: string; readonly anyCase: boolean } {
  return isObject(operand)
    ? { text: String(operand['equals-ignore-case']), anyCase: true }
    : { text: String(operand), anyCase: false };
}

/** The ranges that the operand of `cidr` is known to match. No recording has SNS read a dotted quad in IPv6. */
export function cidrRanges(operand: unknown): string[] {
  const cidr = String(operand);
  const range = parseCidr(cidr);
  if (!range || hasDottedQuad(cidr)) return [];
  // Recorded: 0.0.0.0/0 also matches IPv6 addresses.
  return range.first === 0n && range.last === FIRST_IPV6 - 1n ? [cidr, '::/0'] : [cidr];
}

/** The operand of `numeric`, as a route's condition. */
export function numericCondition(operand: unknown): Condition {
  const of = chunks(Array.isArray(operand) ? operand : [], 2).map(([sign, number]): Condition => {
    const op = RANGE_OPERATORS.get(sign);
    return op ? { op, bound: Number(number) } : { op: 'in', values: sign === '=' ? [Number(number)] : [] };
  });
  return of.length > 1 ? { op: 'all', of } : (of[0] ?? { op: 'in', values: [] });
}
