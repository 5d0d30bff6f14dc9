// All that can be said of one table before it is deployed.

import { type Compilation, complementOf } from '../../compiler/compilation';
import { NONE } from '../../compiler/diagram';
import { hasLambdaRoutes, type RoutePath, routePaths, whyDead } from '../../compiler/paths';
import type { Reach } from '../../compiler/reach';
import { FILTER_LIMITS } from '../../filter/limits';
import type { FilterPolicy } from '../../filter/match';
import { type PolicyUsage, policyUsage } from '../../filter/usage';
import { failedExamples } from '../../routes/examples';
import { Listing } from '../listing';
import { type Cost, costPerMillion } from './cost';
import {
  type AbsentHeader,
  absentHeadersOf,
  type Overlap,
  overlapsOf,
  type UnmatchedValue,
  unmatchedValuesOf,
} from './surprises';
import { clausesTest, type Evidence, Survey } from './survey';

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
}

export interface Findings {
  /** No route is dead, and no example fails. */
  readonly ok: boolean;
  readonly counts: Readonly<Record<'routes' | 'destinations' | 'examples' | RoutePath['path'], number>>;
  readonly failedExamples: readonly string[];
  readonly dead: readonly DeadRoute[];
  readonly overlaps: readonly Overlap[];
  readonly unmatchedValues: readonly UnmatchedValue[];
  readonly absentHeaders: readonly AbsentHeader[];
  readonly routes: readonly (RoutePath & Evidence)[];
  readonly policies: readonly (PolicyUse & { readonly destination: string })[];
  /** For `safetyNet: false`. */
  readonly fallback: PolicyUse;
  /** `null` for a FIFO router. */
  readonly cost: Cost | null;
  readonly notes: readonly string[];
  readonly omitted: Readonly<Record<string, number>>;
}

export function checkTable(
  compiled: Compilation,
  { most, fifo = false }: { readonly most: number; readonly fifo?: boolean },
): Findings {
  const { table, reaches } = compiled;
  const survey = new Survey(compiled);
  const listing = new Listing(most);
  const paths = routePaths(compiled);
  const failed = failedExamples(table);
  const dead = reaches.filter(({ possible }) => possible === NONE);
  const unmatchedValues = unmatchedValuesOf(survey, listing);
  const policies = [...compiled.destinations].map(([destination, { policy }]) => ({ destination, ...useOf(policy) }));
  const withPath = (wanted: RoutePath['path']): number => paths.filter(({ path }) => path === wanted).length;

  // Where a list is cut, what needs attention stays.
  const listed = new Set(
    listing.take(
      'routes',
      paths.toSorted((a, b) => Number(!a.fix) - Number(!b.fix)),
    ),
  );
  const routes = paths.flatMap((path, at) => {
    if (!listed.has(path)) return [];
    return { ...path, ...survey.evidence(reaches[at]?.possible, (_, match) => match.routes.includes(path.route)) };
  });
  const fullest = new Set(
    listing.take(
      'policies',
      policies.toSorted((a, b) => b.combinations - a.combinations),
    ),
  );

  const notes: string[] = [];
  const inexact = reaches.filter(({ exact }) => !exact).length;
  if (inexact > 0)
    notes.push(`${inexact} of the routes are too complex to compare with earlier ones. They may be dead, or overlap.`);
  if (!unmatchedValues) notes.push('The table is too complex to tell which known values match nothing.');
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
    failedExamples: listing.take('failedExamples', failed),
    dead: listing.take('dead', dead).map((reach) => deadRoute(survey, reach, most)),
    overlaps: overlapsOf(survey, listing),
    unmatchedValues: unmatchedValues ?? [],
    absentHeaders: absentHeadersOf(survey, listing),
    routes,
    policies: policies.filter((policy) => fullest.has(policy)),
    fallback: useOf(complementOf(compiled).policy),
    cost: fifo ? null : costPerMillion(hasLambdaRoutes(table, paths)),
    notes,
    omitted: listing.omitted,
  };
}

function deadRoute(survey: Survey, reach: Reach, most: number): DeadRoute {
  const { rule, when, shadowedBy } = reach;
  const holds = clausesTest(rule.clauses);
  return {
    route: rule.name,
    why: whyDead(reach) as string,
    shadowedBy: shadowedBy.slice(0, most).map(({ name }) => name),
    ...survey.evidence(when, (sample, match) => holds(sample) && survey.stopper(match, rule) !== undefined),
  };
}

function useOf(policy: FilterPolicy | undefined): PolicyUse {
  return {
    ...policyUsage(policy ?? {}),
    bytes: policy ? Buffer.byteLength(JSON.stringify(policy)) : 0,
    policy: policy ?? null,
  };
}
