// The values of one key of a message, where they are many or long. They are indexed once for all the policies that
// test the key. Invariant: `largeOperatorTest` holds exactly where the operator's own test holds for some value.

import { FIRST_IPV6, hasDottedQuad, parseCidr } from '../routes/address';
import type { Scalar } from '../routes/attributes';
import { LargeValue } from '../routes/large/large-value';
import { type Query, queryOf } from '../routes/large/query';
import { foldCase } from '../routes/strings';
import type { Pattern } from '../routes/table';
import { lowerBound } from '../util/collections';
import { isObject } from '../util/json';

export type LargeListTest = (list: LargeList) => boolean;

export class LargeList {
  readonly distinct: ReadonlySet<Scalar>;
  private readonly texts: string[] = [];
  private readonly views: { [K in 'plain' | 'folded' | 'addresses']?: LargeValue } = {};
  private readonly answers = new Map<string, boolean>();
  private sorted: Float64Array | undefined;

  constructor(values: readonly Scalar[]) {
    this.distinct = new Set(values);
    for (const value of this.distinct) if (typeof value === 'string') this.texts.push(value);
  }

  get onlyStrings(): boolean {
    return this.texts.length === this.distinct.size;
  }

  get strings(): LargeValue {
    this.views.plain ??= new LargeValue(this.texts);
    return this.views.plain;
  }

  get folded(): LargeValue {
    this.views.folded ??= new LargeValue(this.texts.map(foldCase));
    return this.views.folded;
  }

  /** The strings that SNS is known to read as addresses, if they are any. */
  get addresses(): LargeValue {
    this.views.addresses ??= new LargeValue(this.texts.filter((text) => !hasDottedQuad(text)));
    return this.views.addresses;
  }

  /** The numbers at and next to a bound. A range that holds any number holds one of those of its bounds. */
  numbersAround(bound: number): number[] {
    this.sorted ??= Float64Array.from(
      [...this.distinct].filter((value): value is number => typeof value === 'number' && !Number.isNaN(value)),
    ).sort();
    const at = lowerBound(this.sorted, bound);
    return [...this.sorted.subarray(Math.max(0, at - 1), at + 2)];
  }

  remember(key: string, answer: () => boolean): boolean {
    if (!this.answers.has(key)) this.answers.set(key, answer());
    return this.answers.get(key) as boolean;
  }
}

/** `holds` is the operator's test of one value. */
export function largeOperatorTest(
  operator: string,
  operand: unknown,
  holds: (value: Scalar) => boolean,
): LargeListTest {
  // These are decided by the first value, or by the first that they do not list.
  const scan: LargeListTest = ({ distinct }) => {
    for (const value of distinct) if (holds(value)) return true;
    return false;
  };
  if (operator === 'exists') return operand === true ? scan : () => false;
  if (operator === 'anything-but') return isObject(operand) ? exclusionTest(operand) : scan;
  if (operator === 'numeric') {
    const bounds = [operand].flat().map(Number);
    return (list) => bounds.some((bound) => list.numbersAround(bound).some(holds));
  }
  if (operator === 'cidr') return cidrTest(String(operand));

  const view = isObject(operand) ? 'folded' : 'strings';
  const text = isObject(operand) ? foldCase(String(operand['equals-ignore-case'])) : String(operand);
  if (operator === 'exactly') return (list) => list[view].has(text);
  const [query] = queriesOf(operator, [text]);
  return (list) => query !== undefined && list[view].some(query);
}

function exclusionTest(operand: Readonly<Record<string, unknown>>): LargeListTest {
  const key = JSON.stringify(operand);
  const queries = Object.entries(operand).flatMap(([operator, texts]) => queriesOf(operator, [texts].flat()));
  return (list) => !list.onlyStrings || list.remember(key, () => !list.strings.every(queries));
}

function cidrTest(cidr: string): LargeListTest {
  const range = parseCidr(cidr);
  if (!range || hasDottedQuad(cidr)) return () => false;
  const ranges = range.first === 0n && range.last === FIRST_IPV6 - 1n ? [cidr, '::/0'] : [cidr];
  const queries = ranges.map((text) => queryOf([{ op: 'cidr', text }]));
  return (list) => queries.some((query) => list.addresses.some(query));
}

const PATTERNS = new Map<string, Pattern['op']>([
  ['prefix', 'prefix'],
  ['suffix', 'suffix'],
  ['wildcard', 'wildcard'],
  ['equals-ignore-case', 'equalsIgnoreCase'],
]);

function queriesOf(operator: string, texts: readonly unknown[]): Query[] {
  const op = PATTERNS.get(operator);
  return op ? texts.map((text) => queryOf([{ op, text: String(text) }])) : [];
}
