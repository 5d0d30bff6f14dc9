// Whether a running router's subscriptions are as they were deployed.

import { regionOf } from '../../aws/addresses';
import { readPlans } from '../../aws/parameters';
import type { RouterState } from '../../aws/state-table';
import type { Directory, Manifest } from '../../formats/directory';
import type { PlanVersion } from '../../formats/plan-parameter';
import type { Difference } from '../../formats/timeline';
import { messageOf } from '../../util/text';
import { plansNeededFrom } from '../../verifier/check/advance';
import { compareSubscriptions, NO_SUBSCRIPTION, overdue, UNKNOWN_PLAN } from '../../verifier/check/compare';
import { readOwn } from '../../verifier/check/read-own';
import type { Aws } from '../connection/aws';
import { deployedDestinations } from '../deployed/router';

export interface DriftStatus {
  /** Drift, and what a deploy that stopped half-way did not reach. */
  readonly differences: readonly Difference[];
  /** When the fallback subscription was deleted or filtered, in the last 14 days. `until` is null while it is. */
  readonly outages: readonly { readonly from: string; readonly until: string | null }[];
  /** When the router's own check last recorded its findings. */
  readonly checkedAt: string | null;
  /** Why SNS or the timeline could not be read now. What could be read is still listed. */
  readonly error?: string | undefined;
}

export async function driftStatus(
  aws: Aws,
  manifest: Manifest,
  directory: Directory,
  timeline: RouterState['timeline'],
  timelineError?: string,
): Promise<DriftStatus> {
  const { settleMillis } = manifest;
  const { differences: recorded = [], outages = [] } = timeline?.body ?? {};
  const text = (time: number | undefined): string | null => (time === undefined ? null : new Date(time).toISOString());
  const known = {
    outages: outages.map(({ from, until }) => ({ from: text(from) as string, until: text(until) })),
    checkedAt: text(timeline?.mark.checkedAt),
  };
  try {
    const own = await readOwn((arn) => aws.sns(regionOf(arn)), { ...manifest, directory });
    if (own.denials[0]) throw own.denials[0];
    const plans = await readPlans(aws.ssm, manifest.plan, plansNeededFrom(timeline?.body, settleMillis));
    const destinations = deployedDestinations(manifest, directory, plans, timeline?.body);
    const byName = new Map(destinations.map((each) => [each.name, each]));
    const differences = compareSubscriptions(plans, byName, directory, own).flatMap(
      (difference): Difference | Difference[] => {
        const { destination, problem } = difference;
        if (problem !== UNKNOWN_PLAN) return difference;
        // The plan holds only a digest of this policy, which the router Lambda alone can compare.
        if (own.queues.get(destination)?.status === 'missing')
          return { destination, kind: 'drift', problem: NO_SUBSCRIPTION };
        return recorded.filter((each) => each.destination === destination && each.problem !== NO_SUBSCRIPTION);
      },
    );
    return {
      differences: overdue(differences, plans.at(-1) as PlanVersion, settleMillis),
      ...known,
      error: timelineError,
    };
  } catch (error) {
    return { differences: recorded, ...known, error: messageOf(error) };
  }
}
