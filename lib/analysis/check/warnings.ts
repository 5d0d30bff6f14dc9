// What a valid table does that its author may not expect.

import { ALL, type MessageSet, NONE } from '../../compiler/diagram';
import type { Reach } from '../../compiler/reach';
import { conditionTest } from '../../routes/condition';
import type { Clause, Condition, Value } from '../../routes/table';
import type { ListLimiter } from '../list-limiter';
import { type Evidence, type EvidenceFinder, holds } from './evidence';

interface Overlap extends Evidence {
  readonly route: string;
  /** The earlier route that wins. */
  readonly takenBy: string;
}

interface UnmatchedValue extends Evidence {
  readonly header: string;
  readonly value: Value;
  /** False where it depends on the other headers. */
  readonly always: boolean;
}

interface AbsentHeader extends Evidence {
  readonly route: string;
  readonly header: string;
}

const STEPS_PER_LIST = 10_000_000;
const MAX_ATTEMPTS = 30;

export interface Warnings {
  readonly overlaps: readonly Overlap[];
  readonly unmatchedValues: readonly UnmatchedValue[];
  readonly absentHeaders: readonly AbsentHeader[];
}

/** `complete` is false where the table is too complex to find its unmatched values. */
export function warningsOf(finder: EvidenceFinder, limiter: ListLimiter): Warnings & { complete: boolean } {
  const values = unmatchedValuesOf(finder, limiter);
  const [overlaps, absentHeaders] = [overlapsOf(finder, limiter), absentHeadersOf(finder, limiter)];
  return { overlaps, unmatchedValues: values ?? [], absentHeaders, complete: values !== undefined };
}

/** A route that matches everything, or that continues, overlaps by design, and is left out. So is a slip route. */
function overlapsOf(finder: EvidenceFinder, limiter: ListLimiter): Overlap[] {
  const { diagrams } = finder.compiled.space;
  const live = finder.reaches.filter(({ rule, when, possible }) => possible !== NONE && when !== ALL && !rule.slip);
  const overlaps: Overlap[] = [];
  for (const { rule, when, shadowedBy } of live) {
    const takers = shadowedBy.filter(({ slip }) => !slip);
    const shown = takers.slice(0, limiter.max - overlaps.length);
    limiter.omit('overlaps', takers.length - shown.length);
    for (const earlier of shown) {
      const both = finder.attempt(() => diagrams.and(when, finder.reachOf(earlier.name).possible));
      const evidence = finder.evidence(
        both,
        (sample, { routes }) => routes.includes(earlier.name) && holds(rule.clauses, sample),
      );
      overlaps.push({ route: rule.name, takenBy: earlier.name, ...evidence });
    }
  }
  return overlaps;
}

/** Known values that no route but a tap takes. Of the type header, also those that routes take only with certain other headers. */
function unmatchedValuesOf(finder: EvidenceFinder, limiter: ListLimiter): UnmatchedValue[] | undefined {
  const { space, table } = finder.compiled;
  const reaches = finder.compiled.reaches.filter(({ rule }) => !rule.tap && rule.outcome !== 'unmatched');
  const { diagrams, budget } = space;
  const axes = space.axes.filter(({ header }) => header.known.length > 0);
  if (axes.length === 0) return [];
  const found = budget.attempt(STEPS_PER_LIST, () => {
    const matched = diagrams.union(reaches.map(({ when }) => when));
    const unmatched = diagrams.minus(ALL, diagrams.union(reaches.flatMap(({ rule, when }) => (rule.test ? [] : when))));
    return axes.flatMap((axis) => {
      const taken = space.project(matched, axis);
      const left = axis.header.name === table.typeHeader ? space.project(unmatched, axis) : NONE;
      return axis.header.known.flatMap((value) => {
        const always = axis.restrict(taken, value) === NONE;
        return always || axis.restrict(left, value) !== NONE ? { axis, value, always, unmatched } : [];
      });
    });
  });
  if (!found) return undefined;
  const worstFirst = found.sort((a, b) => Number(b.always) - Number(a.always));
  return limiter.take('unmatchedValues', worstFirst).map(({ axis, value, always, unmatched }) => {
    const messages = finder.attempt(() => diagrams.and(unmatched, axis.only([value])));
    const evidence = finder.evidence(messages, (_, { outcome }) => outcome === 'unmatched');
    return { header: axis.header.name, value, always, ...evidence };
  });
}

/** `not` fails where its header is absent, so such a message skips the route. This finds where it goes instead. */
function absentHeadersOf(finder: EvidenceFinder, limiter: ListLimiter): AbsentHeader[] {
  const candidates = finder.reaches.flatMap((reach) => {
    if (reach.possible === NONE) return [];
    const names = reach.rule.clauses.flatMap((clause) => [...clause.keys()].filter((name) => negates(clause, name)));
    return [...new Set(names)].map((header) => ({ reach, header }));
  });
  return limiter.take('absentHeaders', candidates).flatMap(({ reach, header }) => {
    const evidence = withoutHeader(finder, reach, header);
    return evidence ? { route: reach.rule.name, header, ...evidence } : [];
  });
}

function negates(clause: Clause, name: string): boolean {
  const hasNot = (condition: Condition): boolean =>
    condition.op === 'not' || ('of' in condition && [condition.of].flat().some(hasNot));
  const condition = clause.get(name);
  return condition !== undefined && hasNot(condition) && !conditionTest(condition)(undefined);
}

/** `undefined` where earlier routes take every such message, or another part of this one does. */
function withoutHeader(finder: EvidenceFinder, { rule, when }: Reach, header: string): Evidence | undefined {
  const { space } = finder.compiled;
  const { diagrams } = space;
  const absent: Condition = { op: 'exists', present: false };
  const clauses = rule.clauses
    .filter((clause) => negates(clause, header))
    .map((clause) => new Map(clause).set(header, absent));
  let messages = finder.attempt(() => diagrams.minus(space.matching(clauses), when));

  // Only the earlier routes that a sample runs into are taken out of the set, and not all of them.
  for (let attempts = 0; messages && messages !== NONE && attempts < MAX_ATTEMPTS; attempts++) {
    const evidence = finder.evidence(messages, (sample, match) => {
      return holds(clauses, sample) && !holds(rule.clauses, sample) && !finder.shadowingRoute(match, rule)?.rule.test;
    });
    const shadowingRoute = evidence.match && finder.shadowingRoute(evidence.match, rule);
    if (!shadowingRoute) return evidence;
    const before: MessageSet = messages;
    messages = finder.attempt(() => diagrams.minus(before, shadowingRoute.when));
  }
  return messages === NONE ? undefined : { sample: null };
}
