import { readDirectory } from '../../aws/parameters';
import { describeQueue, type QueueDepth } from '../../aws/queue-depth';
import type { DirectoryEntry } from '../../formats/directory';
import { messageOf } from '../../util/text';
import type { RetiredReading } from '../../verifier/check/retired';
import type { Aws } from '../connection/aws';
import { type ClaimsStatus, claimsStatus } from '../deployed/claims';
import { type DiscoveryStatus, discoveryStatus } from '../deployed/discovery';
import type { DeployedRouter } from '../deployed/find-router';
import { occupiedRetiredQueues } from '../deployed/retired';
import { readTimeline } from '../deployed/router';
import { type DriftStatus, driftStatus } from './drift';
import { type DeliveryStatus, deliveryStatus } from './failing';

export type QueueStatus = { readonly url: string; readonly oldestSeconds?: number } & (
  | QueueDepth
  | { readonly error: string }
);

export interface DestinationStatus {
  /** A destination has one of these two. */
  readonly queue?: QueueStatus;
  readonly topicArn?: string;
  readonly dlq: QueueStatus | undefined;
  readonly subscriptionDlq: QueueStatus;
}

export interface RetiredStatus extends Pick<RetiredReading, 'waiting' | 'error'> {
  readonly name: string;
  readonly url: string;
}

export interface RouterStatus {
  readonly router: string;
  readonly topicArn: string;
  readonly destinations: Readonly<Record<string, DestinationStatus>>;
  readonly fallback: DestinationStatus;
  readonly unmatched: QueueStatus;
  /** The hold queue. It counts packs, each of which holds up to a batch of messages. */
  readonly held: QueueStatus;
  /** Queues that have left the stack, and hold messages. `name` is their destination's. */
  readonly retired: readonly RetiredStatus[];
  /** Why that list may lack some. */
  readonly retiredError?: string | undefined;
  /** After a failed deploy that was rolled back, the stack is whole again and has not `failed`. */
  readonly stack: { readonly status: string; readonly failed: boolean; readonly rolledBack: boolean };
  readonly deliveries: DeliveryStatus;
  readonly drift: DriftStatus;
  /** Only with `registeredRoutes`. */
  readonly claims?: ClaimsStatus;
  /** Where the router discovers subscriptions. */
  readonly discovery?: DiscoveryStatus;
}

export async function routerStatus(aws: Aws, manifest: DeployedRouter): Promise<RouterStatus> {
  // One queue that is gone, or is another account's, must not hide the others.
  const depthOf = (url: string): Promise<QueueStatus> =>
    describeQueue(aws.sqs, url).then(
      ({ depth }) => ({ url, ...depth }),
      (error: Error) => ({ url, error: error.message }),
    );
  const queuesOf = async (entry: DirectoryEntry): Promise<DestinationStatus> => ({
    ...(entry.kind === 'queue' ? { queue: await depthOf(entry.url) } : { topicArn: entry.topicArn }),
    dlq: entry.dlq === undefined ? undefined : await depthOf(entry.dlq),
    subscriptionDlq: await depthOf(entry.subscriptionDlq),
  });
  const directory = await readDirectory(aws.ssm, manifest.directory);
  const [status, deliveries] = [manifest.stackStatus, deliveryStatus(aws, manifest, directory)];
  const [timeline, error] = await readTimeline(aws, manifest).then(
    (found) => [found] as const,
    (cause) => [undefined, messageOf(cause)] as const,
  );
  const destinations = [...directory]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(async ([name, entry]) => [name, await queuesOf(entry)] as const);
  return {
    router: manifest.routerName,
    topicArn: manifest.topicArn,
    destinations: Object.fromEntries(await Promise.all(destinations)),
    fallback: {
      queue: await depthOf(manifest.fallback),
      dlq: await depthOf(manifest.fallbackDlq),
      subscriptionDlq: await depthOf(manifest.fallbackSubscriptionDlq),
    },
    ...(manifest.claims && { claims: await claimsStatus(aws, manifest, directory) }),
    unmatched: await depthOf(manifest.unmatched),
    held: await depthOf(manifest.hold),
    ...(await occupiedRetiredQueues(aws, manifest).then(
      (readings) => ({ retired: readings.map(({ queue: { name, url }, ...depth }) => ({ name, url, ...depth })) }),
      (cause) => ({ retired: [], retiredError: messageOf(cause) }),
    )),
    stack: { status, failed: status.endsWith('_FAILED'), rolledBack: status.startsWith('UPDATE_ROLLBACK_COMPLETE') },
    deliveries: await deliveries,
    drift: await driftStatus(aws, manifest, directory, timeline, error),
    ...(manifest.discoverSubscriptions && { discovery: discoveryStatus(manifest, timeline, error) }),
  };
}
