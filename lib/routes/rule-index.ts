// Finds the rules that hold for a message without reading the others. Clauses are filed in a tree, one header a
// level, under keys that their conditions imply; a leaf checks what the keys did not prove. Only conditions that
// imply no key (`not`, `exists`, an unanchored regex) leave a list to scan. A search that would read a large value
// again and again gives up, and `large/` takes over.

import { append } from '../util/collections';
import { parseAddress } from './address';
import { type FieldTest, fieldTest } from './condition';
import { type IndexKey, indexKeys, keysProve } from './index-keys';
import { MAX_SMALL_SIZE, sizeOf } from './large/large-value';
import { workOf } from './large/query';
import { affixLookup, intervalLookup, LiteralMap, type Lookup } from './lookups';
import { foldCase } from './strings';
import type { Condition, Field, FieldValue, Table, Value } from './table';

/** A message's values, in the order of the table's headers. */
export type Values = readonly (FieldValue | undefined)[];

interface Check {
  readonly header: number;
  readonly test: FieldTest;
  readonly list: boolean;
  readonly keys: readonly IndexKey[] | undefined;
  /** What is still to check once a key is found, unless that proves the condition. */
  readonly residue: Check | undefined;
}

interface Entry {
  readonly rule: number;
  /** No later rule matters once this one holds. */
  readonly final: boolean;
  readonly checks: readonly Check[];
  /** How many places in the tree this clause takes so far. */
  readonly copies: number;
}

interface Filed {
  readonly key: IndexKey;
  readonly entry: Entry;
}

/** A leaf whose first rule holds and ends the matching is just that rule's position. */
type Node = Branch | Fork | number;

/** A node that has nothing but literals, so a message goes one way at most. */
class Fork extends LiteralMap<Node> {
  constructor(
    readonly header: number,
    nodes: ReadonlyMap<Value, Node>,
  ) {
    super(nodes);
  }
}

interface Branch {
  /** The earliest rule in or below this node. */
  readonly first: number;
  readonly header: number;
  /** Literals are the commonest keys, and are looked up with no call in between. */
  readonly literals: Fork | undefined;
  readonly lookups: readonly Lookup<Value, Node>[];
  readonly rest: Node | undefined;
  readonly entries: readonly Entry[];
}

const LEAF_SIZE = 2;
const MAX_COPIES = 32;
/** A search may read large values this often, and this much more for each clause: `large/` would take as long. */
const FREE_READS = 64;
const SIZE_PER_CLAUSE = 256;
const NO_LOOKUPS: Branch['lookups'] = [];
const NO_ENTRIES: Branch['entries'] = [];
const NO_CHECKS: Entry['checks'] = [];

export class RuleIndex {
  private readonly root: Node;
  private values: Values = [];
  private final = 0;
  private passing: number[] | undefined;
  private readonly clauses: number;
  /** The headers that some check takes longer for, the longer they are. */
  private readonly readWhole: readonly number[];
  /** The size of each large value, if the message has any, and how much of them the search may still read. */
  private sizes: number[] | undefined;
  private allowance = 0;

  constructor(private readonly table: Table) {
    const positions = new Map(table.headers.map(({ name }, position) => [name, position]));
    // Shared between the rules that have the same condition, so that more of a large table stays in the CPU's cache.
    const checks = new Map<string, Check>();
    const readWhole = new Set<number>();
    const shared = ([name, condition]: [string, Condition]): Check => {
      const header = positions.get(name) ?? -1;
      const key = JSON.stringify([header, condition]);
      const check = checks.get(key) ?? checkOf(header, table.headers[header] as Field, condition);
      checks.set(key, check);
      if (check.list || workOf(condition).some((work) => work !== 'part')) readWhole.add(header);
      return check;
    };
    const entries = table.rules.flatMap(({ clauses, continues, test }, rule) =>
      clauses.map((clause) => ({ rule, final: !continues && !test, copies: 1, checks: [...clause].map(shared) })),
    );
    this.root = build(entries);
    this.clauses = entries.length;
    this.readWhole = [...readWhole];
  }

