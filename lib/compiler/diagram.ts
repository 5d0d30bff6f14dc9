// Sets of messages as reduced decision diagrams. Each level asks which cell a header's value is in; an edge covers a
// run of neighbouring cells. Equal sets are the same object, so `===` compares sets.

import { lowerBound } from '../util/collections';
import type { Budget } from './budget';
import { UniqueTable } from './unique-table';

export interface MessageSet {
  readonly id: number;
  readonly level: number;
  /** Edge `i` covers the cells from `starts[i]` up to the next start. The first start is 0. */
  readonly starts: readonly number[];
  readonly children: readonly MessageSet[];
  /** A guess at the share of traffic in the set. It steers choices, and never decides what is correct. */
  readonly weight: number;
}

const LAST_LEVEL = 2 ** 30;
export const NONE: MessageSet = { id: 0, level: LAST_LEVEL, starts: [], children: [], weight: 0 };
export const ALL: MessageSet = { id: 1, level: LAST_LEVEL, starts: [], children: [], weight: 1 };

/** Cells `from` up to but not including `to` lead to `child`. */
export type Run = readonly [from: number, to: number, child: MessageSet];

type Operation = 'and' | 'or' | 'minus';
const MAX_CACHED = 1 << 17;
/** Fewer nodes than this are not worth the cached results that go with them. */
const MIN_SWEPT = 2000;
/** Most nodes of a large diagram ask a yes or no, and share this. */
const TWO_CELLS = [0, 1];

export class Diagrams {
  /** For each level, the share of traffic below each cell. */
  private readonly shares: Float64Array[] = [];
  private readonly unique = new UniqueTable<MessageSet>();
  private readonly results: Record<Operation, Map<number, MessageSet>> = {
    and: new Map(),
    or: new Map(),
    minus: new Map(),
  };
  private nextId = 2;

  constructor(readonly budget: Budget) {}

  addLevel(cellWeights: readonly number[]): number {
    const below = new Float64Array(cellWeights.length + 1);
    let total = 0;
    cellWeights.forEach((weight, cell) => {
      total += weight;
      below[cell + 1] = total;
    });
    return this.shares.push(below.map((weight) => weight / total)) - 1;
  }

  cellCount(level: number): number {
    return (this.shares[level] as Float64Array).length - 1;
  }

  /** Runs come in order and do not overlap. The cells between them are left out of the set. */
  fromRuns(level: number, runs: Iterable<Run>): MessageSet {
    const edges = new Edges();
    let end = 0;
    for (const [from, to, child] of runs) {
      if (from === to) continue;
      if (from > end) edges.add(end, NONE);
      edges.add(from, child);
      end = to;
    }
    if (end < this.cellCount(level)) edges.add(end, NONE);
    return this.node(level, edges);
  }

  /** The runs of a level that are in the set, at least in part. */
  runs(set: MessageSet, level: number): Run[] {
    this.budget.spend(set.level === level ? set.children.length : 1);
    return [...this.lazyRuns(set, level)];
  }

  /** The same, one at a time and without spending the budget. */
  *lazyRuns(set: MessageSet, level: number): Generator<Run> {
    const { starts, children } = set.level === level ? set : { starts: [0], children: [set] };
    for (const [at, child] of children.entries()) {
      if (child !== NONE) yield [starts[at] as number, starts[at + 1] ?? this.cellCount(level), child];
    }
  }

  and(a: MessageSet, b: MessageSet): MessageSet {
    return this.apply('and', a, b);
  }

  or(a: MessageSet, b: MessageSet): MessageSet {
    return this.apply('or', a, b);
  }

  minus(a: MessageSet, b: MessageSet): MessageSet {
    return this.apply('minus', a, b);
  }

  covers(outer: MessageSet, inner: MessageSet): boolean {
    return this.isEmpty('minus', inner, outer, new Set());
  }

  intersects(a: MessageSet, b: MessageSet): boolean {
    return !this.isEmpty('and', a, b, new Set());
  }

  /** Frees the sets that the work makes on its way to those in `kept`. It must store no other anywhere. */
  sweeping<T>(work: () => T, kept: (result: T) => readonly MessageSet[]): T {
    const { result, made } = this.unique.recording(work);
    if (made.length >= MIN_SWEPT) {
      this.unique.sweep(made, kept(result));
      for (const results of Object.values(this.results)) results.clear();
    }
    return result;
  }

  /** Joins in pairs: adding sets one by one would copy the growing result each time. */
  union(sets: readonly MessageSet[], from = 0, to = sets.length): MessageSet {
    if (to - from < 2) return sets[from] ?? NONE;
    const middle = (from + to) >>> 1;
    return this.or(this.union(sets, from, middle), this.union(sets, middle, to));
  }

