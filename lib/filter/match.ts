// What SNS matches, in the MessageAttributes scope. Where no recording settles a case, the answer is "no match".

import { hasDottedQuad } from '../routes/address';
import { type FilterValue, type MessageAttributes, type Scalar, toEnvelopeAttributes } from '../routes/attributes';
import { conditionTest, patternTest } from '../routes/condition';
import { MAX_SMALL_SIZE, sizeOf } from '../routes/large/large-value';
import { messageReader } from '../routes/read-message';
import { foldCase } from '../routes/strings';
import { isObject } from '../util/json';
import { LargeList, type LargeListTest, largeOperationTest } from './large-list';
import { cidrRanges, excludedBy, numericCondition, type Operation, operationOf, textOf } from './operators';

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
  const operations = entries.filter(isObject).map(operationOf);
  const tests = operations.map(operationTest);
  let largeTests: LargeListTest[] | undefined;
  return {
    holds: (value) => literals.has(value) || tests.some((test) => test(value)),
    holdsIn(list) {
      for (const literal of literals) if (list.distinct.has(literal as Scalar)) return true;
      largeTests ??= operations.map((operation, at) => largeOperationTest(operation, tests[at] as ValueTest));
      return largeTests.some((test) => test(list));
    },
    whenAbsent: operations.some(([operator, operand]) => operator === 'exists' && operand === false),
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

function operationTest([operator, operand]: Operation): ValueTest {
  switch (operator) {
    case 'exists':
      return () => operand === true;
    case 'numeric':
      return conditionTest(numericCondition(operand)) as ValueTest;
    case 'anything-but': {
      const excluded = excludedTest(operand);
      return (value) => !excluded(value);
    }
    case 'exactly':
      return stringTest(operand, (text) => (value) => value === text);
    case 'equals-ignore-case':
      return stringTest(operand, (text) => patternTest({ op: 'equalsIgnoreCase', text }));
    case 'prefix':
    case 'suffix':
    case 'wildcard':
      return stringTest(operand, (text) => patternTest({ op: operator, text }));
    case 'cidr': {
      const tests = cidrRanges(operand).map((text) => patternTest({ op: 'cidr', text }));
      // As the model says no to a dotted quad in IPv6, the router Lambda delivers such a message.
      return (value) => typeof value === 'string' && !hasDottedQuad(value) && tests.some((test) => test(value));
    }
    case undefined:
      return () => false;
  }
}

function excludedTest(operand: unknown): ValueTest {
  if (!isObject(operand)) {
    const literals = new Set([operand].flat());
    return (value) => literals.has(value);
  }
  const tests = excludedBy(operand).map(operationTest);
  return (value) => tests.some((test) => test(value));
}

function stringTest(operand: unknown, testOf: (text: string) => (value: string) => boolean): ValueTest {
  const { text, anyCase } = textOf(operand);
  const test = testOf(anyCase ? foldCase(text) : text);
  return (value) => typeof value === 'string' && test(anyCase ? foldCase(value) : value);
}
