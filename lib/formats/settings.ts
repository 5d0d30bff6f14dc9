// What the construct tells the router Lambda. The settings ship in the router Lambda's asset, beside its code.

import type { Filter } from '../filter/subscription';
import type { RouteDefinition } from '../routes/types';

export const SETTINGS_FILE = 'settings.json';
/** Present where the table has `test` functions: the user's module, bundled. */
export const ROUTES_MODULE = 'routes.js';

export const ENVIRONMENT = {
  unmatchedQueue: 'UNMATCHED_QUEUE_URL',
  planParameter: 'PLAN_PARAMETER',
  liveParameter: 'LIVE_PARAMETER',
  topicArn: 'TOPIC_ARN',
  fallbackQueue: 'FALLBACK_QUEUE_URL',
  /** The least time between two reads of the parameters by one instance. */
  refreshMillis: 'REFRESH_MILLIS',
  /** Set where the router discovers subscriptions: how many it reads in a second. */
  discoveryRate: 'DISCOVERY_READS_PER_SECOND',
  /** Comma-separated. */
  directoryParameters: 'DIRECTORY_PARAMETERS',
  /** How many more there are, each named by `groupDirectoryName`. */
  groupDirectories: 'GROUP_DIRECTORIES',
  /** Only with `registeredRoutes`, as is the next. */
  claimsPath: 'CLAIMS_PATH',
  /** Comma-separated. */
  fallbackDeadLetters: 'FALLBACK_DLQ_URLS',
  /** Only with `archive`, as is the next. */
  archiveBucket: 'ARCHIVE_BUCKET',
  archivePrefix: 'ARCHIVE_PREFIX',
} as const;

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
  /** As in `Subscription`. A replaced queue changes it, and so ends the instances that know the old URL. */
  readonly target?: string;
  readonly subscription?: Subscription;
}

export interface RouterSettings {
  readonly routerName: string;
  readonly fifo: boolean;
  readonly settleMillis: number;
  readonly trustLabelledAttributes: boolean;
  /** With the fallback among them. */
  readonly destinations: readonly DestinationSettings[];
  readonly definition: RouteDefinition;
  /** The routes whose `test` is in the routes module. */
  readonly tested: readonly string[];
}

export function claimsRecordName(liveParameter: string): string {
  return `${liveParameter}-claims`;
}
