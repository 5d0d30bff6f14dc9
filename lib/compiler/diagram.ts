// Sets of messages as reduced decision diagrams. Each level asks which cell a header's value is in; an edge covers a
// run of neighbouring cells. Equal sets are the same object, so `===` compares sets.

import { lowerBound } from '../util/collections';
import type { Budget } from './budget';
import { PairCache } from './pair-cache';
import { Edges, hashOf, UniqueTable } from './unique-table';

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

const [AND, OR, MINUS] = [0, 1, 2] as const;
type Operation = typeof AND | typeof OR | typeof MINUS;
/** Fewer nodes than this are not worth the cached results that go with them. */
const MIN_SWEPT = 2000;
/** Most nodes of a large diagram ask a yes or no, and share this. */
const TWO_CELLS = [0, 1];
const ONE_EDGE = [0];

export class Diagrams {
  /** For each level, the share of traffic below each cell. */
  private readonly shares: Float64Array[] = [];
  /** One for each level is enough, as making a node only ever waits for nodes of later levels. */
  private readonly edges: Edges<MessageSet>[] = [];
  private readonly unique = new UniqueTable<MessageSet>();
  /** By operation. */
  private readonly results = [
    new PairCache<MessageSet>(),
    new PairCache<MessageSet>(),
    new PairCache<MessageSet>(),
  ] as const;
  private nextId = 2;

  constructor(readonly budget: Budget) {}

  addLevel(cellWeights: readonly number[]): number {
    const below = new Float64Array(cellWeights.length + 1);
    let total = 0;
    cellWeights.forEach((weight, cell) => {
      total += weight;
      below[cell + 1] = total;
    });
    this.edges.push(new Edges());
    return this.shares.push(below.map((weight) => weight / total)) - 1;
  }

  cellCount(level: number): number {
    return (this.shares[level] as Float64Array).length - 1;
  }

  /** Runs come in order and do not overlap. The cells between them are left out of the set. */
  fromRuns(level: number, runs: readonly Run[]): MessageSet {
    const edges = this.edgesFor(level);
    let end = 0;
    for (const { 0: from, 1: to, 2: child } of runs) {
      if (from === to) continue;
      if (from > end) edges.add(end, NONE);
      edges.add(from, child);
      end = to;
    }
    if (end < this.cellCount(level)) edges.add(end, NONE);
    return this.node(level, edges);
  }

  /** The set with the same edges, each leading to what its child becomes. */
  mapChildren({ level, starts, children }: MessageSet, change: (child: MessageSet) => MessageSet): MessageSet {
    this.budget.spend(children.length);
    const edges = this.edgesFor(level);
    for (let at = 0; at < children.length; at++) edges.add(starts[at] as number, change(children[at] as MessageSet));
    return this.node(level, edges);
  }

  /** The runs of a level that are in the set, at least in part. */
  runs(set: MessageSet, level: number): Run[] {
    const { starts, children } = edgesAt(set, level);
    this.budget.spend(children.length);
    const runs: Run[] = [];
    for (let at = 0; at < children.length; at++) {
      const child = children[at] as MessageSet;
      if (child !== NONE) runs.push([starts[at] as number, this.endOf(starts, at, level), child]);
    }
    return runs;
  }

  /** The same, one at a time and without spending the budget. */
  *lazyRuns(set: MessageSet, level: number): Generator<Run> {
    const { starts, children } = edgesAt(set, level);
    for (const [at, child] of children.entries()) {
      if (child !== NONE) yield [starts[at] as number, this.endOf(starts, at, level), child];
    }
  }

  and(a: MessageSet, b: MessageSet): MessageSet {
    return this.apply(AND, a, b);
  }

  or(a: MessageSet, b: MessageSet): MessageSet {
    return this.apply(OR, a, b);
  }

  minus(a: MessageSet, b: MessageSet): MessageSet {
    return this.apply(MINUS, a, b);
  }

  covers(outer: MessageSet, inner: MessageSet): boolean {
    return this.isEmpty(MINUS, inner, outer);
  }

  intersects(a: MessageSet, b: MessageSet): boolean {
    return !this.isEmpty(AND, a, b);
  }

