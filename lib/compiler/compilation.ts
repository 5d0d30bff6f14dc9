// The compiler's internal result, with its diagrams, for the analyses. Other code calls `compile`.
// Invariant: a destination's policy matches only messages that the table sends there, and the complement matches every
// well-formed message for which the router Lambda has something to do.

import type { FilterScope } from '../filter/match';
import { destinationsOf, isParking, readsBody, readsOnlyAttributes, type Table } from '../routes/table';
import { append } from '../util/collections';
import type { Cover } from './branches';
import { ALL, NONE } from './diagram';
import { innerCover } from './inner-cover';
import { outerCover } from './outer-cover';
import { type Reach, reachOf } from './reach';
import { Space } from './space';
import { TermBuilder } from './terms';

interface DestinationCover extends Cover {
  readonly scope: FilterScope;
  /** SNS could have delivered a part, but on a FIFO router two paths into one queue would reorder a group. */
  readonly lambdaOnly: boolean;
}

export interface Compilation {
  readonly table: Table;
  readonly destinations: ReadonlyMap<string, DestinationCover>;
  readonly space: Space;
  /** For attributes, and for the body too if the table has a body header. */
  readonly scopes: readonly [TermBuilder, ...TermBuilder[]];
  readonly bodyFilters: boolean;
  /** For each rule, in order. */
  readonly reaches: readonly Reach[];
}

const NO_SUBSCRIPTION = { policy: undefined, scope: 'MessageAttributes', messages: NONE } as const;
const STEPS_PER_PLAN = 20_000_000;
const STEPS_PER_DESTINATION = { min: 20_000, max: 1_000_000 };
const STEPS_PER_COMPLEMENT = 5_000_000;
/** Where all of a destination's rules are too complex to combine, its first few still get a policy. */
const MIN_RULES = 16;

export interface CompileOptions {
  readonly fifo?: boolean | undefined;
  /** `false` gives no subscription to a destination whose policy would be on the body. */
  readonly bodyFilters?: boolean | undefined;
  /** Destinations that can have no subscription. */
  readonly unsubscribable?: ReadonlySet<string>;
}

export function buildCompilation(
  table: Table,
  { fifo = false, bodyFilters = true, unsubscribable }: CompileOptions = {},
): Compilation {
  const clauses = table.rules.flatMap((rule) => rule.clauses);
  const space = new Space(table.headers, table.typeHeader, clauses);
  const scopes: [TermBuilder, ...TermBuilder[]] = [new TermBuilder(space.diagrams, 'MessageAttributes')];
  if (readsBody(table)) scopes.push(new TermBuilder(space.diagrams, 'MessageBody'));
  const reaches = reachOf(space, table.rules);
  const { budget, diagrams } = space;

  const byDestination = new Map<string, Reach[]>(destinationsOf(table).map((name) => [name, []]));
  for (const reach of reaches) for (const name of reach.rule.to) append(byDestination, name, reach);
  const { min, max } = STEPS_PER_DESTINATION;
  const steps = Math.min(max, Math.max(min, STEPS_PER_PLAN / 2 / byDestination.size));

  const coverFor = (own: readonly Reach[]): DestinationCover => {
    const certain = own.map((reach) => reach.certain).filter((messages) => messages !== NONE);
    const target =
      budget.attempt(steps, () => diagrams.union(certain)) ??
      budget.attempt(min, () => diagrams.union(certain.slice(0, MIN_RULES)));
    const covers = scopes.map((terms) => {
      const untestable = space.axes.filter((axis) => !terms.canTest(axis));
      const testable =
        target && untestable.length > 0 ? budget.attempt(steps, () => space.regardlessOf(target, untestable)) : target;
      return { ...innerCover(space, terms, testable ?? NONE, steps), scope: terms.scope };
    });
    // Body filters are billed, so attributes win a tie.
    const cover = covers.reduce((best, each) => (each.messages.weight > best.messages.weight ? each : best));
    if (cover.scope === 'MessageBody' && !bodyFilters) return { ...NO_SUBSCRIPTION, lambdaOnly: false };
    const whole = (): boolean => own.every(({ possible }) => diagrams.covers(cover.messages, possible));
    const lambdaOnly = fifo && cover.messages !== NONE && !budget.attempt(steps, whole);
    return lambdaOnly ? { ...NO_SUBSCRIPTION, lambdaOnly } : { ...cover, lambdaOnly };
  };
  const destinations = budget.share(
    STEPS_PER_PLAN,
    () => new Map([...byDestination].map(([name, own]) => [name, coverFor(unsubscribable?.has(name) ? [] : own)])),
  );
  return { table, destinations, space, scopes, bodyFilters, reaches };
}

/** The fallback's policy for `safetyNet: false`. With no policy, the router Lambda has nothing to do and no subscription. */
export function complementOf({ table, space, scopes: [terms], destinations, reaches }: Compilation): Cover {
  // A policy has one scope, and none matches a body that is not JSON, or sees a subject. So only no filter is safe.
  if (!readsOnlyAttributes(table)) return { policy: {}, messages: ALL };
  const { budget, diagrams } = space;
  const targets = budget.attempt(STEPS_PER_COMPLEMENT, () => {
    const covered = diagrams.union([...destinations.values()].map(({ messages }) => messages));
    // A tap's copy settles nothing: the router Lambda may still have to park the message, or count its drop.
    const routed = reaches.flatMap(({ rule, certain }) => (rule.outcome === 'routed' && !rule.tap ? certain : []));
    const delivered = reaches.some(({ rule }) => rule.tap) ? diagrams.and(covered, diagrams.union(routed)) : covered;
    const required = diagrams.union(
      reaches.flatMap(({ rule, possible }) =>
        rule.test || rule.split || isParking(rule.outcome)
          ? possible
          : rule.to.map((name) => diagrams.minus(possible, destinations.get(name)?.messages ?? NONE)),
      ),
    );
    const external = diagrams.union(
      reaches.flatMap(({ rule, certain }) => (rule.outcome === 'external' ? certain : [])),
    );
    // External messages may go either way, and the policy is sometimes simpler with them in it.
    return [diagrams.or(delivered, external), delivered].map((done) =>
      diagrams.or(diagrams.minus(ALL, done), required),
    );
  });
  return [...new Set(targets ?? [ALL])]
    .map((target) => outerCover(space, terms, target, STEPS_PER_COMPLEMENT))
    .reduce((best, cover) => (cover.messages.weight < best.messages.weight ? cover : best));
}
