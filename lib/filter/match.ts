// What SNS matches, in the MessageAttributes scope. Where no recording settles a case, the answer is "no match".

import { FIRST_IPV6, hasDottedQuad, inRange, parseAddress, parseCidr } from '../routes/address';
import { type FilterValue, type MessageAttributes, type Scalar, toEnvelopeAttributes } from '../routes/attributes';
import { conditionTest, patternTest } from '../routes/condition';
import { MAX_SMALL_SIZE, sizeOf } from '../routes/large/large-value';
import { messageReader } from '../routes/read-message';
import { foldCase } from '../routes/strings';
import type { Condition, RangeOperator } from '../routes/table';
import { chunks } from '../util/collections';
import { isObject } from '../util/json';
import { LargeList, type LargeListTest, largeOperatorTest } from './large-list';

/** A filter policy as JSON. The empty policy filters nothing. */
export type FilterPolicy = Readonly<Record<string, unknown>>;

export type FilterScope = 'MessageAttributes' | 'MessageBody';
/** Whether SNS delivers a message. It is `maybe` where no recording settles that. */
export type Delivered = 'yes' | 'no' | 'maybe';

type FilterView = Readonly<Record<string, FilterValue>>;
export type PolicyTest = (view: FilterView) => boolean;
type ValueTest = (value: Scalar) => boolean;

/** SNS documents these as the types that filters compare, so the model takes an attribute with a label for absent. */
const COMPARED_TYPES = ['String', 'Number', 'String.Array'];
const RANGE_OPERATORS: Readonly<Record<string, RangeOperator>> = { '<': 'lt', '<=': 'lte', '>': 'gt', '>=': 'gte' };
const read = messageReader([]);
/** For each message that has large attributes, those by name. */
const largeAttributes = new WeakMap<FilterView, Map<string, LargeList>>();

/** Whether SNS would deliver a message to a subscription with this policy, given as an object or as JSON text. */
export function matchesFilterPolicy(policy: FilterPolicy | string, messageAttributes: MessageAttributes = {}): boolean {
  const parsed: FilterPolicy = typeof policy === 'string' ? JSON.parse(policy) : policy;
  if (Object.keys(parsed).length === 0) return true;
  const view = filterView(messageAttributes);
  return view !== undefined && policyTest(parsed)(view);
}

/** The attributes as filters see them, or `undefined` for a message that no filtered subscription gets. */
export function filterView(attributes: MessageAttributes): FilterView | undefined {
  const compared = Object.entries(attributes).filter(([, { DataType = '' }]) => COMPARED_TYPES.includes(DataType));
  const { values, visibility } = read({ MessageAttributes: toEnvelopeAttributes(Object.fromEntries(compared)) });
  return visibility === 'no' ? undefined : values;
}

/** Compiles a policy once, for use on many messages. */
export function policyTest(policy: FilterPolicy): PolicyTest {
  const tests = Object.entries(policy).map(([key, entries]): PolicyTest => {
    if (!Array.isArray(entries)) return () => false;
    if (key !== '$or') return keyTest(key, entries);
    const branches = entries.map(policyTest);
    return (view) => branches.some((branch) => branch(view));
  });
  return tests.length === 1 && tests[0] ? tests[0] : (view) => tests.every((test) => test(view));
}

/** What the array of one key matches. */
export interface EntriesTest {
  readonly holds: ValueTest;
  /** Whether `holds` is true of any of its values. */
  readonly holdsIn: LargeListTest;
  readonly whenAbsent: boolean;
}

export function entriesTest(entries: readonly unknown[]): EntriesTest {
  const literals = new Set(entries.filter((entry) => !isObject(entry)));
  const operators = entries.filter(isObject);
  const tests = operators.map(operatorTest);
  let largeTests: LargeListTest[] | undefined;
  return {
    holds: (value) => literals.has(value) || tests.some((test) => test(value)),
    holdsIn(list) {
      for (const literal of literals) if (list.distinct.has(literal as Scalar)) return true;
      largeTests ??= operators.map((entry, at) => {
        const [operator = '', operand] = Object.entries(entry)[0] ?? [];
        return largeOperatorTest(operator, operand, tests[at] as ValueTest);
      });
      return largeTests.some((test) => test(list));
    },
    whenAbsent: operators.some((operator) => operator.exists === false),
  };
}

