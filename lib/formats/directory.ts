// Where a deployed router's queues are. Their URLs outgrow a function's environment and a stack's outputs, so they
// are kept in parameters, which the manifest output lists.

import type { ArchiveLocation } from './archive';
import type { DestinationSettings } from './settings';

/** The name of a stack output ends in this, or has only a hash after it. */
export const MANIFEST_OUTPUT = 'SnsRouterManifest';

/** The commands work only on a stack with this one. */
export const MANIFEST_VERSION = 2;

export interface Manifest {
  readonly v: typeof MANIFEST_VERSION;
  readonly routerName: string;
  readonly topicArn: string;
  readonly fifo: boolean;
  readonly typeHeader: string;
  /** As a table declares them, without their known values. */
  readonly headers: Readonly<Record<string, string | { readonly type: string; readonly from: string }>>;
  /** `tableDigest` of the deployed table. */
  readonly table: string;
  readonly unmatched: string;
  readonly fallback: string;
  readonly fallbackDlq: string;
  readonly fallbackSubscriptionDlq: string;
  readonly hold: string;
  readonly stateTable: string;
  readonly directory: readonly string[];
  /** The path of `registeredRoutes`. */
  readonly claims?: string;
  /** The plan parameter. */
  readonly plan: string;
  readonly settleMillis: number;
  /** The router Lambda's name. It answers `TABLE_REQUEST`. */
  readonly function: string;
  /** Present where the router has turned body filters off. */
  readonly bodyFilters?: false;
  /** Present where the router Lambda does not see every message. */
  readonly safetyNet?: false;
  readonly trustLabelledAttributes?: boolean;
  readonly archive?: ArchiveLocation;
  readonly discoverSubscriptions?: boolean;
}

/** Each parameter holds a JSON object of these by destination name. */
export type DirectoryEntry = QueueDirectoryEntry | TopicDirectoryEntry;

export type Directory = ReadonlyMap<string, DirectoryEntry>;

/** The commands have no other way to learn these. */
type SharedSettings = Omit<DestinationSettings, 'name' | 'subscription'>;

export interface QueueDirectoryEntry extends SharedSettings {
  readonly kind: 'queue';
  readonly url: string;
  /** The queue is the user's own. */
  readonly sharedQueue?: boolean;
  /** Unknown for a user's own queue that has none, or is imported. */
  readonly dlq?: string;
  readonly subscriptionDlq: string;
  /** The `dlq` is the user's own, so it may hold other queues' messages. */
  readonly sharedDlq?: boolean;
}

export interface TopicDirectoryEntry extends SharedSettings {
  readonly kind: 'topic';
  readonly topicArn: string;
  /** Holds what the topic denied the router Lambda or had no subscriber for, each in the form of a parked message. */
  readonly subscriptionDlq: string;
  /** One app defines this topic and the router's. Any cycle that synth did not refuse then has another, counted hop. */
  readonly sameApp?: boolean;
  /** A subscriber is an email address, which the commands must not flood. */
  readonly email?: boolean;
  /** Holds what SNS could not deliver to a subscriber. */
  readonly dlq?: string;
}

/** By destination, of those that have a queue. */
export function queueUrlsOf(directory: Directory): Map<string, string> {
  return new Map(
    [...directory].flatMap(([name, entry]) => (entry.kind === 'queue' ? [[name, entry.url] as const] : [])),
  );
}

export function directoryNames(planParameter: string, count: number): string[] {
  return Array.from({ length: count }, (_, at) => `${planParameter}-directory-${at}`);
}
