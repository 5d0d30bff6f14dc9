// What can happen while SNS applies changed policies one by one, when each subscription may have either of its two.

import { NONE, type Region } from '../../compiler/diagram';
import { type FilterPolicy, filterView, matchesFilterPolicy } from '../../filter/match';
import type { Listing } from '../listing';
import { type Confirm, type Sample, sampleAttributes } from '../samples/sample';
import { type Comparison, policyOf } from './comparison';
import { moveOf } from './moves';
import { isQueue, placesOf } from './places';

export interface Risk {
  readonly destination: string;
  /** `null` where none was found. */
  readonly sample: Sample | null;
}

const STEPS_PER_RISK = 500_000;
const STEPS_PER_LIST = 20_000_000;

/** Where only one of a destination's two policies matches, the function cannot trust SNS, and both may deliver. */
export function repeatsOf(comparison: Comparison, listing: Listing): Risk[] {
  const { mixed } = comparison;
  const { diagrams } = mixed.space;
  return risks(comparison, listing, 'repeated', comparison.resubscribed, (name) => {
    const policies = policiesOf(comparison, name);
    const [old, now] = policies.map((policy) => mixed.policyRegion(policy)) as [Region, Region];
    return [
      diagrams.minus(diagrams.or(old, now), diagrams.and(old, now)),
      (sample) => matching(policies, sample) === 1,
    ];
  });
}

/**
 * With the net off, a message may miss its new queue if neither that queue's subscription nor the fallback's is sure to
 * match it. That is a loss unless the old table allowed it: the queue was not the message's, and it leaves none.
 */
export function lossesOf(comparison: Comparison, listing: Listing): Risk[] {
  const { mixed, placement, before, after } = comparison;
  const { diagrams } = mixed.space;
  const { shifts } = placement;
  const fallbacks = [before.fallback, after.fallback];
  const sure = (policies: readonly (FilterPolicy | undefined)[]): Region =>
    diagrams.intersection(policies.map((policy) => mixed.policyRegion(policy)));
  let leaving: Region | undefined;
  let caught: Region | undefined;

  const reached = shifts.flatMap(({ way, place }) => (way === 'reaches' && isQueue(place) ? place : []));
  const kept = comparison.resubscribed.filter((name) => after.compiled.destinations.has(name));
  return risks(comparison, listing, 'lostWithoutNet', [...new Set([...kept, ...reached])].sort(), (name) => {
    leaving ??= diagrams.union(
      shifts.flatMap(({ way, place, region }) => (way === 'leaves' && isQueue(place) ? region : [])),
    );
    caught ??= sure(fallbacks);
    const policies = policiesOf(comparison, name);
    const now = placement.after.get(name) ?? mixed.space.budget.giveUp();
    const owed = diagrams.or(diagrams.and(now, placement.before.get(name) ?? NONE), diagrams.and(now, leaving));
    const confirm: Confirm = (sample) => {
      const { leaves, reaches } = moveOf(comparison, sample);
      const isOwed = placesOf(after.match(sample)).includes(name) && (!reaches.includes(name) || leaves.some(isQueue));
      const visible = filterView(sampleAttributes(sample)) !== undefined;
      return isOwed && visible && matching(policies, sample) < 2 && matching(fallbacks, sample) < 2;
    };
    return [diagrams.minus(diagrams.minus(owed, sure(policies)), caught), confirm];
  });
}

function risks(
  { mixed }: Comparison,
  listing: Listing,
  list: string,
  names: readonly string[],
  describe: (name: string) => [Region, Confirm],
): Risk[] {
  const { budget, diagrams } = mixed.space;
  const found = budget.share(STEPS_PER_LIST, () =>
    names.map((destination) => {
      const risk = budget.attempt(STEPS_PER_RISK, (): [Region, Confirm] => {
        const [region, confirm] = describe(destination);
        return [diagrams.and(region, mixed.possible()), confirm];
      });
      return { destination, risk };
    }),
  );
  return listing
    .take(
      list,
      found.filter(({ risk }) => risk?.[0] !== NONE),
    )
    .map(({ destination, risk }) => ({ destination, sample: (risk && mixed.find(...risk)) ?? null }));
}

function policiesOf({ before, after }: Comparison, name: string): (FilterPolicy | undefined)[] {
  return [policyOf(before, name), policyOf(after, name)];
}

function matching(policies: readonly (FilterPolicy | undefined)[], sample: Sample): number {
  return policies.filter((policy) => policy && matchesFilterPolicy(policy, sampleAttributes(sample))).length;
}
