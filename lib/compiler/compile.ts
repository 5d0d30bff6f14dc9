// The compiler's entry point: a table in, plain data out. What needs the diagrams calls compilation.ts.

import type { FilterPolicy, FilterScope } from '../filter/match';
import { routesOf } from '../routes/slip';
import type { Table } from '../routes/table';
import { buildCompilation, type Compilation, type CompileOptions, complementOf } from './compilation';
import { type Hazard, hazardsOf, listHazards } from './hazards/hazards';
import { type RoutePath, routePaths } from './paths';

export interface SubscriptionPlan {
  /** `undefined` means no subscription, and `{}` a subscription with no filter. */
  readonly policy: FilterPolicy | undefined;
  readonly scope: FilterScope;
}

export interface Plan {
  readonly table: Table;
  /** In alphabetical order. The router Lambda delivers whatever a destination's policy leaves out. */
  readonly destinations: ReadonlyMap<string, SubscriptionPlan>;
  /** For each route, in order: who handles it and why, or that it is dead. */
  readonly routes: readonly RoutePath[];
  readonly hazards: readonly Hazard[];
  /** Whether some well-formed message waits for the router Lambda to deliver it. */
  readonly hasLambdaRoutes: boolean;
  /** The fallback subscription. With the safety net it has no filter. Without, its policy is the complement. */
  readonly fallback: SubscriptionPlan;
}

export type { CompileOptions };

export function compile(table: Table, options: CompileOptions & { readonly safetyNet?: boolean } = {}): Plan {
  return planOf(buildCompilation(table, options), options.safetyNet ?? true);
}

export function planOf(compilation: Compilation, safetyNet: boolean): Plan {
  const { table } = compilation;
  const destinations = new Map(
    [...compilation.destinations].map(([name, { policy, scope }]) => [name, { policy, scope }]),
  );
  const fallback = { policy: safetyNet ? {} : complementOf(compilation).policy, scope: 'MessageAttributes' } as const;
  const routes = routePaths(compilation);
  const written = routesOf(table.rules);
  const delivering = routes.filter((_, at) => written[at]?.outcome === 'routed' || written[at]?.split);
  const hasLambdaRoutes = delivering.some(({ path }) => path !== 'native' && path !== 'dead');
  return { table, destinations, routes, hasLambdaRoutes, fallback, hazards: listHazards(hazardsOf(compilation)) };
}
