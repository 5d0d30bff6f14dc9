// Sets of messages as reduced decision diagrams. Each level asks which cell a header's value is in; an edge covers a
// run of neighbouring cells. Equal sets are the same object, so `===` compares sets.

import { lowerBound } from '../util/collections';
import type { Budget } from './budget';

export interface Region {
  readonly id: number;
  readonly level: number;
  /** Edge `i` covers the cells from `starts[i]` up to the next start. The first start is 0. */
  readonly starts: readonly number[];
  readonly kids: readonly Region[];
  /** A guess at the share of traffic in the set. It steers choices, and never decides what is correct. */
  readonly weight: number;
}

const LAST_LEVEL = 2 ** 30;
export const NONE: Region = { id: 0, level: LAST_LEVEL, starts: [], kids: [], weight: 0 };
export const ALL: Region = { id: 1, level: LAST_LEVEL, starts: [], kids: [], weight: 1 };

/** Cells `from` up to but not including `to` lead to `kid`. */
export type Run = readonly [from: number, to: number, kid: Region];

type Operation = 'and' | 'or' | 'minus';
const MAX_REMEMBERED = 1 << 17;

export class Diagrams {
  /** For each level, the share of traffic below each cell. */
  private readonly shares: Float64Array[] = [];
  private readonly unique = new Map<number, Region[]>();
  private readonly results = { and: new Map(), or: new Map(), minus: new Map() } as Record<
    Operation,
    Map<number, Region>
  >;
  private nextId = 2;

  constructor(readonly budget: Budget) {}

  get levels(): number {
    return this.shares.length;
  }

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
  fromRuns(level: number, runs: Iterable<Run>): Region {
    const edges = new Edges();
    let end = 0;
    for (const [from, to, kid] of runs) {
      if (from === to) continue;
      if (from > end) edges.add(end, NONE);
      edges.add(from, kid);
      end = to;
    }
    if (end < this.cellCount(level)) edges.add(end, NONE);
    return this.node(level, edges);
  }

  /** The runs of a level that are in the set, at least in part. */
  runs(region: Region, level: number): Run[] {
    const end = this.cellCount(level);
    const runs: Run[] =
      region.level === level
        ? region.kids.map((kid, at) => [region.starts[at] as number, region.starts[at + 1] ?? end, kid])
        : [[0, end, region]];
    this.budget.spend(runs.length);
    return runs.filter(([, , kid]) => kid !== NONE);
  }

  and(a: Region, b: Region): Region {
    return this.apply('and', a, b);
  }

  or(a: Region, b: Region): Region {
    return this.apply('or', a, b);
  }

  minus(a: Region, b: Region): Region {
    return this.apply('minus', a, b);
  }

  covers(outer: Region, inner: Region): boolean {
    return this.minus(inner, outer) === NONE;
  }

  intersects(a: Region, b: Region): boolean {
    return this.and(a, b) !== NONE;
  }

  /** Joins in pairs: adding sets one by one would copy the growing result each time. */
  union(regions: readonly Region[], from = 0, to = regions.length): Region {
    if (to - from < 2) return regions[from] ?? NONE;
    const middle = (from + to) >>> 1;
    return this.or(this.union(regions, from, middle), this.union(regions, middle, to));
  }

  intersection(regions: readonly Region[]): Region {
    return regions.reduceRight((result, region) => this.and(region, result), ALL);
  }

  private apply(operation: Operation, a: Region, b: Region): Region {
    const plain = withoutRecursion(operation, a, b);
    if (plain) return plain;
    const results = this.results[operation];
    const key = a.id * 2 ** 26 + b.id;
    const known = results.get(key);
    this.budget.spend(known ? 1 : 4 + a.kids.length + b.kids.length);
    if (known) return known;

    const level = Math.min(a.level, b.level);
    const edges = new Edges();
    const [inA, inB] = [a.level === level, b.level === level];
    for (let i = 0, j = 0, start = 0; start < LAST_LEVEL; ) {
      edges.add(start, this.apply(operation, inA ? (a.kids[i] as Region) : a, inB ? (b.kids[j] as Region) : b));
      const nextA = inA && i + 1 < a.starts.length ? (a.starts[i + 1] as number) : LAST_LEVEL;
      const nextB = inB && j + 1 < b.starts.length ? (b.starts[j + 1] as number) : LAST_LEVEL;
      start = Math.min(nextA, nextB);
      if (nextA === start) i++;
      if (nextB === start) j++;
    }
    const result = this.node(level, edges);
    if (results.size >= MAX_REMEMBERED) results.clear();
    results.set(key, result);
    return result;
  }

  private node(level: number, { starts, kids }: Edges): Region {
    if (kids.length === 1) return kids[0] as Region;
    const shares = this.shares[level] as Float64Array;
    let hash = level;
    let weight = 0;
    for (let at = 0; at < kids.length; at++) {
      const [kid, start] = [kids[at] as Region, starts[at] as number];
      const end = at + 1 < starts.length ? (starts[at + 1] as number) : shares.length - 1;
      hash = Math.imul(Math.imul(hash ^ (hash >>> 15), 0x9e3779b1) + start, 0x85ebca6b) + kid.id;
      weight += ((shares[end] as number) - (shares[start] as number)) * kid.weight;
    }
    hash &= 0x3fffffff;
    const bucket = this.unique.get(hash);
    const twin = bucket?.find(
      (other) =>
        other.level === level &&
        other.kids.length === kids.length &&
        kids.every((kid, at) => kid === other.kids[at] && starts[at] === other.starts[at]),
    );
    if (twin) return twin;
    // New nodes are what costs memory. The copies shed the room that growing arrays keep.
    this.budget.spend(8 + kids.length);
    const region = { id: this.nextId++, level, starts: starts.slice(), kids: kids.slice(), weight };
    if (bucket) bucket.push(region);
    else this.unique.set(hash, [region]);
    return region;
  }
}

/** What is left of a set once the cell at one level is known. Levels above it must be decided already. */
export function follow(region: Region, level: number, cell: number): Region {
  return region.level === level ? (region.kids[lowerBound(region.starts, cell + 1) - 1] as Region) : region;
}

function withoutRecursion(operation: Operation, a: Region, b: Region): Region | undefined {
  if (operation === 'minus') return a === b || a === NONE || b === ALL ? NONE : b === NONE ? a : undefined;
  const absorbing = operation === 'and' ? NONE : ALL;
  if (a === absorbing || b === absorbing) return absorbing;
  if (a === b || b.level === LAST_LEVEL) return a;
  return a.level === LAST_LEVEL ? b : undefined;
}

class Edges {
  readonly starts: number[] = [];
  readonly kids: Region[] = [];

  add(start: number, kid: Region): void {
    if (this.kids.length > 0 && this.kids[this.kids.length - 1] === kid) return;
    this.starts.push(start);
    this.kids.push(kid);
  }
}
