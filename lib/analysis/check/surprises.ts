// What a valid table does that its author may not expect.

import type { Axis } from '../../compiler/axis';
import { ALL, follow, NONE, type Region } from '../../compiler/diagram';
import type { Reach } from '../../compiler/reach';
import { conditionTest } from '../../routes/condition';
import type { Clause, Condition, Value } from '../../routes/table';
import type { Listing } from '../listing';
import { clausesTest, type Evidence, type Survey } from './survey';

export interface Overlap extends Evidence {
  readonly route: string;
  /** The earlier route that wins. */
  readonly takenBy: string;
}

export interface UnmatchedValue extends Evidence {
  readonly header: string;
  readonly value: Value;
  /** False where it depends on the other headers. */
  readonly always: boolean;
}

export interface AbsentHeader extends Evidence {
  readonly route: string;
  readonly header: string;
}

const STEPS_PER_LIST = 10_000_000;
const MAX_DETOURS = 30;

/** A route that matches everything, or that continues, overlaps by design, and is left out. */
export function overlapsOf(survey: Survey, listing: Listing): Overlap[] {
  const { diagrams } = survey.compiled.space;
  const live = survey.compiled.reaches.filter(({ when, possible }) => possible !== NONE && when !== ALL);
  const overlaps: Overlap[] = [];
  for (const { rule, when, shadowedBy } of live) {
    const shown = shadowedBy.slice(0, listing.most - overlaps.length);
    listing.omit('overlaps', shadowedBy.length - shown.length);
    for (const earlier of shown) {
      const holds = clausesTest(rule.clauses);
      const both = survey.region(() => diagrams.and(when, survey.reachOf(earlier).possible));
      const evidence = survey.evidence(both, (sample, { routes }) => routes.includes(earlier.name) && holds(sample));
      overlaps.push({ route: rule.name, takenBy: earlier.name, ...evidence });
    }
  }
  return overlaps;
}

/** Known values that no route takes. Of the type header, also those that routes take only with certain other headers. */
export function unmatchedValuesOf(survey: Survey, listing: Listing): UnmatchedValue[] | undefined {
  const { space, table, reaches } = survey.compiled;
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
        const always = !takes(taken, axis, value);
        return always || takes(left, axis, value) ? { axis, value, always, unmatched } : [];
      });
    });
  });
  if (!found) return undefined;
  const worstFirst = found.sort((a, b) => Number(b.always) - Number(a.always));
  return listing.take('unmatchedValues', worstFirst).map(({ axis, value, always, unmatched }) => {
    const region = survey.region(() => diagrams.and(unmatched, axis.only([value])));
    const evidence = survey.evidence(region, (_, { outcome }) => outcome === 'unmatched');
    return { header: axis.header.name, value, always, ...evidence };
  });
}

function takes(values: Region, axis: Axis, value: Value): boolean {
  return axis.locate(value).reduce((rest, cell, at) => follow(rest, axis.level + at, cell), values) !== NONE;
}

/** `not` needs its header, so a message without it passes the route by. Here is where it goes instead. */
export function absentHeadersOf(survey: Survey, listing: Listing): AbsentHeader[] {
  const candidates = survey.compiled.reaches.flatMap((reach) => {
    if (reach.possible === NONE) return [];
    const names = reach.rule.clauses.flatMap((clause) => [...clause.keys()].filter((name) => negates(clause, name)));
    return [...new Set(names)].map((header) => ({ reach, header }));
  });
  return listing.take('absentHeaders', candidates).flatMap(({ reach, header }) => {
    const evidence = withoutHeader(survey, reach, header);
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
function withoutHeader(survey: Survey, { rule, when }: Reach, header: string): Evidence | undefined {
  const { space } = survey.compiled;
  const { diagrams } = space;
  const absent: Condition = { op: 'exists', present: false };
  const clauses = rule.clauses
    .filter((clause) => negates(clause, header))
    .map((clause) => new Map(clause).set(header, absent));
  const [nearlyHolds, holds] = [clausesTest(clauses), clausesTest(rule.clauses)];
  let region = survey.region(() => diagrams.minus(space.region(clauses), when));

  // Only the earlier routes that a sample runs into are taken out of the set, and not all of them.
  for (let detours = 0; region && region !== NONE && detours < MAX_DETOURS; detours++) {
    const evidence = survey.evidence(region, (sample, match) => {
      return nearlyHolds(sample) && !holds(sample) && !survey.stopper(match, rule)?.rule.test;
    });
    const stopper = evidence.match && survey.stopper(evidence.match, rule);
    if (!stopper) return evidence;
    const before: Region = region;
    region = survey.region(() => diagrams.minus(before, stopper.when));
  }
  return region === NONE ? undefined : { sample: null };
}
