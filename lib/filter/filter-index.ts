// Finds the filters that may match a message, without trying them all. A filter is listed under the literals of one
// key in each of its branches. One that has a branch without such a key is a candidate for every message.

import { pathFinder } from '../routes/body';
import type { Reading } from '../routes/read-message';
import { append } from '../util/collections';
import { isObject } from '../util/json';
import { bodyBranches, type Leaf } from './leaves';
import type { FilterPolicy, FilterScope } from './match';

interface Key<T> {
  valuesOf(message: Reading): readonly unknown[];
  readonly byLiteral: Map<unknown, T[]>;
}

export class FilterIndex<T> {
  private readonly keys: Key<T>[] = [];
  private readonly unindexed: T[] = [];

  /** The policies are valid, and all in this scope. */
  constructor(scope: FilterScope, items: readonly (readonly [FilterPolicy, T])[]) {
    const byName = new Map<string, Key<T>>();
    for (const [policy, item] of items) {
      const leaves = bodyBranches(policy).map((branch) => branch.find(({ entries }) => !entries.some(isObject)));
      if (leaves.includes(undefined)) {
        this.unindexed.push(item);
        continue;
      }
      for (const { path, entries } of leaves as Leaf[]) {
        const name = path.join('.');
        const key = byName.get(name) ?? { valuesOf: valueFinder(scope, path), byLiteral: new Map() };
        byName.set(name, key);
        for (const literal of entries) append(key.byLiteral, literal, item);
      }
    }
    this.keys.push(...byName.values());
  }

  /** Whether `test` holds for a candidate. It may be asked of one twice. An empty index does not parse the body. */
  some(message: Reading, test: (item: T) => boolean): boolean {
    for (const { valuesOf, byLiteral } of this.keys) {
      const values = valuesOf(message);
      for (const value of values.length > 1 ? new Set(values) : values)
        if (byLiteral.get(value)?.some(test)) return true;
    }
    return this.unindexed.some(test);
  }

  candidates(message: Reading): T[] {
    const found = new Set<T>();
    this.some(message, (item) => !found.add(item));
    return [...found];
  }
}

function valueFinder(scope: FilterScope, path: readonly string[]): Key<unknown>['valuesOf'] {
  if (scope === 'MessageBody') {
    const find = pathFinder(path);
    return ({ body }) => (body.json ? find(body.json).values : []);
  }
  const name = path.join('.');
  return ({ attributes }) => {
    const value = attributes[name];
    return Array.isArray(value) ? value : [value];
  };
}
