// The table's hazards, each with a sample message where one can show it.

import type { ExternalOverlap } from '../../compiler/hazards/external-overlaps';
import { hazardsOf } from '../../compiler/hazards/hazards';
import type { HeaderWarning } from '../../compiler/hazards/headers';
import type { Overtaken } from '../../compiler/hazards/order';
import type { SplitWarning } from '../../compiler/hazards/splits';
import type { BlanketDrop, SoleMatch } from '../../compiler/hazards/unknown-types';
import type { ListLimiter } from '../list-limiter';
import { type Evidence, type EvidenceFinder, holds } from './evidence';

type Shown<T> = Omit<T, 'messages'> & Evidence;

export interface HiddenLosses {
  readonly headerWarnings: readonly HeaderWarning[];
  readonly splitWarnings: readonly SplitWarning[];
  readonly blanketDrops: readonly BlanketDrop[];
  readonly soleMatches: readonly Shown<SoleMatch>[];
  readonly slipOverlaps: readonly Shown<Overtaken>[];
  readonly tapOverlaps: readonly Shown<Overtaken>[];
  readonly externalOverlaps: readonly Shown<ExternalOverlap>[];
}

/** `untold` is what the table is too complex to tell. */
export function hiddenLossesOf(finder: EvidenceFinder, limiter: ListLimiter): HiddenLosses & { untold: string[] } {
  const { header, split, blanketDrop, soleMatch, slipOverlap, tapOverlap, externalOverlap } = hazardsOf(
    finder.compiled,
  );
  const showOvertaken = ({ messages, ...overtaken }: Overtaken): Shown<Overtaken> => {
    const { clauses } = finder.reachOf(overtaken.route).rule;
    return {
      ...overtaken,
      ...finder.evidence(
        messages,
        (sample, { routes }) => routes.includes(overtaken.takenBy) && holds(clauses, sample),
      ),
    };
  };
  return {
    headerWarnings: limiter.take('headerWarnings', header),
    splitWarnings: limiter.take('splitWarnings', split ?? []),
    blanketDrops: limiter.take('blanketDrops', blanketDrop),
    soleMatches: limiter.take('soleMatches', soleMatch ?? []).map((each) => showSoleMatch(finder, each)),
    slipOverlaps: limiter.take('slipOverlaps', slipOverlap ?? []).map(showOvertaken),
    tapOverlaps: limiter.take('tapOverlaps', tapOverlap ?? []).map(showOvertaken),
    externalOverlaps: limiter.take('externalOverlaps', externalOverlap).map((each) => showExternal(finder, each)),
    untold: [
      soleMatch ? [] : 'whether a continue route hides unmatched messages',
      split ? [] : 'where the parts of its splits go',
      slipOverlap ? [] : "whether an earlier route takes a slip's messages",
      tapOverlap ? [] : "whether an earlier route takes a tap's messages",
    ].flat(),
  };
}

function showSoleMatch(finder: EvidenceFinder, { messages, ...sole }: SoleMatch): Shown<SoleMatch> {
  return {
    ...sole,
    ...finder.evidence(
      messages,
      (_, { outcome, routes }) =>
        outcome !== 'unmatched' &&
        routes.includes(sole.route) &&
        routes.every((name) => finder.reachOf(name).rule.continues),
    ),
  };
}

function showExternal(finder: EvidenceFinder, overlap: ExternalOverlap): Shown<ExternalOverlap> {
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
