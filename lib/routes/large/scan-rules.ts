// Matches a message whose large values the rule index would read too often. It goes through the rules in order, so it
// takes the time of the table plus that of the message.

import type { Clause, FieldValue, Table } from '../table';
import { workOf } from './query';
import { TooManySteps, Trial } from './trial';

export interface Scanned {
  /** In order, the rules whose `when` holds, up to the first that ends the matching for certain. */
  readonly found: readonly number[];
  /** The rule at which the steps ran out, if they did. */
  readonly stoppedAt?: number;
}

export function scanRules({ headers, rules }: Table, values: readonly (FieldValue | undefined)[]): Scanned {
  const trial = new Trial();
  const byName = new Map(headers.map(({ name }, at) => [name, values[at]]));
  // What may cost steps comes last, so that none go to a route that another header rules out.
  const holds = (clause: Clause): boolean => {
    const costly: (() => boolean)[] = [];
    for (const [name, condition] of clause) {
      const value = byName.get(name);
      if (
        clause.size > 1 &&
        trial.isLarge(value) &&
        workOf(condition).some((work) => work === 'searches' || work === 'scans')
      )
        costly.push(() => trial.holds(condition, value));
      else if (!trial.holds(condition, value)) return false;
    }
    return costly.every((test) => test());
  };

  const found: number[] = [];
  for (const [at, { clauses, continues, test }] of rules.entries()) {
    try {
      if (!clauses.some(holds)) continue;
    } catch (error) {
      if (error instanceof TooManySteps) return { found, stoppedAt: at };
      throw error;
    }
    found.push(at);
    if (!continues && !test) break;
  }
  return { found };
}