  /**
   * In order, the rules whose `when` holds, up to the first that ends the matching for certain. Where that is the only
   * one, as it mostly is, it comes without an array. It is `undefined` if the search gave up.
   */
  find(values: Values): number | number[] | undefined {
    let node: Node | undefined = this.root;
    while (node instanceof Fork) node = node.get(values[node.header]);
    if (node === undefined) return [];
    return typeof node === 'number' ? node : this.search(node, values);
  }

  private search(start: Node, values: Values): number | number[] | undefined {
    const none = this.table.rules.length;
    this.values = values;
    this.final = none;
    this.passing = undefined;
    if (this.readWhole.length > 0) this.measure(values);
    this.visit(start);
    if (this.allowance < 0) return undefined;
    const { final } = this;
    const passing = this.passing as number[] | undefined;
    if (!passing) return final < none ? final : [];
    const earlier = [...new Set(passing.filter((rule) => rule < final))].sort((a, b) => a - b);
    return final < none ? [...earlier, final] : earlier;
  }

  private measure(values: Values): void {
    this.sizes = undefined;
    this.allowance = SIZE_PER_CLAUSE * this.clauses;
    for (const header of this.readWhole) {
      const size = sizeOf(values[header]);
      if (size <= MAX_SMALL_SIZE) continue;
      this.sizes ??= values.map(() => 0);
      this.sizes[header] = size;
      this.allowance += FREE_READS * size;
    }
  }

  private canAfford({ header, lookups, entries }: Branch, sizes: readonly number[]): boolean {
    if (this.allowance < 0) return false;
    this.allowance -= lookups.length * (sizes[header] as number);
    for (const { checks } of entries) for (const check of checks) this.allowance -= sizes[check.header] as number;
    return this.allowance >= 0;
  }

  private readonly visit = (start: Node): void => {
    const { values } = this;
    for (let node: Node | undefined = start; node !== undefined; ) {
      if (typeof node === 'number') {
        if (node < this.final) this.final = node;
        return;
      }
      if (node instanceof Fork) {
        node = node.get(values[node.header]);
        continue;
      }
      if (node.first >= this.final || (this.sizes !== undefined && !this.canAfford(node, this.sizes))) return;
      const { entries, lookups, rest }: Branch = node;
      for (let at = 0; at < entries.length; at++) {
        const entry = entries[at] as Entry;
        if (entry.rule >= this.final) break;
        if (!holds(entry, values)) continue;
        if (entry.final) this.final = entry.rule;
        else if (this.passing) this.passing.push(entry.rule);
        else this.passing = [entry.rule];
      }
      // A list goes only to lookups that take one.
      const value = values[node.header] as Value | undefined;
      const next: Node | undefined = value === undefined ? undefined : node.literals?.get(value);
      if (value !== undefined) for (let at = 0; at < lookups.length; at++) lookups[at]?.(value, this.visit);
      if (next !== undefined && rest !== undefined) this.visit(next);
      node = rest ?? next;
    }
  };
}

function checkOf(header: number, field: Field, condition: Condition): Check {
  const test = fieldTest(field, condition);
  const check = { header, list: field.list, test, keys: undefined, residue: undefined };
  return { ...check, keys: indexKeys(condition), residue: keysProve(condition) ? undefined : check };
}

function holds({ checks }: Entry, values: Values): boolean {
  for (let at = 0; at < checks.length; at++) {
    const { test, header } = checks[at] as Check;
    if (!test(values[header])) return false;
  }
  return true;
}

