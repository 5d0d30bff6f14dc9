// What SNS has done with a message. A changed policy takes effect at some unknown moment within the settle time, so
// SNS is certain to have delivered only if it would under every plan that was live in that time before the publish.

import { type FilterPolicy, type PolicyTest, policyTest } from '../filter/match';
import type { PlanVersion } from '../formats/plan-parameter';
import { type PlanEntry, readPlan, writePlan } from '../formats/plan-parameter';
import type { DestinationSettings } from '../formats/settings';
import type { Reading } from '../routes/read-message';

export type Delivered = 'yes' | 'no' | 'maybe';

export interface SnsHistory {
  delivered(destination: string, message: Reading, publishedAt: string): Delivered;
}

type DeliveryPredicate = (message: Reading) => Delivered;

interface PlanInterval {
  readonly from: number;
  readonly until: number;
  readonly predicates: ReadonlyMap<string, DeliveryPredicate>;
}

export class PlanHistory implements SnsHistory {
  private readonly intervals: readonly PlanInterval[];
  /** From this time on only the last plan counts. It is an ISO text, so that most timestamps need no parsing. */
  private readonly settledAt: string;

  constructor(
    versions: readonly PlanVersion[],
    destinations: readonly DestinationSettings[],
    private readonly settleMillis: number,
  ) {
    const sorted = versions.toSorted((a, b) => a.version - b.version);
    const [first, last] = [sorted[0], sorted.at(-1)];
    if (!first || !last) throw new Error('The plan parameter has no history.');
    const interval = (value: string, from: number, until: number): PlanInterval => ({
      from,
      until,
      predicates: predicatesOf(value, destinations),
    });
    const intervals = sorted.map(({ value, since, version }, at) =>
      interval(value, version === 1 ? -Infinity : since, sorted[at + 1]?.since ?? Infinity),
    );
    // Parameter Store keeps 100 versions. Of the time before them, nothing is known.
    if (first.version > 1) intervals.unshift({ from: -Infinity, until: first.since, predicates: new Map() });
    // Mid-deploy, or after a stale read, the last version is not this function's own, and either may be live.
    const own = writePlan(destinations);
    const unsettled = last.value !== own;
    if (unsettled) intervals.push(interval(own, last.since, Infinity));
    this.intervals = intervals;
    this.settledAt = unsettled ? '~' : intervals.length === 1 ? '' : new Date(last.since + settleMillis).toISOString();
  }

  delivered(destination: string, message: Reading, publishedAt: string): Delivered {
    if (publishedAt > this.settledAt) return this.intervals.at(-1)?.predicates.get(destination)?.(message) ?? 'no';
    const time = Date.parse(publishedAt);
    const [verdict = 'maybe', ...others] = this.intervals
      .filter(({ from, until }) => from <= time && until > time - this.settleMillis)
      .map(({ predicates }) => predicates.get(destination)?.(message) ?? 'no');
    return others.every((other) => other === verdict) ? verdict : 'maybe';
  }
}

function predicatesOf(plan: string, destinations: readonly DestinationSettings[]): Map<string, DeliveryPredicate> {
  const entries = readPlan(plan);
  return new Map(
    destinations.map((destination) => [destination.name, predicateOf(entries.get(destination.name), destination)]),
  );
}

function predicateOf(entry: PlanEntry | undefined, { subscription: own }: DestinationSettings): DeliveryPredicate {
  if (!entry) return () => 'no';
  if ('digest' in entry) return own?.digest === entry.digest ? policyPredicate(own.policy, 'yes') : () => 'maybe';
  // A subscription to another queue, or in another form, may not be a delivery to this destination as it is now.
  return policyPredicate(entry.policy, entry.target === own?.target ? 'yes' : 'maybe');
}

function policyPredicate(policy: FilterPolicy, ifMatched: Delivered): DeliveryPredicate {
  if (Object.keys(policy).length === 0) return () => ifMatched;
  let test: PolicyTest | undefined;
  return ({ visibility, values }) => {
    test ??= policyTest(policy);
    return visibility === 'yes' && test(values) ? ifMatched : 'no';
  };
}
