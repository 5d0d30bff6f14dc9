// Where two tables put each message, in one space. A place is a destination, or an outcome that has none.

import { ALL, type MessageSet, NONE } from '../../compiler/diagram';
import type { Reach } from '../../compiler/reach';
import { type Clause, type Condition, isParking, type Rule, type Table } from '../../routes/table';
import type { Match } from '../../routes/types';
import { append } from '../../util/collections';
import { axisName, type MixedSpace, unknownAxisName } from '../mixed-space';
import { splitSignature } from './splits';

/** No destination's name has brackets. */
const UNMATCHED = '(unmatched)';

export function placesOf({ outcome, to }: Match): readonly string[] {
  return outcome === 'routed' ? to : [...to, `(${outcome})`];
}

/** Whether a message there is in a queue of the router's, itself or as its parts. */
export function isQueue(place: string): boolean {
  return place === UNMATCHED || place === '(split)' || !place.startsWith('(');
}

/**
 * The rules for a `MixedSpace`. A `test` becomes one more condition, which two tables share where its text and its
 * route's name are the same. The text alone is not enough: `over(5)` and `over(10)` may return the same text.
 */
export function mixedRules({ headers, rules }: Table): Rule[] {
  const axes = new Map(headers.map((field) => [field.name, axisName(field)]));
  return rules.map(({ test, clauses, ...rule }) => {
    const passes: [string, Condition][] = test
      ? [[unknownAxisName(`${rule.name} ${test}`), { op: 'exists', present: true }]]
      : [];
    const renamed = (clause: Clause): [string, Condition][] =>
      [...clause].map(([name, condition]) => [axes.get(name) as string, condition]);
    return { ...rule, clauses: clauses.map((clause) => new Map([...renamed(clause), ...passes])) };
  });
}

/** All that a mixed rule does, without its name. */
export function signature({ clauses, outcome, to, continues, tap, split }: Rule): string {
  const sorted = clauses.map((clause) => [...clause].sort(([a], [b]) => (a < b ? -1 : 1)));
  return JSON.stringify([sorted, outcome, to.toSorted(), continues, tap, split && splitSignature(split)]);
}

/** The messages of each place. They are right except in `uncertain`, where the step budget ran out. */
export interface Places {
  readonly sets: ReadonlyMap<string, MessageSet>;
  readonly uncertain: MessageSet;
}

export function placeSets(mixed: MixedSpace, table: Table, reaches: readonly Reach[]): Places {
  const { diagrams } = mixed.space;
  const wellFormed = mixed.wellFormed(table.headers);
  const parts = new Map<string, MessageSet[]>();
  for (const { rule, possible } of reaches) for (const name of rule.to) append(parts, name, possible);
  const sets = new Map([...parts].map(([name, each]) => [name, diagrams.and(diagrams.union(each), wellFormed)]));
  // Of the outcomes of the routes that a message matches, taps aside, the earliest in this list is the message's.
  let matched = NONE;
  const parked = diagrams.union(reaches.flatMap(({ rule, possible }) => (isParking(rule.outcome) ? possible : [])));
  const settled = diagrams.minus(wellFormed, parked);
  for (const outcome of ['split', 'routed', 'external', 'dropped']) {
    const messages = diagrams.union(
      reaches.flatMap(({ rule, possible }) => (rule.outcome === outcome && !rule.tap ? possible : [])),
    );
    if (outcome !== 'routed') sets.set(`(${outcome})`, diagrams.and(diagrams.minus(messages, matched), settled));
    matched = diagrams.or(matched, messages);
  }
  sets.set(UNMATCHED, diagrams.minus(ALL, diagrams.and(matched, settled)));
  const inexact = reaches.filter(({ exact }) => !exact);
  return { sets, uncertain: diagrams.union(inexact.map(({ possible, certain }) => diagrams.minus(possible, certain))) };
}
