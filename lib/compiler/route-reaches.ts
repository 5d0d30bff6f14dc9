// A slip route is several rules of one name. Whatever is shown to a user is by route.

import { wholeSlip } from '../routes/slip';
import type { Rule } from '../routes/table';
import type { Compilation } from './compilation';
import { NONE } from './diagram';
import type { Reach } from './reach';

const STEPS_PER_SLIP = 1_000_000;

/** For each route, the reaches of its rules. */
export function reachesByRoute(reaches: readonly Reach[]): [Reach, ...Reach[]][] {
  const routes: [Reach, ...Reach[]][] = [];
  for (const reach of reaches) {
    const last = routes.at(-1);
    if (last?.[0].rule.name === reach.rule.name) last.push(reach);
    else routes.push([reach]);
  }
  return routes;
}

/** One for each route. Of a slip, `possible` holds the messages that go to one of its stops. */
export function routeReaches({ reaches, space: { budget, diagrams } }: Compilation): Reach[] {
  if (!reaches.some(({ rule }) => rule.slip)) return [...reaches];
  return reachesByRoute(reaches).map((own) => {
    const last = own.at(-1) as Reach;
    const shadowedBy = [...new Map(own.flatMap((each) => each.shadowedBy).map(byName)).values()].filter(
      ({ name }) => name !== last.rule.name,
    );
    if (!last.rule.slip) return { ...last, shadowedBy };
    const stops = own.slice(0, -1);
    const union = (set: 'possible' | 'certain') =>
      budget.attempt(STEPS_PER_SLIP, () => diagrams.union(stops.map((each) => each[set])));
    return {
      rule: wholeSlip(last.rule),
      when: last.when,
      possible: union('possible') ?? last.when,
      certain: union('certain') ?? NONE,
      shadowedBy,
      exact: own.every(({ exact }) => exact),
    };
  });
}

function byName(rule: Rule): [string, Rule] {
  return [rule.name, rule];
}
