// The values of one key of a message, where they are many or long. They are indexed once for all the policies that
// test the key. Invariant: `largeOperationTest` holds exactly where the operator's own test holds for some value.

import { hasDottedQuad } from '../routes/address';
import type { Scalar } from '../routes/attributes';
import { LargeValue } from '../routes/large/large-value';
import { type Query, queryOf } from '../routes/large/query';
import { foldCase } from '../routes/strings';
import { lowerBound } from '../util/collections';
import { isObject } from '../util/json';
import { cidrRanges, excludedBy, isNegatable, type Negatable, type Operation, textOf } from './operators';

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
export function largeOperationTest([operator, operand]: Operation, holds: (value: Scalar) => boolean): LargeListTest {
  // These are decided by the first value, or by the first that they do not list.
  const scan: LargeListTest = ({ distinct }) => {
    for (const value of distinct) if (holds(value)) return true;
    return false;
  };
  const { text, anyCase } = textOf(operand);
  const [view, wanted] = anyCase ? (['folded', foldCase(text)] as const) : (['strings', text] as const);
  switch (operator) {
    case 'exists':
      return operand === true ? scan : () => false;
    case 'anything-but':
      return isObject(operand) ? exclusionTest(operand) : scan;
    case 'numeric': {
      const bounds = [operand].flat().map(Number);
      return (list) => bounds.some((bound) => list.numbersAround(bound).some(holds));
    }
    case 'cidr': {
      const queries = cidrRanges(operand).map((range) => queryOf([{ op: 'cidr', text: range }]));
      return (list) => queries.some((query) => list.addresses.some(query));
    }
    case 'exactly':
      return (list) => list[view].has(wanted);
    case 'equals-ignore-case':
    case 'prefix':
    case 'suffix':
    case 'wildcard': {
      const query = queryFor(operator, wanted);
      return (list) => list[view].some(query);
    }
    case undefined:
      return () => false;
  }
}

function exclusionTest(operand: Readonly<Record<string, unknown>>): LargeListTest {
  const key = JSON.stringify(operand);
  const queries = excludedBy(operand).flatMap(([operator, text]) =>
    isNegatable(operator) ? queryFor(operator, String(text)) : [],
  );
  return (list) => !list.onlyStrings || list.remember(key, () => !list.strings.every(queries));
}

function queryFor(operator: Negatable, text: string): Query {
  return queryOf([{ op: operator === 'equals-ignore-case' ? 'equalsIgnoreCase' : operator, text }]);
}
