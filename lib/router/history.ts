// What SNS has done with a message. A changed policy takes effect at some unknown moment within the settle time, so
// SNS is certain to have delivered only if it would under every plan that was live in that time before the publish.

import { type FilterPolicy, type PolicyTest, policyTest } from '../filter/match';
import type { PlanVersion } from '../formats/plan-parameter';
import { type PlanEntry, readPlan, writePlan } from '../formats/plan-parameter';
import type { DestinationSettings } from '../formats/settings';
import type { Inspection } from './inspect';

export type Delivered = 'yes' | 'no' | 'maybe';

export interface SnsHistory {
  delivered(destination: string, message: Inspection, publishedAt: string): Delivered;
}

type Judge = (message: Inspection) => Delivered;

interface Era {
  readonly from: number;
  readonly until: number;
  readonly judges: ReadonlyMap<string, Judge>;
}

export class PlanHistory implements SnsHistory {
  private readonly eras: readonly Era[];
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
    const era = (value: string, from: number, until: number): Era => ({
      from,
      until,
      judges: judgesOf(value, destinations),
    });
    const eras = sorted.map(({ value, since, version }, at) =>
      era(value, version === 1 ? -Infinity : since, sorted[at + 1]?.since ?? Infinity),
    );
    // Parameter Store keeps 100 versions. Of the time before them, nothing is known.
    if (first.version > 1) eras.unshift({ from: -Infinity, until: first.since, judges: new Map() });
    // Mid-deploy, or after a stale read, the last version is not this function's own, and either may be live.
    const own = writePlan(destinations);
    const unsettled = last.value !== own;
    if (unsettled) eras.push(era(own, last.since, Infinity));
    this.eras = eras;
    this.settledAt = unsettled ? '~' : eras.length === 1 ? '' : new Date(last.since + settleMillis).toISOString();
  }

  delivered(destination: string, message: Inspection, publishedAt: string): Delivered {
    if (publishedAt > this.settledAt) return this.eras.at(-1)?.judges.get(destination)?.(message) ?? 'no';
    const time = Date.parse(publishedAt);
    const [verdict = 'maybe', ...others] = this.eras
      .filter(({ from, until }) => from <= time && until > time - this.settleMillis)
      .map(({ judges }) => judges.get(destination)?.(message) ?? 'no');
    return others.every((other) => other === verdict) ? verdict : 'maybe';
  }
}

function judgesOf(snapshot: string, destinations: readonly DestinationSettings[]): Map<string, Judge> {
  const entries = readPlan(snapshot);
  return new Map(
    destinations.map((destination) => [destination.name, judgeOf(entries.get(destination.name), destination)]),
  );
}

function judgeOf(entry: PlanEntry | undefined, { subscription: own }: DestinationSettings): Judge {
  if (!entry) return () => 'no';
  if ('digest' in entry) return own?.digest === entry.digest ? policyJudge(own.policy, 'yes') : () => 'maybe';
  // A subscription to another queue, or in another form, may not be a delivery to this destination as it is now.
  return policyJudge(entry.policy, entry.target === own?.target ? 'yes' : 'maybe');
}

function policyJudge(policy: FilterPolicy, ifMatched: Delivered): Judge {
  if (Object.keys(policy).length === 0) return () => ifMatched;
  let test: PolicyTest | undefined;
  return ({ visible, headers }) => {
    test ??= policyTest(policy);
    return visible && test(headers) ? ifMatched : 'no';
  };
}