function build(entries: readonly Entry[]): Node {
  const first = entries[0]?.rule ?? 0;
  const header = entries.length > LEAF_SIZE ? mostSelective(entries) : undefined;
  if (header === undefined) {
    if (entries[0]?.final && entries[0].checks.length === 0) return first;
    return { first, header: 0, literals: undefined, lookups: NO_LOOKUPS, rest: undefined, entries: entries.slice() };
  }

  const rest: Entry[] = [];
  const filed = new Map<IndexKey['kind'], Filed[]>();
  for (const entry of entries) {
    const check = entry.checks.find((each) => each.header === header);
    const keys = check && usableKeys(entry, check);
    if (!keys) rest.push(entry);
    for (const key of keys ?? []) append(filed, key.kind, { key, entry: below(entry, header) });
  }
  const others = rest.length > 0 ? build(rest) : undefined;
  if (entries.some(({ checks }) => checks.some((check) => check.header === header && check.list))) {
    const lookups = [listLookup([...filed].map(([kind, items]) => lookupOf(kind, items)))];
    return { first, header, literals: undefined, lookups, rest: others, entries: NO_ENTRIES };
  }
  const byLiteral = filed.get('value');
  filed.delete('value');
  const lookups = filed.size > 0 ? [...filed].map(([kind, items]) => lookupOf(kind, items)) : NO_LOOKUPS;
  const literals = byLiteral && new Fork(header, nodesByKey(byLiteral));
  if (literals && lookups.length === 0 && others === undefined) return literals;
  return { first, header, literals, lookups, rest: others, entries: NO_ENTRIES };
}

/** The entry as it is filed one level down: its check on this header is spent as a key. */
function below(entry: Entry, header: number): Entry {
  let { copies } = entry;
  const checks = entry.checks.flatMap((check) => {
    if (check.header !== header) return check;
    copies *= check.keys?.length ?? 1;
    return check.residue ?? [];
  });
  // Copying drops the array's spare capacity.
  return { ...entry, checks: checks.length > 0 ? checks.slice() : NO_CHECKS, copies };
}

/** Lists on several headers would multiply, so a clause that is already in many places is not split again. */
function usableKeys(entry: Entry, { keys }: Check): readonly IndexKey[] | undefined {
  return keys && (entry.copies === 1 || entry.copies * keys.length <= MAX_COPIES) ? keys : undefined;
}

function mostSelective(entries: readonly Entry[]): number | undefined {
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

/** Visits each node once, however many elements lead to it. */
function listLookup(lookups: readonly Lookup<Value, Node>[]): Lookup<Value, Node> {
  return (list, visit) => {
    const found = new Set<Node>();
    for (const element of list as unknown as string[])
      for (const lookup of lookups) lookup(element, (node) => found.add(node));
    for (const node of found) visit(node);
  };
}

function lookupOf(kind: IndexKey['kind'], items: readonly Filed[]): Lookup<Value, Node> {
  if (kind === 'range' || kind === 'address') {
    // A segment tree files an interval in many places, so little room is left for copies below it.
    const intervals = items.flatMap(({ key, entry }) =>
      'from' in key ? { ...key, entry: { ...entry, copies: entry.copies * 8 } } : [],
    );
    const lookup = intervalLookup(intervals, build);
    if (kind === 'range') return lookup as Lookup<Value, Node>;
    return (value, visit) => {
      const address = parseAddress(value as string);
      if (address !== undefined) lookup(Number(address), visit);
    };
  }
  const nodes = nodesByKey(items) as Map<string, Node>;
  if (kind === 'prefix' || kind === 'suffix') return affixLookup(nodes, kind === 'suffix') as Lookup<Value, Node>;
  return (value, visit) => {
    const node = nodes.get(kind === 'folded' ? foldCase(value as string) : (value as string));
    if (node !== undefined) visit(node);
  };
}

function nodesByKey(items: readonly Filed[]): Map<Value, Node> {
  const groups = new Map<Value, Entry[]>();
  for (const { key, entry } of items) append(groups, key.id, entry);
  return new Map([...groups].map(([id, group]) => [id, build(group)]));
}
