// An external route ends the matching like any other. But its subscription gets a message whatever the table says, so
// stopping there only keeps the message from a later route's queue, which its author seldom means.

import type { Rule } from '../../routes/table';
import { append } from '../../util/collections';
import { inLine, quote } from '../../util/text';
import type { Compilation } from '../compilation';

export interface ExternalOverlap {
  /** An external route that does not say whether it continues. */
  readonly route: string;
  /** The later `to` routes that miss messages because of it. */
  readonly takesFrom: readonly string[];
  /** What happens, and the fix. */
  readonly warning: string;
}

const STEPS_PER_TABLE = 5_000_000;

export function externalOverlaps({ reaches, space: { budget, diagrams } }: Compilation): ExternalOverlap[] {
  const suspect = ({ outcome, continues, exclusive }: Rule): boolean =>
    outcome === 'external' && !continues && !exclusive;
  const losers = new Map<Rule, string[]>();
  for (const { rule, shadowedBy } of reaches) {
    if (rule.outcome !== 'routed' && !rule.split) continue;
    for (const earlier of shadowedBy.filter(suspect)) append(losers, earlier, rule.name);
  }
  // A rule with a test shadows nothing for certain, so it is compared with each later one.
  budget.attempt(STEPS_PER_TABLE, () => {
    for (const [at, { rule, possible }] of reaches.entries()) {
      if (!rule.test || !suspect(rule)) continue;
      for (const later of reaches.slice(at + 1)) {
        budget.spend(1);
        if ((later.rule.outcome === 'routed' || later.rule.split) && diagrams.intersects(possible, later.possible))
          append(losers, rule, later.rule.name);
      }
    }
  });
  return reaches.flatMap(({ rule }) => {
    if (!losers.has(rule)) return [];
    const takesFrom = [...new Set(losers.get(rule))];
    const warning = `External route ${quote(rule.name)} takes messages from ${inLine(takesFrom.map((name) => quote(name)))}, whose queues then miss them. Give it continue: true, or continue: false if that is meant.`;
    return { route: rule.name, takesFrom, warning };
  });
}
