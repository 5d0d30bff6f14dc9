// A running router as its Lambda knows it, for the commands that decide as it does.

import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { readDirectory, readPlans } from '../../aws/parameters';
import { type RouterState, StateTable } from '../../aws/state-table';
import type { Directory, Manifest } from '../../formats/directory';
import { FALLBACK, type PlanVersion, readPlan, resolveEntry, subscriptionOf } from '../../formats/plan-parameter';
import type { DestinationSettings } from '../../formats/settings';
import { latestState, type Timeline } from '../../formats/timeline';
import { claimRegistry } from '../../router/claims';
import { describeRouter, type RouterDescription } from '../../router/description';
import type { ClaimRegistry } from '../../router/registrations';
import type { RouteTable } from '../../routes/types';
import type { Aws } from '../connection/aws';
import { deployedClaims } from './claims';
import { readDeployedTable } from './table';

export interface RunningRouter extends RouterDescription {
  readonly manifest: Manifest;
  readonly directory: Directory;
  readonly timeline: RouterState['timeline'];
  /** As they are in Parameter Store now. */
  readonly claims: ClaimRegistry | undefined;
}

/** `given` takes the place of the deployed table. */
export async function readRunningRouter(aws: Aws, manifest: Manifest, given?: RouteTable): Promise<RunningRouter> {
  const routes = given ?? (await readDeployedTable(aws, manifest));
  const [directory, plans, timeline] = await Promise.all([
    readDirectory(aws.ssm, manifest.directory),
    readPlans(aws.ssm, manifest.plan, Infinity),
    readTimeline(aws, manifest),
  ]);
  const router = describeRouter(routes, deployedDestinations(manifest, directory, plans, timeline?.body), manifest);
  const claims = manifest.claims
    ? claimRegistry(router, (await deployedClaims(aws, manifest, directory, routes.definition.headers)).active)
    : undefined;
  return { ...router, manifest, directory, timeline, claims };
}

export async function readTimeline(aws: Aws, { stateTable }: Manifest): Promise<RouterState['timeline']> {
  return (await new StateTable(aws.client('dynamodb', DynamoDBClient), stateTable).read()).timeline;
}

/** As the latest plan has them. Where that holds only the digest of a policy, the timeline may have the policy. */
export function deployedDestinations(
  { fifo }: Manifest,
  directory: Directory,
  plans: readonly PlanVersion[],
  timeline: Timeline | undefined,
): DestinationSettings[] {
  const latest = readPlan(plans.at(-1)?.value ?? '', directory.keys());
  const destinations = [...directory].map(([name, entry]) => {
    const track = timeline?.tracks.find(({ destination }) => destination?.target === entry.target);
    const [stored, state] = [latest.get(name), track && latestState(track)];
    const planned =
      stored && resolveEntry(stored, typeof state === 'object' ? subscriptionOf(entry.target, state) : undefined);
    return { ...entry, name, subscription: planned && subscriptionOf(planned.target, planned) };
  });
  return [...destinations, { name: FALLBACK, raw: false, fifo, target: '' }];
}
