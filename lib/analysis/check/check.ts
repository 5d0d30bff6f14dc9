// All that can be said of one table before it is deployed.

import type { Compilation } from '../../compiler/compilation';
import { planOf, type SubscriptionPlan } from '../../compiler/compile';
import type { RoutePath } from '../../compiler/paths';
import { FILTER_LIMITS } from '../../filter/limits';
import type { FilterPolicy, FilterScope } from '../../filter/match';
import { type PolicyUsage, policyUsage } from '../../filter/usage';
import { failedExamples } from '../../routes/examples';
import { ListLimiter } from '../list-limiter';
import {
  type ArchiveCost,
  archiveCostPerMillion,
  type Cost,
  type CostRange,
  costPerMillion,
  countingCostPerMillion,
  type FixedCost,
  fixedCostPerMonth,
} from './cost';
import { type Evidence, EvidenceFinder, holds } from './evidence';
import { type HiddenLosses, hiddenLossesOf } from './hidden-losses';
import { type Warnings, warningsOf } from './warnings';

interface DeadRoute extends Evidence {
  readonly route: string;
  readonly why: string;
  /** The earlier routes that take its messages. None where its conditions contradict each other. */
  readonly shadowedBy: readonly string[];
}

export interface PolicyUse extends PolicyUsage {
  readonly bytes: number;
  /** `null` where there is no subscription. */
  readonly policy: FilterPolicy | null;
  readonly scope: FilterScope;
}

export interface Findings extends Warnings, HiddenLosses {
  /** No route is dead, and no example fails. */
  readonly ok: boolean;
  readonly counts: Readonly<Record<'routes' | 'destinations' | 'examples' | RoutePath['path'], number>>;
  readonly failedExamples: readonly string[];
  readonly dead: readonly DeadRoute[];
  readonly routes: readonly (RoutePath & Evidence & { readonly description?: string })[];
  readonly policies: readonly (PolicyUse & { readonly destination: string })[];
  /** For `safetyNet: false`. */
  readonly fallback: PolicyUse;
  /** `null` for a FIFO router. */
  readonly cost: Cost | null;
  readonly countingCost: CostRange;
  readonly archiveCost: ArchiveCost;
  readonly fixedCost: FixedCost;
  readonly notes: readonly string[];
  readonly omitted: Readonly<Record<string, number>>;
}

export function checkTable(compiled: Compilation, max: number, fifo = false, messageKb = 1): Findings {
  const { table } = compiled;
  const finder = new EvidenceFinder(compiled);
  const limiter = new ListLimiter(max);
  const plan = planOf(compiled, false);
  const { routes: paths, fallback } = plan;
  const failed = failedExamples(table);
  const dead = paths.filter(({ path }) => path === 'dead');
  const { complete, ...warnings } = warningsOf(finder, limiter);
  const { untold, ...losses } = hiddenLossesOf(finder, limiter);
  const policies = [...compiled.destinations].map(([destination, each]) => ({ destination, ...useOf(each) }));
  const withPath = (wanted: RoutePath['path']): number => paths.filter(({ path }) => path === wanted).length;

  // Where a list is cut, what needs attention stays.
  const routes = limiter
    .takeBy('routes', paths, ({ fix }) => Number(!fix))
    .map((path) => {
      const { rule, possible } = finder.reachOf(path.route);
      return {
        ...path,
        description: rule.description,
        ...finder.evidence(possible, (_, match) => match.routes.includes(path.route)),
      };
    });

  const notes: string[] = [];
  const inexact = finder.reaches.filter(({ exact }) => !exact).length;
  if (inexact > 0)
    notes.push(`${inexact} of the routes are too complex to compare with earlier ones. They may be dead, or overlap.`);
  if (!complete) notes.push('The table is too complex to tell which known values match nothing.');
  for (const what of untold) notes.push(`The table is too complex to tell ${what}.`);
  const subscribed = policies.filter(({ policy }) => policy).length;
  if (subscribed > FILTER_LIMITS.policiesPerTopic) {
    notes.push(
      `It needs ${subscribed} filter policies, and a topic has ${FILTER_LIMITS.policiesPerTopic}. Split it across routers.`,
    );
  }

  return {
    ok: dead.length === 0 && failed.length === 0,
    counts: {
      routes: paths.length,
      destinations: policies.length,
      examples: table.examples.length,
      native: withPath('native'),
      'partly-native': withPath('partly-native'),
      function: withPath('function'),
      dead: dead.length,
    },
    failedExamples: limiter.take('failedExamples', failed),
    dead: limiter.take('dead', dead).map((path) => deadRoute(finder, path, max)),
    ...warnings,
    ...losses,
    routes,
    policies: limiter.takeBy('policies', policies, ({ combinations }) => -combinations),
    fallback: useOf(fallback),
    cost: fifo ? null : costPerMillion(plan, messageKb),
    countingCost: countingCostPerMillion(),
    archiveCost: archiveCostPerMillion(fifo, messageKb),
    fixedCost: fixedCostPerMonth(plan),
    notes,
    omitted: limiter.omitted,
  };
}

function deadRoute(finder: EvidenceFinder, { route, why }: RoutePath, max: number): DeadRoute {
  const { rule, when, shadowedBy } = finder.reachOf(route);
  return {
    route,
    why,
    shadowedBy: shadowedBy.slice(0, max).map(({ name }) => name),
    ...finder.evidence(
      when,
      (sample, match) => holds(rule.clauses, sample) && finder.shadowingRoute(match, rule) !== undefined,
    ),
  };
}

function useOf({ policy, scope }: SubscriptionPlan): PolicyUse {
  return {
    ...policyUsage(policy ?? {}),
    bytes: policy ? Buffer.byteLength(JSON.stringify(policy)) : 0,
    policy: policy ?? null,
    scope,
  };
}