function keyTest(key: string, entries: readonly unknown[]): PolicyTest {
  const { holds, holdsIn, whenAbsent } = entriesTest(entries);
  return (view) => {
    const value = view[key];
    if (value === undefined) return whenAbsent;
    const isList = typeof value === 'object' && value !== null;
    const large = (isList || (typeof value === 'string' && value.length > MAX_SMALL_SIZE)) && largeAttribute(view, key);
    if (large) return holdsIn(large);
    return isList ? value.some(holds) : holds(value);
  };
}

function largeAttribute(view: FilterView, key: string): LargeList | undefined {
  const known = largeAttributes.get(view);
  if (known?.has(key) || sizeOf(view[key]) <= MAX_SMALL_SIZE) return known?.get(key);
  const list = new LargeList([view[key]].flat() as Scalar[]);
  largeAttributes.set(view, (known ?? new Map()).set(key, list));
  return list;
}

function operatorTest(entry: Readonly<Record<string, unknown>>): ValueTest {
  const [operator, operand] = Object.entries(entry)[0] ?? [];
  if (operator === 'exists') return () => operand === true;
  if (operator === 'numeric') return numericTest(Array.isArray(operand) ? operand : []);
  if (operator === 'anything-but') {
    const excluded = excludedTest(operand);
    return (value) => !excluded(value);
  }
  const test = stringTest(operator, operand);
  return (value) => typeof value === 'string' && test(value);
}

function excludedTest(operand: unknown): ValueTest {
  if (!isObject(operand)) {
    const literals = new Set([operand].flat());
    return (value) => literals.has(value);
  }
  const tests = Object.entries(operand).flatMap(([operator, patterns]) =>
    [patterns].flat().map((pattern) => operatorTest({ [operator]: pattern })),
  );
  return (value) => tests.some((test) => test(value));
}

function stringTest(operator: string | undefined, operand: unknown): (value: string) => boolean {
  if (isObject(operand)) {
    const test = stringTest(operator, foldCase(String(operand['equals-ignore-case'])));
    return (value) => test(foldCase(value));
  }
  const text = String(operand);
  if (operator === 'exactly') return (value) => value === text;
  if (operator === 'cidr') return cidrTest(text);
  if (operator === 'equals-ignore-case') return patternTest({ op: 'equalsIgnoreCase', text });
  const isShared = operator === 'prefix' || operator === 'suffix' || operator === 'wildcard';
  return isShared ? patternTest({ op: operator, text }) : () => false;
}

function cidrTest(cidr: string): (value: string) => boolean {
  const range = parseCidr(cidr);
  if (!range || hasDottedQuad(cidr)) return () => false;
  // No recording has SNS match a dotted quad in IPv6. As the model says no, the router Lambda delivers such a message.
  const addressOf = (value: string) => (hasDottedQuad(value) ? undefined : parseAddress(value));
  // Recorded: 0.0.0.0/0 also matches IPv6 addresses.
  if (range.first === 0n && range.last === FIRST_IPV6 - 1n) return (value) => addressOf(value) !== undefined;
  return (value) => inRange(range, addressOf(value));
}

function numericTest(terms: readonly unknown[]): ValueTest {
  const test = conditionTest(numericCondition(terms));
  return (value) => typeof value === 'number' && terms.length > 0 && test(value);
}

/** The operand of `numeric`, as a route's condition. */
export function numericCondition(terms: readonly unknown[]): Condition {
  const of = chunks(terms, 2).map(([sign, operand]): Condition => {
    const op = Object.hasOwn(RANGE_OPERATORS, String(sign)) && RANGE_OPERATORS[String(sign)];
    return op ? { op, bound: Number(operand) } : { op: 'in', values: sign === '=' ? [Number(operand)] : [] };
  });
  return of.length === 1 ? (of[0] as Condition) : { op: 'all', of };
}
