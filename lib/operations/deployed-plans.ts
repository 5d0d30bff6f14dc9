import type { SSMClient } from '@aws-sdk/client-ssm';
import type { Manifest } from '../formats/directory';
import { FALLBACK, readPlan, resolveEntry, subscriptionOf } from '../formats/plan-parameter';
import type { DestinationSettings } from '../formats/settings';
import type { PlanRecord } from '../router/history';
import { PlanReader } from '../router/plan-reader';
import type { Directory } from './find-router';

export interface DeployedPlans {
  readonly record: PlanRecord;
  /** As the latest plan has them. */
  readonly destinations: readonly DestinationSettings[];
}

/** A policy that the parameter holds only as a digest vouches for nothing here, which gives repeats and no loss. */
export async function readDeployedPlans(
  ssm: SSMClient,
  manifest: Manifest,
  directory: Directory,
): Promise<DeployedPlans> {
  const reader = new PlanReader(ssm, manifest);
  await reader.refresh();
  await reader.reachBack(0);
  const latest = readPlan(reader.record.versions.at(-1)?.value ?? '', directory.keys());
  const destinations = [...directory, [FALLBACK, { raw: false, fifo: manifest.fifo }] as const].map(
    ([name, { raw, fifo }]) => {
      const entry = latest.get(name);
      const planned = entry && resolveEntry(entry, undefined);
      return {
        name,
        raw,
        fifo,
        target: planned?.target,
        subscription: planned && subscriptionOf(planned.target, planned),
      };
    },
  );
  return { record: reader.record, destinations };
}
