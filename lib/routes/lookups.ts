// Structures that find, for one value, the things filed under keys that it may satisfy.

import { append } from '../util/collections';
import type { Value } from './table';

export type Visit<T> = (item: T) => void;
export type Lookup<V, T> = (value: V, visit: Visit<T>) => void;

/** To read more characters one by one takes as long as V8 does to hash them all. */
const MAX_SAMPLED = 8;

/**
 * As a `Map`, but quicker for strings. One from a message has no hash yet, and V8 leaves compiled code to work it out.
 * So where the length and a few characters tell the keys apart, this hashes only those.
 */
export class LiteralMap<T> {
  private readonly positions: readonly number[] | undefined;
  /** An open-addressed table, at most half full, in which each key is followed by its item. */
  private readonly slots: readonly (string | T | undefined)[] = [];
  private readonly unsampled: ReadonlyMap<Value, T> | undefined;

  constructor(items: ReadonlyMap<Value, T>) {
    const keys = [...items.keys()];
    this.positions = keys.every((key) => typeof key === 'string') ? tellingPositions(keys, []) : undefined;
    if (!this.positions) {
      this.unsampled = items;
      return;
    }
    const slots = new Array(4 << (32 - Math.clz32(keys.length))).fill(undefined);
    const mask = slots.length - 2;
    for (const key of keys as string[]) {
      let slot = slotOf(sample(key, this.positions), mask);
      while (slots[slot] !== undefined) slot = (slot + 2) & mask;
      slots[slot] = key;
      slots[slot + 1] = items.get(key);
    }
    this.slots = slots;
  }

  get(value: unknown): T | undefined {
    const { positions, slots } = this;
    if (positions === undefined) return this.unsampled?.get(value as Value);
    if (typeof value !== 'string') return undefined;
    const mask = slots.length - 2;
    for (let slot = slotOf(sample(value, positions), mask); ; slot = (slot + 2) & mask) {
      const key = slots[slot];
      if (key === undefined) return undefined;
      if (key === value) return slots[slot + 1] as T;
    }
  }
}

function slotOf(hash: number, mask: number): number {
  return (Math.imul(hash, 0x9e3779b1) >>> Math.clz32(mask)) & mask;
}

function sample(text: string, positions: readonly number[]): number {
  let hash = text.length;
  for (let at = 0; at < positions.length; at++) {
    const position = positions[at] as number;
    hash = (Math.imul(hash, 131) + (position < text.length ? text.charCodeAt(position) : 0)) | 0;
  }
  return hash;
}

/** Where two keys have one sample, it starts again with one more position: the first at which they differ. */
function tellingPositions(keys: readonly string[], positions: readonly number[]): readonly number[] | undefined {
  const bySample = new Map<number, string>();
  for (const key of keys) {
    const other = bySample.get(sample(key, positions));
    if (other !== undefined) {
      let at = 0;
      while (key[at] === other[at]) at++;
      return positions.length < MAX_SAMPLED ? tellingPositions(keys, [...positions, at]) : undefined;
    }
    bySample.set(sample(key, positions), key);
  }
  return positions;
}

interface AffixNode<T> {
  /** The position at which the keys below differ. */
  readonly at: number;
  /** That of the key which ends here, and what this key adds to the last one on the way. */
  readonly item: T | undefined;
  readonly added: string;
  readonly next: Map<number, AffixNode<T>>;
}

/** A trie that finds its way by the characters at which keys differ, and compares the rest where a key ends. */
export function affixLookup<T>(items: ReadonlyMap<string, T>, fromEnd: boolean): Lookup<string, T> {
  const code = (text: string, at: number): number => text.charCodeAt(fromEnd ? text.length - 1 - at : at);
  const part = (text: string, from: number, to: number): string =>
    fromEnd ? text.slice(text.length - to, text.length - from) : text.slice(from, to);
  const build = (keys: readonly string[], from: number, compared: number): AffixNode<T> => {
    const [first = ''] = keys;
    let at = from;
    while (at < first.length && keys.every((key) => code(key, at) === code(first, at))) at++;
    const groups = new Map<number, string[]>();
    let item: T | undefined;
    for (const key of keys) {
      if (key.length === at) item = items.get(key);
      else append(groups, code(key, at), key);
    }
    const end = item === undefined ? compared : at;
    const next = new Map([...groups].map(([unit, group]) => [unit, build(group, at + 1, end)]));
    return { at, item, added: part(first, compared, end), next };
  };
  const root = build([...items.keys()], 0, 0);
  return (value, visit) => {
    let node: AffixNode<T> | undefined = root;
    while (node && node.at <= value.length) {
      const { at, item, added, next }: AffixNode<T> = node;
      if (item !== undefined) {
        if (!value.startsWith(added, fromEnd ? value.length - at : at - added.length)) return;
        visit(item);
      }
      node = at < value.length ? next.get(code(value, at)) : undefined;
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