  intersection(sets: readonly MessageSet[]): MessageSet {
    return sets.reduceRight((result, set) => this.and(set, result), ALL);
  }

  private apply(operation: Operation, a: MessageSet, b: MessageSet): MessageSet {
    const plain = terminalCase(operation, a, b);
    if (plain) return plain;
    const results = this.results[operation];
    const key = a.id * 2 ** 26 + b.id;
    const known = results.get(key);
    this.budget.spend(known ? 1 : 4 + a.children.length + b.children.length);
    if (known) return known;

    const level = Math.min(a.level, b.level);
    const edges = new Edges();
    const [inA, inB] = [a.level === level, b.level === level];
    for (let i = 0, j = 0, start = 0; start < LAST_LEVEL; ) {
      edges.add(
        start,
        this.apply(operation, inA ? (a.children[i] as MessageSet) : a, inB ? (b.children[j] as MessageSet) : b),
      );
      const nextA = inA && i + 1 < a.starts.length ? (a.starts[i + 1] as number) : LAST_LEVEL;
      const nextB = inB && j + 1 < b.starts.length ? (b.starts[j + 1] as number) : LAST_LEVEL;
      start = Math.min(nextA, nextB);
      if (nextA === start) i++;
      if (nextB === start) j++;
    }
    const result = this.node(level, edges);
    if (results.size >= MAX_CACHED) results.clear();
    results.set(key, result);
    return result;
  }

  /** Makes no node, and stops at the first message. A pair that is `seen` again was empty. */
  private isEmpty(operation: Operation, a: MessageSet, b: MessageSet, seen: Set<number>): boolean {
    const key = a.id * 2 ** 26 + b.id;
    const known = terminalCase(operation, a, b) ?? this.results[operation].get(key);
    if (known) return known === NONE;
    this.budget.spend(1);
    if (seen.has(key)) return true;
    seen.add(key);
    const level = Math.min(a.level, b.level);
    for (const [from, to, child] of this.lazyRuns(a, level)) {
      const { starts, children } = b.level === level ? b : { starts: [0], children: [b] };
      for (let at = lowerBound(starts, from + 1) - 1; (starts[at] ?? to) < to; at++) {
        this.budget.spend(2);
        if (!this.isEmpty(operation, child, children[at] as MessageSet, seen)) return false;
      }
    }
    if (this.results[operation].size < MAX_CACHED) this.results[operation].set(key, NONE);
    return true;
  }

  private node(level: number, { starts, children }: Edges): MessageSet {
    if (children.length === 1) return children[0] as MessageSet;
    const existing = this.unique.find(level, starts, children);
    if (existing) return existing;
    const shares = this.shares[level] as Float64Array;
    let weight = 0;
    for (let at = 0; at < children.length; at++) {
      const [child, start] = [children[at] as MessageSet, starts[at] as number];
      const end = at + 1 < starts.length ? (starts[at + 1] as number) : shares.length - 1;
      weight += ((shares[end] as number) - (shares[start] as number)) * child.weight;
    }
    // New nodes are what costs memory. Copying drops the arrays' spare capacity.
    this.budget.spend(8 + children.length);
    const own = starts.length === 2 && starts[1] === 1 ? TWO_CELLS : starts.slice();
    const set = { id: this.nextId++, level, starts: own, children: children.slice(), weight };
    this.unique.add(set);
    return set;
  }
}

/** What is left of a set once the cell at one level is known. Levels above it must be decided already. */
export function follow(set: MessageSet, level: number, cell: number): MessageSet {
  return set.level === level ? (set.children[lowerBound(set.starts, cell + 1) - 1] as MessageSet) : set;
}

function terminalCase(operation: Operation, a: MessageSet, b: MessageSet): MessageSet | undefined {
  if (operation === 'minus') return a === b || a === NONE || b === ALL ? NONE : b === NONE ? a : undefined;
  const absorbing = operation === 'and' ? NONE : ALL;
  if (a === absorbing || b === absorbing) return absorbing;
  if (a === b || b.level === LAST_LEVEL) return a;
  return a.level === LAST_LEVEL ? b : undefined;
}

class Edges {
  readonly starts: number[] = [];
  readonly children: MessageSet[] = [];

  add(start: number, child: MessageSet): void {
    if (this.children.length > 0 && this.children[this.children.length - 1] === child) return;
    this.starts.push(start);
    this.children.push(child);
  }
}
