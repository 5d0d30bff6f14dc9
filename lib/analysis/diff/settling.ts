// What can happen while SNS applies changed policies one by one, when each subscription may have either of its two.

import { type MessageSet, NONE } from '../../compiler/diagram';
import { filterView } from '../../filter/match';
import { type Filter, passesFilter } from '../../filter/subscription';
import type { ListLimiter } from '../list-limiter';
import { messageAt } from '../samples/locations';
import type { Confirm, Sample } from '../samples/sample';
import { type Comparison, filtersOf } from './comparison';
import { moveOf } from './moves';
import { isQueue, placesOf } from './places';

export interface Risk {
  readonly destination: string;
  /** `null` where none was found. */
  readonly sample: Sample | null;
}

const STEPS_PER_RISK = 500_000;
const STEPS_PER_LIST = 20_000_000;

/** Where only one of a destination's two policies matches, the router Lambda cannot trust SNS, and both may deliver. */
export function repeatsOf(comparison: Comparison, limiter: ListLimiter): Risk[] {
  const { mixed } = comparison;
  const { diagrams } = mixed.space;
  return risks(comparison, limiter, 'repeated', comparison.resubscribed, (name) => {
    const policies = filtersOf(comparison, name);
    const [old, now] = policies.map((policy) => mixed.filterSet(policy)) as [MessageSet, MessageSet];
    // A message with no attributes passes no filter on them, so filters of two scopes never agree for certain.
    const agreed = policies[0]?.scope === policies[1]?.scope ? diagrams.and(old, now) : NONE;
    return [diagrams.minus(diagrams.or(old, now), agreed), (sample) => matching(policies, sample) === 1];
  });
}

/**
 * With the safety net off, a message may miss its new queue unless that queue's policy or the fallback's is sure to
 * match it. It is not a loss if the old table did not send the message there, and it still reaches its old queues.
 */
export function lossesOf(comparison: Comparison, limiter: ListLimiter): Risk[] {
  const { mixed, placement, before, after } = comparison;
  const { diagrams } = mixed.space;
  const { shifts } = placement;
  const fallbacks = [before.fallback, after.fallback];
  const sure = (policies: readonly (Filter | undefined)[]): MessageSet =>
    diagrams.intersection(policies.map((policy) => mixed.filterSet(policy)));
  let leaving: MessageSet | undefined;
  let caught: MessageSet | undefined;

  const reached = shifts.flatMap(({ way, place }) => (way === 'reaches' && isQueue(place) ? place : []));
  const kept = comparison.resubscribed.filter((name) => after.compiled.destinations.has(name));
  return risks(comparison, limiter, 'lostWithoutNet', [...new Set([...kept, ...reached])].sort(), (name) => {
    leaving ??= diagrams.union(
      shifts.flatMap(({ way, place, messages }) => (way === 'leaves' && isQueue(place) ? messages : [])),
    );
    caught ??= sure(fallbacks);
    const policies = filtersOf(comparison, name);
    const now = placement.after.get(name) ?? mixed.space.budget.abort();
    const required = diagrams.or(diagrams.and(now, placement.before.get(name) ?? NONE), diagrams.and(now, leaving));
    const confirm: Confirm = (sample) => {
      const { leaves, reaches } = moveOf(comparison, sample);
      const isRequired =
        placesOf(after.match(sample)).includes(name) && (!reaches.includes(name) || leaves.some(isQueue));
      const visible = filterView(messageAt(sample).attributes ?? {}) !== undefined;
      return isRequired && visible && matching(policies, sample) < 2 && matching(fallbacks, sample) < 2;
    };
    return [diagrams.minus(diagrams.minus(required, sure(policies)), caught), confirm];
  });
}

function risks(
  { mixed }: Comparison,
  limiter: ListLimiter,
  list: string,
  names: readonly string[],
  describe: (name: string) => [MessageSet, Confirm],
): Risk[] {
  const { budget, diagrams } = mixed.space;
  const found = budget.share(STEPS_PER_LIST, () =>
    names.map((destination) => {
      const risk = budget.attempt(STEPS_PER_RISK, (): [MessageSet, Confirm] => {
        const [messages, confirm] = describe(destination);
        return [diagrams.and(messages, mixed.possible()), confirm];
      });
      return { destination, risk };
    }),
  );
  const real = found.filter(({ risk }) => risk?.[0] !== NONE);
  return limiter
    .take(list, real)
    .map(({ destination, risk }) => ({ destination, sample: (risk && mixed.find(...risk)) ?? null }));
}

function matching(policies: readonly (Filter | undefined)[], sample: Sample): number {
  return policies.filter((policy) => policy && passesFilter(policy, messageAt(sample))).length;
}
