// Two plans side by side: what the parts of `diff` work from.

import { type Compilation, complementOf } from '../../compiler/compilation';
import { ALL, type MessageSet, NONE } from '../../compiler/diagram';
import { type Reach, reachOf } from '../../compiler/reach';
import type { Filter } from '../../filter/subscription';
import { tableMatcher, unmatched } from '../../routes/match';
import { messageReader } from '../../routes/read-message';
import { type Rule, typeName } from '../../routes/table';
import type { Match } from '../../routes/types';
import { contentOf } from '../../routes/write-message';
import { MixedSpace } from '../mixed-space';
import { locationOf, messageAt } from '../samples/locations';
import type { Sample } from '../samples/sample';
import { mixedRules, placeSets, signature } from './places';
import { changedSplits } from './splits';

export interface Side {
  readonly compiled: Compilation;
  /** For the mixed space. */
  readonly rules: readonly Rule[];
  readonly signatures: readonly string[];
  /** For a sample of the mixed space. */
  readonly match: (sample: Sample) => Match;
  /** The fallback's policy for `safetyNet: false`. */
  readonly fallback: Filter | undefined;
}

/** The messages that one table sends to a place and the other does not. */
export interface Shift {
  readonly place: string;
  readonly way: 'leaves' | 'reaches';
  readonly messages: MessageSet;
}

export interface Placement {
  readonly before: ReadonlyMap<string, MessageSet>;
  readonly after: ReadonlyMap<string, MessageSet>;
  readonly shifts: readonly Shift[];
  /** The routes that give other parts for a message that was split before too. */
  readonly changedSplits: readonly string[];
  /** Whether `shifts` hold every message that moves. */
  readonly exact: boolean;
}

const STEPS = 20_000_000;

export class Comparison {
  readonly before: Side;
  readonly after: Side;
  readonly mixed: MixedSpace;
  /** The headers that the tables declare with different types. */
  readonly retyped: readonly string[];
  /** The destinations whose subscription is added, changed or removed. */
  readonly resubscribed: readonly string[];
  readonly placement: Placement;

  constructor(oldCompiled: Compilation, newCompiled: Compilation) {
    const [before, after] = [sideOf(oldCompiled), sideOf(newCompiled)];
    [this.before, this.after] = [before, after];
    const names = [...new Set([...oldCompiled.destinations.keys(), ...newCompiled.destinations.keys()])].sort();
    const texts = (name: string): string[] => filtersOf(this, name).map((policy) => JSON.stringify(policy));
    this.resubscribed = names.filter((name) => new Set(texts(name)).size > 1);
    const [oldHeaders, newHeaders] = [oldCompiled.table.headers, newCompiled.table.headers];
    this.retyped = newHeaders.flatMap((now) =>
      oldHeaders.some((old) => locationOf(old) === locationOf(now) && typeName(old) !== typeName(now)) ? now.name : [],
    );
    this.mixed = new MixedSpace({
      headers: [...newHeaders, ...oldHeaders],
      typeHeader: newCompiled.table.typeHeader,
      clauses: [...before.rules, ...after.rules].flatMap(({ clauses }) => clauses),
      filters: [before.fallback, after.fallback, ...names.flatMap((name) => filtersOf(this, name))].filter(
        (filter) => filter !== undefined,
      ),
    });
    const { space } = this.mixed;
    const reaches = [reachOf(space, before.rules), reachOf(space, after.rules)] as const;
    const unchanged = this.retyped.length === 0 && before.signatures.join() === after.signatures.join();
    const unknown = { before: new Map(), after: new Map(), shifts: [], changedSplits: [], exact: unchanged };
    this.placement = space.budget.attempt(STEPS, () => this.place(...reaches)) ?? unknown;
  }

  private place(oldReaches: readonly Reach[], newReaches: readonly Reach[]): Placement {
    const { mixed } = this;
    const { diagrams } = mixed.space;
    const before = placeSets(mixed, this.before.compiled.table, oldReaches);
    const after = placeSets(mixed, this.after.compiled.table, newReaches);
    const uncertain = diagrams.or(before.uncertain, after.uncertain);
    const sure = diagrams.minus(mixed.possible(), uncertain);
    const shifts = [...new Set([...before.sets.keys(), ...after.sets.keys()])].flatMap((place): Shift[] => {
      const [old = NONE, now = NONE] = [before.sets.get(place), after.sets.get(place)];
      return [
        { place, way: 'leaves', messages: diagrams.and(diagrams.minus(old, now), sure) },
        { place, way: 'reaches', messages: diagrams.and(diagrams.minus(now, old), sure) },
      ];
    });
    return {
      before: before.sets,
      after: after.sets,
      shifts: shifts.filter(({ messages }) => messages !== NONE),
      changedSplits: changedSplits(diagrams, oldReaches, newReaches),
      exact: uncertain === NONE || !diagrams.intersects(uncertain, this.touched(oldReaches, newReaches)),
    };
  }

  /** Only a message that matches a rule between the tables' common start and their common end can move. */
  private touched(oldReaches: readonly Reach[], newReaches: readonly Reach[]): MessageSet {
    if (this.retyped.length > 0) return ALL;
    const [a, b] = [this.before.signatures, this.after.signatures];
    const shorter = Math.min(a.length, b.length);
    let [start, end] = [0, 0];
    while (start < shorter && a[start] === b[start]) start++;
    while (start + end < shorter && a.at(-1 - end) === b.at(-1 - end)) end++;
    const between = [oldReaches, newReaches].flatMap((reaches) => reaches.slice(start, reaches.length - end));
    return this.mixed.space.diagrams.union(between.map(({ when }) => when));
  }
}

/** A destination's old and new filter. It has none where it has no subscription. */
export function filtersOf({ before, after }: Comparison, destination: string): (Filter | undefined)[] {
  return [before, after].map(({ compiled }) => {
    const { policy, scope } = compiled.destinations.get(destination) ?? {};
    return policy && { policy, scope };
  });
}

function sideOf(compiled: Compilation): Side {
  const rules = mixedRules(compiled.table);
  const { policy } = complementOf(compiled);
  const [read, matchHeaders] = [messageReader(compiled.table.headers), tableMatcher(compiled.table)];
  const match = (sample: Sample): Match => {
    const { values, malformed } = read(contentOf(messageAt(sample)));
    const found = matchHeaders(values);
    return malformed && !found.reason?.startsWith('wrong-type') ? unmatched(malformed) : found;
  };
  return { compiled, rules, signatures: rules.map(signature), match, fallback: policy && { policy } };
}
