// Whether a running router's subscriptions are as they were deployed.

import { regionOf } from '../aws/addresses';
import { listSubscriptions } from '../aws/subscriptions';
import { type Manifest, queueUrlsOf } from '../formats/directory';
import { FALLBACK } from '../formats/plan-parameter';
import { compareSubscriptions, type Difference, overdue, UNKNOWN_PLAN } from '../router/drift/compare';
import { observeQueues } from '../router/drift/observe';
import { messageOf } from '../util/text';
import type { Aws } from './aws';
import { readDeployedPlans } from './deployed-plans';
import type { Directory } from './find-router';

export interface DriftStatus {
  /** Drift, and what a deploy that stopped half-way did not reach. */
  readonly differences: readonly Difference[];
  /** When the router's own check last recorded its findings. */
  readonly checkedAt: string | null;
  /** Why SNS could not be read now. Only what the router's own check recorded is then listed. */
  readonly error?: string;
}

export async function driftStatus(aws: Aws, manifest: Manifest, directory: Directory): Promise<DriftStatus> {
  const { topicArn, settleMillis } = manifest;
  let recorded: Difference[] = [];
  let checkedAt: string | null = null;
  try {
    const { record, destinations } = await readDeployedPlans(aws.ssm, manifest, directory);
    if (record.live?.seen.size || record.live?.drift.size) checkedAt = new Date(record.live.checkedAt).toISOString();
    recorded = [...(record.live?.drift ?? [])].flatMap(([destination, { until }]): Difference | [] =>
      until === undefined ? { destination, kind: 'drift', problem: "the router's last check found drift" } : [],
    );
    const sns = aws.sns(regionOf(topicArn));
    const queueUrls = queueUrlsOf(directory).set(FALLBACK, manifest.fallback);
    const states = await observeQueues(sns, await listSubscriptions(sns, topicArn), queueUrls);
    const differences = compareSubscriptions(record, destinations, states, settleMillis).flatMap(
      (difference): Difference | Difference[] => {
        const { destination, problem } = difference;
        if (problem !== UNKNOWN_PLAN) return difference;
        // The plan holds only a digest of this policy, which the router Lambda alone can compare.
        if (states.get(destination)?.status === 'missing')
          return { destination, kind: 'drift', problem: 'it has no subscription' };
        return recorded.filter((each) => each.destination === destination);
      },
    );
    return { differences: overdue(record, differences, settleMillis, Date.now()), checkedAt };
  } catch (error) {
    return { differences: recorded, checkedAt, error: messageOf(error) };
  }
}
