// Finds the rules that hold for a message without reading the others. Clauses are filed in a tree, one header a
// level, under keys that their conditions imply; a leaf checks the conditions themselves. Only conditions that
// imply no key (`not`, `exists`, an unanchored regex) leave a list to scan.

import { parseAddress } from './address';
import { conditionTest, type ValueTest } from './condition';
import { type IndexKey, indexKeys } from './index-keys';
import { affixLookup, append, intervalLookup, type Lookup } from './lookups';
import type { Table, Value } from './table';
import { foldCase } from './text';

/** A message's values, in the order of the table's headers. */
export type Values = readonly (Value | undefined)[];

interface Check {
  readonly header: number;
  readonly test: ValueTest;
  readonly keys: readonly IndexKey[] | undefined;
}

interface Entry {
  readonly rule: number;
  /** No later rule matters once this one holds. */
  readonly final: boolean;
  readonly checks: readonly Check[];
  /** How many places in the tree this clause takes so far. */
  readonly copies: number;
}

interface Node {
  /** The earliest rule in or below this node. */
  readonly first: number;
  readonly header: number;
  readonly lookups: readonly Lookup<Value, Node>[];
  readonly rest: Node | undefined;
  readonly entries: readonly Entry[];
}

const LEAF_SIZE = 2;
const MOST_COPIES = 32;

export class RuleIndex {
  private readonly root: Node;
  private values: Values = [];
  private final = 0;
  private passing: number[] | undefined;

  constructor(private readonly table: Table) {
    const positions = new Map(table.headers.map(({ name }, position) => [name, position]));
    const entries = table.rules.flatMap(({ clauses, continues, test }, rule) =>
      clauses.map((clause) => ({
        rule,
        final: !continues && !test,
        copies: 1,
        checks: [...clause].map(([name, condition]) => ({
          header: positions.get(name) ?? -1,
          test: conditionTest(condition),
          keys: indexKeys(condition),
        })),
      })),
    );
    this.root = build(entries);
  }

  /** In order, the rules whose `when` holds, up to the first that ends the matching for certain. */
  find(values: Values): number[] {
    this.values = values;
    this.final = this.table.rules.length;
    this.passing = undefined;
    this.visit(this.root);
    const { final } = this;
    const last = final < this.table.rules.length ? [final] : [];
    const passing = this.passing as number[] | undefined;
    if (!passing) return last;
    return [...new Set(passing.filter((rule) => rule < final))].sort((a, b) => a - b).concat(last);
  }

  private readonly visit = (node: Node): void => {
    if (node.first >= this.final) return;
    const { values } = this;
    for (const entry of node.entries) {
      if (entry.rule >= this.final) break;
      if (!holds(entry, values)) continue;
      if (entry.final) this.final = entry.rule;
      else if (this.passing) this.passing.push(entry.rule);
      else this.passing = [entry.rule];
    }
    if (node.lookups.length === 0) return;
    const value = values[node.header];
    if (value !== undefined) for (const lookup of node.lookups) lookup(value, this.visit);
    if (node.rest) this.visit(node.rest);
  };
}

function holds(entry: Entry, values: Values): boolean {
  for (const check of entry.checks) if (!check.test(values[check.header])) return false;
  return true;
}

function build(entries: readonly Entry[]): Node {
  const first = entries[0]?.rule ?? 0;
  const header = entries.length > LEAF_SIZE ? mostTelling(entries) : undefined;
  if (header === undefined) return { first, header: 0, lookups: [], rest: undefined, entries };

  const rest: Entry[] = [];
  const filed = new Map<IndexKey['kind'], { key: IndexKey; entry: Entry }[]>();
  for (const entry of entries) {
    const check = entry.checks.find((each) => each.header === header);
    const keys = check && usableKeys(entry, check);
    if (!keys) rest.push(entry);
    for (const key of keys ?? []) append(filed, key.kind, { key, entry: below(entry, header) });
  }
  const lookups = [...filed].map(([kind, items]) => lookupOf(kind, items));
  return { first, header, lookups, rest: rest.length > 0 ? build(rest) : undefined, entries: [] };
}

/** The entry as it is filed one level down: its check on this header is spent as a key. */
function below(entry: Entry, header: number): Entry {
  let { copies } = entry;
  const checks = entry.checks.flatMap((check) => {
    if (check.header !== header) return check;
    copies *= check.keys?.length ?? 1;
    return { ...check, keys: undefined };
  });
  return { ...entry, checks, copies };
}

/** Lists on several headers would multiply, so a clause that is already in many places is not split again. */
function usableKeys(entry: Entry, { keys }: Check): readonly IndexKey[] | undefined {
  return keys && (entry.copies === 1 || entry.copies * keys.length <= MOST_COPIES) ? keys : undefined;
}

function mostTelling(entries: readonly Entry[]): number | undefined {
  const distinct = new Map<number, Set<Value>>();
  for (const entry of entries) {
    for (const check of entry.checks) {
      const ids = distinct.get(check.header) ?? new Set();
      for (const key of usableKeys(entry, check) ?? []) ids.add(key.id);
      if (ids.size > 0) distinct.set(check.header, ids);
    }
  }
  return [...distinct].sort(([, a], [, b]) => b.size - a.size)[0]?.[0];
}

function lookupOf(kind: IndexKey['kind'], items: readonly { key: IndexKey; entry: Entry }[]): Lookup<Value, Node> {
  if (kind === 'range' || kind === 'address') {
    // A segment tree files an interval in many places, so little room is left for copies below it.
    const intervals = items.flatMap(({ key, entry }) =>
      'from' in key ? { from: key.from, to: key.to, entry: { ...entry, copies: entry.copies * 8 } } : [],
    );
    const lookup = intervalLookup(intervals, build);
    if (kind === 'range') return lookup as Lookup<Value, Node>;
    return (value, visit) => {
      const address = parseAddress(value as string);
      if (address !== undefined) lookup(Number(address), visit);
    };
  }
  const groups = new Map<Value, Entry[]>();
  for (const { key, entry } of items) append(groups, key.id, entry);
  const nodes = new Map([...groups].map(([id, group]) => [id, build(group)]));
  if (kind === 'prefix' || kind === 'suffix') {
    return affixLookup(nodes as Map<string, Node>, kind === 'suffix') as Lookup<Value, Node>;
  }
  return (value, visit) => {
    const node = nodes.get(kind === 'folded' ? foldCase(value as string) : value);
    if (node) visit(node);
  };
}
