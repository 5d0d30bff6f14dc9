// The drift check. It runs once a minute, and is the only writer of the live parameter.

import { SNSClient } from '@aws-sdk/client-sns';
import { PutParameterCommand, type SSMClient } from '@aws-sdk/client-ssm';
import { createClient } from '../../aws/clients';
import { listSubscriptions } from '../../aws/subscriptions';
import { HEARTBEAT_MILLIS, writeLive } from '../../formats/live-parameter';
import type { PlanVersion } from '../../formats/plan-parameter';
import type { RouterSettings } from '../../formats/settings';
import { discover } from '../discovery/discover';
import type { PlanReader } from '../plan-reader';
import { compareSubscriptions, type Difference, nextLiveState, overdue } from './compare';
import { observeQueues } from './observe';

export interface DriftCheck {
  readonly settings: RouterSettings;
  readonly ssm: SSMClient;
  readonly reader: PlanReader;
  readonly topicArn: string;
  readonly liveParameter: string;
  /** By destination, with the fallback. */
  readonly queueUrls: ReadonlyMap<string, string>;
  /** Reads a second, if the router discovers the topic's other subscriptions. */
  readonly discoveryRate: number | undefined;
  /** Takes what someone must put right, before discovery can fail. */
  report(differences: Difference[]): void;
}

let sns: SNSClient | undefined;

export async function checkDrift({
  settings,
  ssm,
  reader,
  topicArn,
  liveParameter,
  queueUrls,
  discoveryRate,
  report,
}: DriftCheck): Promise<void> {
  const { destinations, settleMillis } = settings;
  sns ??= createClient(SNSClient, { timeoutMillis: 4_000, maxAttempts: 6 });
  // SNS first: a deploy writes its plan before it changes a subscription, so the plans then explain all that we saw.
  const startedAt = Date.now();
  const listed = await listSubscriptions(sns, topicArn, discoveryRate);
  const states = await observeQueues(sns, listed, queueUrls);
  const endedAt = Date.now();
  await reader.refresh();
  await reader.reachBack(endedAt + settleMillis);

  const { record } = reader;
  const { live, versions } = record;
  if (!live) throw new Error(`The parameter ${liveParameter} is missing. The stack must create it again.`);
  const differences = compareSubscriptions(record, destinations, states, settleMillis);
  const next = {
    ...nextLiveState(live, versions.at(-1) as PlanVersion, differences, { startedAt, endedAt }),
    discovery: discoveryRate ? live.discovery : undefined,
  };
  const changed = writeLive({ ...next, checkedAt: live.checkedAt }) !== writeLive(live);
  if (changed || startedAt - live.checkedAt >= HEARTBEAT_MILLIS) {
    await ssm.send(new PutParameterCommand({ Name: liveParameter, Value: writeLive(next), Overwrite: true }));
  }
  report(overdue({ versions, live: next }, differences, settleMillis, endedAt));
  if (!discoveryRate) return;
  const run = { sns, ssm, liveParameter, listed, startedAt, settleMillis, callsPerSecond: discoveryRate };
  await discover({ ...run, record: { versions, live: next }, queueUrls: queueUrls.values() });
}
