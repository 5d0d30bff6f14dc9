// What the construct tells the router Lambda. The settings ship in the router Lambda's asset, beside its code.

import type { Filter } from '../filter/subscription';
import type { RouteDefinition } from '../routes/types';

export const SETTINGS_FILE = 'settings.json';
/** Present where the table has `test` functions: the user's module, bundled. */
export const ROUTES_MODULE = 'routes.js';

export const ENVIRONMENT = {
  topicArn: 'TOPIC_ARN',
  fallbackQueue: 'FALLBACK_QUEUE_URL',
  fallbackDlq: 'FALLBACK_DLQ_URL',
  fallbackSubscriptionDlq: 'FALLBACK_SUBSCRIPTION_DLQ_URL',
  unmatchedQueue: 'UNMATCHED_QUEUE_URL',
  holdQueue: 'HOLD_QUEUE_URL',
  stateTable: 'STATE_TABLE',
  planParameter: 'PLAN_PARAMETER',
  /** How many parameters the directory has. */
  directorySize: 'DIRECTORY_SIZE',
  /** Only with `registeredRoutes`. */
  claimsPath: 'CLAIMS_PATH',
  /** Only with `archive`, as is the next. */
  archiveBucket: 'ARCHIVE_BUCKET',
  archivePrefix: 'ARCHIVE_PREFIX',
} as const;

/** What AWS makes the router Lambda wait for. The local runtime has no such delays, and sets these variables. */
export const PACING = {
  /** The least time between two reads of the state table by one instance, and the longest that it gathers counts. */
  refreshMillis: { variable: 'REFRESH_MILLIS', onAws: 30_000 },
  /** How long a change of a subscription can take to show in SNS's listings. */
  listingLagMillis: { variable: 'LISTING_LAG_MILLIS', onAws: 60_000 },
  /** SNS allows 30 in the smallest regions. */
  snsReadsPerSecond: { variable: 'SNS_READS_PER_SECOND', onAws: 20 },
} as const;

/** What the schedule sends. */
export const CHECK_REQUEST = { Records: [], scheduled: true } as const;

export interface CheckReply {
  /** The digest of the timeline, if the check read SNS and stored it. */
  readonly timeline?: string | undefined;
}

/** How a destination's queue takes messages. */
export interface Delivery {
  readonly raw: boolean;
  readonly fifo: boolean;
}

export interface Subscription extends Filter {
  /** A digest of the topic, the queue and the form of delivery. */
  readonly target: string;
  /** A digest of the target and the filter. */
  readonly digest: string;
}

export interface DestinationSettings extends Delivery {
  readonly name: string;
  /** As in `Subscription`. A replaced queue or topic changes it, and so ends the instances that know the old one. */
  readonly target: string;
  readonly subscription?: Subscription | undefined;
  /** How many there are, where the router made a topic for them. */
  readonly subscribers?: number | undefined;
  /** How many of those are queues with raw delivery. */
  readonly rawSubscribers?: number | undefined;
  /** The name that messages from before a rename know it by. */
  readonly renamedFrom?: string | undefined;
}

/** Whether a queue gets the destination's messages without their envelopes, which SQS does not allow for all. */
export function reachesRawQueue({ raw, rawSubscribers }: Pick<DestinationSettings, 'raw' | 'rawSubscribers'>): boolean {
  return raw || Boolean(rawSubscribers);
}

export interface RouterSettings {
  readonly routerName: string;
  readonly fifo: boolean;
  readonly settleMillis: number;
  readonly trustLabelledAttributes: boolean;
  readonly discoverSubscriptions: boolean;
  /** With the fallback among them. */
  readonly destinations: readonly DestinationSettings[];
  readonly definition: RouteDefinition;
  /** The routes whose `test` is in the routes module. */
  readonly tested: readonly string[];
}
