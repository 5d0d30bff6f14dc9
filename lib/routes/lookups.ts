// Structures that find, for one value, the things filed under keys that it may satisfy.

import { append } from '../util/collections';

export type Visit<T> = (item: T) => void;
export type Lookup<V, T> = (value: V, visit: Visit<T>) => void;

interface AffixNode<T> {
  /** The position at which the keys below differ. */
  readonly at: number;
  readonly item: T | undefined;
  readonly next: Map<number, AffixNode<T>>;
}

/** A trie that reads only the characters at which keys differ, so it may also visit a key that the value lacks. */
export function affixLookup<T>(items: ReadonlyMap<string, T>, fromEnd: boolean): Lookup<string, T> {
  const code = (text: string, at: number): number => text.charCodeAt(fromEnd ? text.length - 1 - at : at);
  const build = (keys: readonly string[], from: number): AffixNode<T> => {
    const [first = ''] = keys;
    let at = from;
    while (at < first.length && keys.every((key) => code(key, at) === code(first, at))) at++;
    const groups = new Map<number, string[]>();
    let item: T | undefined;
    for (const key of keys) {
      if (key.length === at) item = items.get(key);
      else append(groups, code(key, at), key);
    }
    return { at, item, next: new Map([...groups].map(([unit, group]) => [unit, build(group, at + 1)])) };
  };
  const root = build([...items.keys()], 0);
  return (value, visit) => {
    let node: AffixNode<T> | undefined = root;
    while (node && node.at <= value.length) {
      if (node.item !== undefined) visit(node.item);
      node = node.at < value.length ? node.next.get(code(value, node.at)) : undefined;
    }
  };
}

interface Interval<E> {
  readonly from: number;
  readonly to: number;
  readonly entry: E;
}

/** A segment tree over closed intervals. Each is filed at a logarithmic number of nodes, which `pack` turns into items. */
export function intervalLookup<E, T>(intervals: readonly Interval<E>[], pack: (entries: E[]) => T): Lookup<number, T> {
  const bounds = [...new Set(intervals.flatMap(({ from, to }) => [from, to]))].sort((a, b) => (a < b ? -1 : 1));
  const leaves = 2 * bounds.length + 1;
  // Odd leaves are the bounds themselves, and even ones the gaps between them.
  const leafOf = (value: number): number => {
    // Not `lowerBound`, which sees lists of several kinds and so runs at half the speed.
    let at = 0;
    for (let end = bounds.length; at < end; ) {
      const middle = (at + end) >>> 1;
      if ((bounds[middle] as number) < value) at = middle + 1;
      else end = middle;
    }
    return leaves + 2 * at + (at < bounds.length && bounds[at] === value ? 1 : 0);
  };
  const filed = new Map<number, E[]>();
  for (const { from, to, entry } of intervals) {
    for (let left = leafOf(from), right = leafOf(to) + 1; left < right; left >>= 1, right >>= 1) {
      if (left & 1) append(filed, left++, entry);
      if (right & 1) append(filed, --right, entry);
    }
  }
  const items = Array.from({ length: 2 * leaves }, (_, node) => {
    const entries = filed.get(node);
    return entries && pack(entries);
  });
  return (value, visit) => {
    for (let node = leafOf(value); node > 0; node >>= 1) {
      const item = items[node];
      if (item !== undefined) visit(item);
    }
  };
}
