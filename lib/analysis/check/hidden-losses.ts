// Two ways in which a valid table keeps messages from a consumer while no alarm fires.

import type { Axis } from '../../compiler/axis';
import { NONE } from '../../compiler/diagram';
import type { ExternalOverlap } from '../../compiler/external-overlaps';
import { leavesOf, type Rule, type Table, type Value } from '../../routes/table';
import { quote } from '../../util/text';
import type { ListLimiter } from '../list-limiter';
import { type Evidence, type EvidenceFinder, holds } from './evidence';

interface SoleMatch extends Evidence {
  readonly route: string;
  /** What happens, and the fix. */
  readonly warning: string;
}

export interface HiddenLosses {
  readonly soleMatches: readonly SoleMatch[];
  readonly externalOverlaps: readonly (ExternalOverlap & Evidence)[];
}

const STEPS_PER_LIST = 10_000_000;

/** Routes with `continue` that match types which nobody listed, and which no route that stops takes. */
export function soleMatchesOf(finder: EvidenceFinder, limiter: ListLimiter): SoleMatch[] | undefined {
  const { space, table, reaches } = finder.compiled;
  const { diagrams, budget } = space;
  const continuing = reaches.filter(({ rule, possible }) => rule.continues && !rule.tap && possible !== NONE);
  if (continuing.length === 0) return [];
  const axis = space.axes.find(({ header }) => header.name === table.typeHeader) as Axis;
  const found = budget.attempt(STEPS_PER_LIST, () => {
    const unlisted = diagrams.minus(axis.present, axis.only([...axis.header.known, ...typesNamedBy(table)]));
    const stopped = diagrams.union(reaches.flatMap(({ rule, when }) => (rule.continues || rule.test ? [] : when)));
    const open = diagrams.minus(unlisted, stopped);
    return continuing
      .map(({ rule, possible }) => ({ rule, messages: diagrams.and(possible, open) }))
      .filter(({ messages }) => messages !== NONE);
  });
  if (!found) return undefined;
  return limiter.take('soleMatches', found).map(({ rule, messages }) => ({
    route: rule.name,
    warning: soleMatchWarning(rule, table),
    ...finder.evidence(
      messages,
      (_, { outcome, routes }) =>
        outcome !== 'unmatched' &&
        routes.includes(rule.name) &&
        routes.every((name) => finder.reachOf(name).rule.continues),
    ),
  }));
}

export function withEvidence(finder: EvidenceFinder, overlap: ExternalOverlap): ExternalOverlap & Evidence {
  const later = finder.reachOf(overlap.takesFrom[0] as string);
  const { diagrams } = finder.compiled.space;
  const both = finder.attempt(() => diagrams.and(later.when, finder.reachOf(overlap.route).possible));
  return {
    ...overlap,
    ...finder.evidence(
      both,
      (sample, { routes }) => routes.includes(overlap.route) && holds(later.rule.clauses, sample),
    ),
  };
}

function typesNamedBy({ rules, typeHeader }: Table): Value[] {
  return rules
    .flatMap(({ clauses }) => clauses.flatMap((clause) => clause.get(typeHeader) ?? []))
    .flatMap(leavesOf)
    .flatMap((leaf) => (leaf.op === 'in' ? leaf.values : []));
}

function soleMatchWarning({ name, outcome }: Rule, { typeHeader }: Table): string {
  const fix = outcome === 'external' ? 'remove the route' : 'use tap: true in place of continue';
  return `${quote(name)} is the only match for values of ${typeHeader} that nobody listed, so a renamed one raises no alarm. If it only keeps a copy, ${fix}.`;
}
