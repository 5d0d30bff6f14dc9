// A slip's message keeps its headers at every hop, so an earlier route that matches them ends the slip with no alarm.

import { NONE } from '../../compiler/diagram';
import { NEXT_STOP } from '../../routes/slip';
import type { Rule } from '../../routes/table';
import { quote } from '../../util/text';
import type { ListLimiter } from '../list-limiter';
import { type Evidence, type EvidenceFinder, holds } from './evidence';

export interface SlipOverlap extends Evidence {
  /** The slip route. */
  readonly route: string;
  readonly takenBy: string;
  /** What happens, and the fix. */
  readonly warning: string;
}

const STEPS_PER_LIST = 10_000_000;

/** `undefined` where the table is too complex to tell. */
export function slipOverlapsOf(finder: EvidenceFinder, limiter: ListLimiter): SlipOverlap[] | undefined {
  const { diagrams, budget } = finder.compiled.space;
  const found = budget.attempt(STEPS_PER_LIST, () =>
    finder.reaches.flatMap(({ rule: slip, when }, at) =>
      (slip.slip ? finder.reaches.slice(0, at) : [])
        .filter(({ rule }) => mayTakeUnawares(rule))
        .map(({ rule, possible }) => ({ slip, rule, both: diagrams.and(when, possible) }))
        .filter(({ both }) => both !== NONE),
    ),
  );
  if (!found) return undefined;
  return limiter.take('slipOverlaps', found).map(({ slip, rule, both }) => ({
    route: slip.name,
    takenBy: rule.name,
    warning: `${quote(rule.name)} takes messages from slip route ${quote(slip.name)}, and they miss their stops. Move ${quote(slip.name)} above it, or narrow ${quote(slip.name)} with when.`,
    ...finder.evidence(both, (sample, { routes }) => routes.includes(rule.name) && holds(slip.clauses, sample)),
  }));
}

/** A route that tests the next stop, as another slip route does, means to take such messages. */
function mayTakeUnawares({ continues, clauses }: Rule): boolean {
  return !continues && !clauses.every((clause) => clause.has(NEXT_STOP));
}
