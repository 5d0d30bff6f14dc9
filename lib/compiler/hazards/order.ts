// A tap sees nothing that an earlier route took. A slip's message keeps its headers at every hop, so an earlier route
// that matches them ends the slip. Neither raises an alarm.

import { endsSlipUnawares } from '../../routes/slip';
import type { Rule } from '../../routes/table';
import { quote } from '../../util/text';
import type { Compilation } from '../compilation';
import { type MessageSet, NONE } from '../diagram';
import type { Reach } from '../reach';
import { routeReaches } from '../route-reaches';

export interface Overtaken {
  /** The tap or the slip route. */
  readonly route: string;
  readonly takenBy: string;
  /** What happens, and the fix. */
  readonly warning: string;
  /** Earlier routes leave it no message at all. */
  readonly certain: boolean;
  readonly messages: MessageSet;
}

const STEPS_PER_LIST = 10_000_000;

/** `undefined` where the table is too complex to tell. */
export function overtakenOf(compilation: Compilation, kind: 'slip' | 'tap'): Overtaken[] | undefined {
  if (!compilation.table.rules.some((rule) => rule[kind])) return [];
  const { diagrams, budget } = compilation.space;
  const reaches = routeReaches(compilation);
  return budget.attempt(STEPS_PER_LIST, () => {
    const earlier: Reach[] = [];
    return reaches.flatMap((reach) => {
      const { rule, when, possible } = reach;
      const takers = rule[kind] ? earlier : [];
      budget.spend(takers.length);
      const found = takers.flatMap((taker): Overtaken | [] => {
        const messages = diagrams.and(when, taker.possible);
        if (messages === NONE) return [];
        const certain = possible === NONE;
        return {
          route: rule.name,
          takenBy: taker.rule.name,
          warning: warningOf(rule, taker.rule, certain),
          certain,
          messages,
        };
      });
      if (mayTakeUnawares(rule, kind)) earlier.push(reach);
      return found;
    });
  });
}

/** A drop means that no tap copies its own. */
function mayTakeUnawares(rule: Rule, kind: 'slip' | 'tap'): boolean {
  return endsSlipUnawares(rule) && !(kind === 'tap' && rule.outcome === 'dropped');
}

function warningOf({ name, tap }: Rule, taker: Rule, certain: boolean): string {
  const [route, earlier] = [quote(name), quote(taker.name)];
  const what = tap ? `the tap ${route}, which gets no copy of them` : `slip route ${route}, and they miss their stops`;
  if (certain)
    return `${earlier} takes messages from ${what}. Earlier routes leave it none. Move ${route} above them, or remove it.`;
  const canSaySo = taker.outcome === 'routed' || taker.outcome === 'external';
  const meant = canSaySo ? ` If that is meant, give ${earlier} continue: false.` : '';
  return `${earlier} takes messages from ${what}. Move ${route} above it, or narrow ${route} with when.${meant}`;
}
