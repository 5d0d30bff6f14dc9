// Which queues a plan has, and by which routes SNS and the router Lambda feed each.

import type { Compilation } from '../../compiler/compilation';
import { NONE } from '../../compiler/diagram';
import type { Rule } from '../../routes/table';
import { append } from '../../util/collections';
import { ListLimiter } from '../list-limiter';

interface Feed {
  readonly name: string;
  /** The routes that SNS delivers, and those that the router Lambda does. A route can be in both. */
  readonly sns: readonly string[];
  readonly function: readonly string[];
}

export interface Topology {
  readonly destinations: readonly Feed[];
  readonly dropped: readonly string[];
  readonly parked: readonly string[];
  readonly external: readonly string[];
  readonly split: readonly string[];
  /** The routes that only take a copy. */
  readonly taps: readonly string[];
  /** The destinations whose policy is on the body. */
  readonly bodyFiltered: readonly string[];
  readonly omitted: Readonly<Record<string, number>>;
}

const STEPS_PER_ROUTE = 200_000;
const STEPS_PER_TABLE = 10_000_000;

/** Dead routes are left out. Destinations come in the order in which the table first names them. */
export function topologyOf({ space, reaches, destinations, table }: Compilation, max: number): Topology {
  const { budget, diagrams } = space;
  const limiter = new ListLimiter(max);
  const live = reaches.filter(({ possible }) => possible !== NONE);
  const names = new Set(limiter.take('destinations', [...new Set(table.rules.flatMap(({ to }) => to))]));
  const [bySns, byFunction] = [new Map<string, string[]>(), new Map<string, string[]>()];

  budget.share(STEPS_PER_TABLE, () => {
    for (const { rule, possible } of live) {
      for (const name of rule.to.filter((each) => names.has(each))) {
        const covered = destinations.get(name)?.messages ?? NONE;
        const left = budget.attempt(STEPS_PER_ROUTE, () => diagrams.minus(possible, covered));
        if (left ? left !== possible : covered !== NONE) append(bySns, name, rule.name);
        if (left !== NONE) append(byFunction, name, rule.name);
      }
    }
  });
  const routes = (all: readonly string[] = []): string[] => limiter.take('routes', all);
  const withOutcome = (outcome: Rule['outcome']): string[] =>
    routes(live.flatMap(({ rule }) => (rule.outcome === outcome ? rule.name : [])));
  return {
    destinations: [...names].map((name) => ({
      name,
      sns: routes(bySns.get(name)),
      function: routes(byFunction.get(name)),
    })),
    dropped: withOutcome('dropped'),
    parked: withOutcome('parked'),
    external: withOutcome('external'),
    split: withOutcome('split'),
    taps: limiter.take(
      'taps',
      live.flatMap(({ rule }) => (rule.tap ? rule.name : [])),
    ),
    bodyFiltered: [...names].filter((name) => destinations.get(name)?.scope === 'MessageBody'),
    omitted: limiter.omitted,
  };
}
