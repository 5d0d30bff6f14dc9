// Tries many conditions on one message. A large value is indexed once, and each condition then asks the index.
// Some patterns must still read it, so their work is counted. The count depends only on the message and the conditions
// that are asked, so the router, the verifier and the commands give up at the same point.

import { type ElementCondition, type FieldTest, fieldTest, type ListCondition, listCondition } from '../condition';
import { type Condition, type FieldValue, TABLE_LIMITS } from '../table';
import { LargeValue, MAX_SMALL_SIZE, sizeOf } from './large-value';
import { queryOf } from './query';

type LargeTest = (value: LargeValue) => boolean;

export class TooManySteps extends Error {}

/** Each condition is compiled on first use, for each kind of value. */
const compiled = {
  single: new WeakMap<Condition, FieldTest>(),
  list: new WeakMap<Condition, FieldTest>(),
  large: new WeakMap<Condition, LargeTest>(),
};

export class Trial {
  private readonly indexed = new Map<FieldValue | undefined, LargeValue | null>();
  private steps = 0;

  isLarge(value: FieldValue | undefined): boolean {
    return this.indexOf(value) !== null;
  }

  /** @throws TooManySteps */
  holds(condition: Condition, value: FieldValue | undefined): boolean {
    const large = this.indexOf(value);
    if (large) return once(compiled.large, condition, () => largeTest(listCondition(condition)))(large);
    const list = Array.isArray(value);
    return once(list ? compiled.list : compiled.single, condition, () => fieldTest({ list }, condition))(value);
  }

  private indexOf(value: FieldValue | undefined): LargeValue | null {
    let large = this.indexed.get(value);
    if (large === undefined) {
      const strings = (): string[] => [value].flat().filter((element) => typeof element === 'string');
      large = sizeOf(value) > MAX_SMALL_SIZE ? new LargeValue(strings(), this.spend) : null;
      this.indexed.set(value, large);
    }
    return large;
  }

  private readonly spend = (steps: number): void => {
    this.steps += steps;
    if (this.steps > TABLE_LIMITS.matchSteps) throw new TooManySteps();
  };
}

function once<T>(tests: WeakMap<Condition, T>, condition: Condition, compile: () => T): T {
  if (!tests.has(condition)) tests.set(condition, compile());
  return tests.get(condition) as T;
}

function largeTest(condition: ListCondition): LargeTest {
  switch (condition.op) {
    case 'some':
      return elementTest(condition.element);
    case 'exists':
      return () => condition.present;
    case 'not': {
      const test = largeTest(condition.of);
      return (value) => !test(value);
    }
    case 'all':
    case 'any': {
      const tests = condition.of.map(largeTest);
      return condition.op === 'all'
        ? (value) => tests.every((test) => test(value))
        : (value) => tests.some((test) => test(value));
    }
  }
}

function elementTest(element: ElementCondition): LargeTest {
  if (element.op === 'in') return (value) => element.values.some((literal) => value.has(literal));
  if ('bound' in element) return () => false;
  const query = queryOf(element.op === 'all' ? element.of : [element]);
  return (value) => value.some(query);
}
