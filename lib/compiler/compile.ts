// The compiler's entry point: a table in, plain data out. Only lib/analysis imports this folder's other files.

import type { FilterPolicy } from '../filter/match';
import type { Table } from '../routes/table';
import { buildCompilation, type Compilation, complementOf } from './compilation';
import { type ExternalOverlap, externalOverlaps } from './external-overlaps';
import { type RoutePath, routePaths } from './paths';

export interface SubscriptionPlan {
  /** `undefined` means no subscription, and `{}` a subscription with no filter. */
  readonly policy: FilterPolicy | undefined;
}

export interface Plan {
  readonly table: Table;
  /** In alphabetical order. The router Lambda delivers whatever a destination's policy leaves out. */
  readonly destinations: ReadonlyMap<string, SubscriptionPlan>;
  /** For each route, in order: who handles it and why, or that it is dead. */
  readonly routes: readonly RoutePath[];
  readonly externalOverlaps: readonly ExternalOverlap[];
  /** Whether some well-formed message waits for the router Lambda to deliver it. */
  readonly hasLambdaRoutes: boolean;
  /** The fallback subscription. With the safety net it has no filter. Without, its policy is the complement. */
  readonly fallback: SubscriptionPlan;
}

export function compile(table: Table, { fifo = false, safetyNet = true } = {}): Plan {
  return planOf(buildCompilation(table, { fifo }), safetyNet);
}

export function planOf(compilation: Compilation, safetyNet: boolean): Plan {
  const { table } = compilation;
  const destinations = new Map([...compilation.destinations].map(([name, { policy }]) => [name, { policy }]));
  const fallback = { policy: safetyNet ? {} : complementOf(compilation).policy };
  const routes = routePaths(compilation);
  const delivering = routes.filter((_, at) => table.rules[at]?.outcome === 'routed');
  const hasLambdaRoutes = delivering.some(({ path }) => path !== 'native' && path !== 'dead');
  return { table, destinations, routes, hasLambdaRoutes, fallback, externalOverlaps: externalOverlaps(compilation) };
}
