// A condition as a table writes it: the reverse of routes/read-condition.ts.

import type { Condition } from '../routes/table';

/** Any of them may hold. */
export function writeAlternatives(condition: Condition): unknown[] {
  if ('text' in condition) return [{ [condition.op]: condition.text }];
  if ('bound' in condition) return [{ [condition.op]: condition.bound }];
  switch (condition.op) {
    case 'in':
      return [...condition.values];
    case 'exists':
      return [{ exists: condition.present }];
    case 'not':
      return [{ not: oneOrList(writeAlternatives(condition.of)) }];
    case 'any':
      return condition.of.flatMap(writeAlternatives);
    case 'all':
      // Its parts are the operators of one object.
      return [Object.assign({}, ...condition.of.flatMap(writeAlternatives))];
  }
}

export function oneOrList(items: readonly unknown[]): unknown {
  return items.length === 1 ? items[0] : items;
}