  /** Frees the sets that the work makes on its way to those in `kept`. It must store no other anywhere. */
  sweeping<T>(work: () => T, kept: (result: T) => readonly MessageSet[]): T {
    const { result, made } = this.unique.recording(work);
    if (made.length >= MIN_SWEPT) {
      this.unique.sweep(made, kept(result));
      for (const results of this.results) results.clear();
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
    let result = ALL;
    for (let at = sets.length - 1; at >= 0; at--) result = this.and(sets[at] as MessageSet, result);
    return result;
  }

  private apply(operation: Operation, a: MessageSet, b: MessageSet): MessageSet {
    return terminalCase(operation, a, b) ?? this.merge(operation, a, b);
  }

  private merge(operation: Operation, a: MessageSet, b: MessageSet): MessageSet {
    const results = this.results[operation];
    const known = results.get(a.id, b.id);
    this.budget.spend(known ? 1 : 4 + a.children.length + b.children.length);
    if (known) return known;

    const level = Math.min(a.level, b.level);
    const edges = this.edgesFor(level);
    const startsA = a.level === level ? a.starts : ONE_EDGE;
    const startsB = b.level === level ? b.starts : ONE_EDGE;
    for (let i = 0, j = 0, start = 0; start < LAST_LEVEL; ) {
      const childA = a.level === level ? (a.children[i] as MessageSet) : a;
      const childB = b.level === level ? (b.children[j] as MessageSet) : b;
      edges.add(start, this.apply(operation, childA, childB));
      const nextA = i + 1 < startsA.length ? (startsA[i + 1] as number) : LAST_LEVEL;
      const nextB = j + 1 < startsB.length ? (startsB[j + 1] as number) : LAST_LEVEL;
      start = Math.min(nextA, nextB);
      if (nextA === start) i++;
      if (nextB === start) j++;
    }
    const result = this.node(level, edges);
    results.set(a.id, b.id, result);
    return result;
  }

  /** Makes no node, and stops at the first message. */
  private isEmpty(operation: Operation, a: MessageSet, b: MessageSet): boolean {
    const known = terminalCase(operation, a, b) ?? this.results[operation].get(a.id, b.id);
    if (known) return known === NONE;
    this.budget.spend(1);
    const level = Math.min(a.level, b.level);
    const own = edgesAt(a, level);
    const { starts, children } = edgesAt(b, level);
    for (let edge = 0; edge < own.children.length; edge++) {
      const child = own.children[edge] as MessageSet;
      if (child === NONE) continue;
      const to = this.endOf(own.starts, edge, level);
      let at = lowerBound(starts, (own.starts[edge] as number) + 1) - 1;
      for (; at < starts.length && (starts[at] as number) < to; at++) {
        this.budget.spend(2);
        if (!this.isEmpty(operation, child, children[at] as MessageSet)) return false;
      }
    }
    this.results[operation].set(a.id, b.id, NONE);
    return true;
  }

  private edgesFor(level: number): Edges<MessageSet> {
    return (this.edges[level] as Edges<MessageSet>).reset();
  }

  private endOf(starts: readonly number[], edge: number, level: number): number {
    return edge + 1 < starts.length ? (starts[edge + 1] as number) : this.cellCount(level);
  }

  private node(level: number, edges: Edges<MessageSet>): MessageSet {
    const { count } = edges;
    if (count === 1) return edges.children[0] as MessageSet;
    const hash = hashOf(level, edges, count);
    return this.unique.find(hash, level, edges) ?? this.newNode(hash, level, edges);
  }

  private newNode(hash: number, level: number, edges: Edges<MessageSet>): MessageSet {
    const starts = edges.count === 2 && edges.starts[1] === 1 ? TWO_CELLS : edges.starts.slice(0, edges.count);
    const children = edges.children.slice(0, edges.count);
    const shares = this.shares[level] as Float64Array;
    let weight = 0;
    for (let at = 0; at < children.length; at++) {
      const share = (shares[this.endOf(starts, at, level)] as number) - (shares[starts[at] as number] as number);
      weight += share * (children[at] as MessageSet).weight;
    }
    // New nodes are what costs memory.
    this.budget.spend(8 + children.length);
    const set = { id: this.nextId++, level, starts, children, weight };
    this.unique.add(hash, set);
    return set;
  }
}

/** What is left of a set once the cell at one level is known. Levels above it must be decided already. */
export function follow(set: MessageSet, level: number, cell: number): MessageSet {
  return set.level === level ? (set.children[lowerBound(set.starts, cell + 1) - 1] as MessageSet) : set;
}

/** A set that does not ask about a level has one edge there. */
function edgesAt(set: MessageSet, level: number): Pick<MessageSet, 'starts' | 'children'> {
  return set.level === level ? set : { starts: ONE_EDGE, children: [set] };
}

function terminalCase(operation: Operation, a: MessageSet, b: MessageSet): MessageSet | undefined {
  if (operation === MINUS) return a === b || a === NONE || b === ALL ? NONE : b === NONE ? a : undefined;
  const absorbing = operation === AND ? NONE : ALL;
  if (a === absorbing || b === absorbing) return absorbing;
  if (a === b || b.level === LAST_LEVEL) return a;
  return a.level === LAST_LEVEL ? b : undefined;
}
