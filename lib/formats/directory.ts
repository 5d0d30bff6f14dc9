// Where a deployed router's queues are. Their URLs outgrow a function's environment and a stack's outputs, so they
// are kept in parameters, which the manifest output lists.

import type { ValueType } from '../routes/table';
import type { ArchiveLocation } from './archive';
import type { Delivery } from './settings';

/** The name of a stack output ends in this, or has only a hash after it. */
export const MANIFEST_OUTPUT = 'SnsRouterManifest';

export interface Manifest {
  readonly v: 1;
  readonly routerName: string;
  readonly topicArn: string;
  readonly fifo: boolean;
  readonly typeHeader: string;
  /** The attributes that hold one value. */
  readonly headers: Readonly<Record<string, ValueType>>;
  /** Lists, and headers from the body or the subject, if the table has any. */
  readonly declarations?: Readonly<Record<string, { readonly type: string; readonly from?: string }>>;
  /** A digest of the deployed table with its keys in the order written. The first release knows only this one. */
  readonly table: string;
  /** `tableDigest` of the deployed table. The first release's manifests lack it. */
  readonly canonicalTable?: string;
  readonly unmatched: string;
  readonly fallback: string;
  readonly fallbackDlq: string;
  readonly fallbackSubscriptionDlq: string;
  readonly directory: readonly string[];
  /** The path of `registeredRoutes`. */
  readonly claims?: string;
  /** The plan parameter. With the settle time, it tells a redrive what SNS has already delivered. */
  readonly plan: string;
  readonly settleMillis: number;
  /** The live parameter. A stack from the first release has none. */
  readonly live?: string;
  /** The router Lambda's name, where it answers `TABLE_REQUEST`. The first release's does not. */
  readonly function?: string;
  /** Present where the router has turned body filters off. */
  readonly bodyFilters?: false;
  readonly trustLabelledAttributes?: boolean;
  readonly archive?: ArchiveLocation;
  readonly discoverSubscriptions?: boolean;
}

/** Each parameter holds a JSON object of these by destination name. */
export type DirectoryEntry = QueueDirectoryEntry | TopicDirectoryEntry;

export interface QueueDirectoryEntry extends Delivery {
  readonly url: string;
  /** Unknown for a user's own queue that has none, or is imported. */
  readonly dlq?: string;
  readonly subscriptionDlq: string;
  /** The `dlq` is the user's own, so it may hold other queues' messages. */
  readonly sharedDlq?: boolean;
}

export interface TopicDirectoryEntry extends Delivery {
  readonly topicArn: string;
  /** Holds what the topic denied the router Lambda, each in the form of a parked message. */
  readonly subscriptionDlq: string;
  /** How many there are, where the router made the topic for them. */
  readonly subscribers?: number;
  /** Holds what SNS could not deliver to a subscriber. */
  readonly dlq?: string;
}

/** By destination, of those that have a queue. */
export function queueUrlsOf(directory: ReadonlyMap<string, DirectoryEntry>): Map<string, string> {
  return new Map([...directory].flatMap(([name, entry]) => ('url' in entry ? [[name, entry.url] as const] : [])));
}

/** The name of a parameter that lists destinations in groups. They count from 0. */
export function groupDirectoryName(planParameter: string, at: number): string {
  return `${planParameter}-groups-${at}`;
}
