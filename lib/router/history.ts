// What SNS has done with a message. A changed policy takes effect at some unknown moment, so SNS is certain to have
// delivered only if it would under every plan that may have been live at the publish. A plan may be live from when
// it is written until the settle time after a later one was seen in SNS.

import type { Delivered } from '../filter/match';
import { filterTest } from '../filter/subscription';
import { EVERY_DESTINATION, type LiveState } from '../formats/live-parameter';
import { type PlanEntry, type PlanVersion, readPlan, resolveEntry, writePlan } from '../formats/plan-parameter';
import type { DestinationSettings } from '../formats/settings';
import type { Reading } from '../routes/read-message';

export interface SnsHistory {
  delivered(destination: string, message: Reading, publishedAt: string): Delivered;
}

/** What the parameters hold. */
export interface PlanRecord {
  /** The latest, and as many before it as were read, oldest first. */
  readonly versions: readonly PlanVersion[];
  readonly live: LiveState | undefined;
}

type DeliveryPredicate = (message: Reading) => Delivered;

interface PlanInterval {
  readonly from: number;
  readonly until: number;
  readonly predicates: ReadonlyMap<string, DeliveryPredicate>;
}

/** When SNS was first known to hold this plan or a later one. It is `Infinity` until then. */
export function seenAt({ versions, live }: PlanRecord, from: number, settleMillis: number): number {
  const times = versions.slice(from).map(({ version, since }) => {
    const seen = live?.seen.get(version);
    // A parameter that was deleted and created again repeats its version numbers.
    if (seen !== undefined && seen >= since) return seen;
    // Nobody was looking then. If SNS never got that plan, the first check finds drift.
    return !live || since + settleMillis < live.since ? since : Infinity;
  });
  return Math.min(...times);
}

export class PlanHistory implements SnsHistory {
  private readonly intervals: readonly PlanInterval[];
  private readonly drift: LiveState['drift'] | undefined;
  /** From this time on only the last plan counts. It is an ISO text, so that most timestamps need no parsing. */
  private readonly settledAt: string;

  constructor(
    record: PlanRecord,
    destinations: readonly DestinationSettings[],
    private readonly settleMillis: number,
  ) {
    const { versions, live } = record;
    const [first, last] = [versions[0], versions.at(-1)];
    if (!first || !last)
      throw new Error('The plan parameter is missing. Deploy the stack so that it is created again.');
    const endBefore = (at: number): number => seenAt(record, at, settleMillis) + settleMillis;
    const intervals = versions.map(({ value, since, version }, at) => ({
      from: version === 1 ? -Infinity : since,
      until: endBefore(at + 1),
      predicates: predicatesOf(value, destinations),
    }));
    // Of the versions that were not read, or that Parameter Store no longer keeps, nothing is known.
    if (first.version > 1) intervals.unshift({ from: -Infinity, until: endBefore(0), predicates: new Map() });
    // In an instance that outlives a deploy, or after a stale read, the last version is not this instance's own.
    const own = writePlan(destinations);
    if (last.value !== own)
      intervals.push({ from: last.since, until: Infinity, predicates: predicatesOf(own, destinations) });
    this.intervals = intervals;
    this.drift = live?.drift.size ? live.drift : undefined;
    const settled = Math.max(0, ...intervals.slice(0, -1).map(({ until }) => until));
    this.settledAt = settled === Infinity ? '~' : settled === 0 ? '' : new Date(settled).toISOString();
  }

  delivered(destination: string, message: Reading, publishedAt: string): Delivered {
    if (this.drift && (this.drifted(destination, publishedAt) || this.drifted(EVERY_DESTINATION, publishedAt))) {
      return 'maybe';
    }
    if (publishedAt > this.settledAt) return this.intervals.at(-1)?.predicates.get(destination)?.(message) ?? 'no';
    const time = Date.parse(publishedAt);
    const [verdict = 'maybe', ...others] = this.intervals
      .filter(({ from, until }) => from <= time && time < until)
      .map(({ predicates }) => predicates.get(destination)?.(message) ?? 'maybe');
    return others.every((other) => other === verdict) ? verdict : 'maybe';
  }

  private drifted(name: string, publishedAt: string): boolean {
    const interval = this.drift?.get(name);
    if (!interval) return false;
    const time = Date.parse(publishedAt);
    return !(time < interval.from || time >= (interval.until ?? Infinity) + this.settleMillis);
  }
}

function predicatesOf(plan: string, destinations: readonly DestinationSettings[]): Map<string, DeliveryPredicate> {
  const entries = readPlan(
    plan,
    destinations.map(({ name }) => name),
  );
  return new Map(destinations.map((each) => [each.name, predicateOf(entries.get(each.name), each)]));
}

function predicateOf(entry: PlanEntry | undefined, { subscription: own }: DestinationSettings): DeliveryPredicate {
  if (!entry) return () => 'no';
  const planned = resolveEntry(entry, own);
  if (!planned) return () => 'maybe';
  const test = filterTest(planned);
  // A subscription to another queue, or in another form, may not be a delivery to this destination as it is now.
  // And SNS changes scope and policy in two steps, between which it can refuse what both plans deliver.
  const isSame = planned.target === own?.target && planned.scope === own.scope;
  return isSame ? test : (message) => (test(message) === 'no' ? 'no' : 'maybe');
}
