// What the drift check has seen of the topic's subscriptions (ARCHITECTURE.md). Times are epoch milliseconds.

import type { Filter } from '../filter/subscription';

export interface Timeline extends Changing {
  readonly tracks: readonly Track[];
  /** A digest of the directory that the tracks were named by. */
  readonly directory: string;
  /** When the latest plan that the check knows of was written. */
  readonly planAt: number;
  /** When the latest plan that it has seen in SNS was written. */
  readonly appliedAt: number;
  /** What someone must put right. */
  readonly differences: readonly Difference[];
  /** The ARN of the fallback's subscription, if it has one. */
  readonly fallback?: string | undefined;
  /** When that was deleted or filtered, so that the router did not see every message. */
  readonly outages: readonly Outage[];
  /** Only with `discoverSubscriptions`. */
  readonly discovery?: Discovery | undefined;
}

export interface Changing {
  /** Oldest first. */
  readonly changes?: readonly Change[] | undefined;
}

export interface Change {
  /** When a check saw it. */
  readonly at: number;
  /** As in the counts. */
  readonly receiver: string;
  readonly change: 'subscribed' | 'left' | 'changed-filter';
}

/** How far the timeline reaches. It moves at every check, and the timeline only when something has changed. */
export interface Progress {
  readonly checkedAt: number;
  /** The timeline holds every state that a message published by this time can have met. */
  readonly coveredUntil: number;
  /** The same without the plans standing in. It is earlier only while SNS denies the listing. */
  readonly listedUntil: number;
  /** The id after which the next check goes on reading the subscriptions that take nothing. */
  readonly cursor: string;
}

/** The history of one queue's or endpoint's subscription, across the ARNs that it has had. */
export interface Track extends SubscriptionName {
  readonly key: string;
  /** Set if it is or was the router's own. `target` is as in the directory. */
  readonly destination?: { readonly name: string; readonly target: string } | undefined;
  /** They overlap while it is unknown which holds. The last is the latest that was read, and has no end. */
  readonly spans: readonly Span[];
}

export interface SubscriptionName {
  /** What follows the topic's ARN in the subscription's. It is empty while there is no confirmed subscription. */
  readonly id: string;
  readonly protocol: string;
  /** Only if it is an ARN: a URL can hold a secret, and an address is personal. */
  readonly endpoint?: string | undefined;
}

/** SNS may have applied `state` to a message published from `from` and before `until`. */
export interface Span {
  readonly from: number;
  readonly until?: number | undefined;
  readonly state: State;
}

export type State = Subscribed | 'absent' | 'unknown';

export interface Subscribed extends Filter {
  readonly raw: boolean;
}

export interface Difference {
  readonly destination: string;
  /** `pending`: a deploy may not have reached it yet. `drift`: no plan accounts for it. */
  readonly kind: 'pending' | 'drift';
  readonly problem: string;
}

export interface Outage {
  readonly from: number;
  /** Absent while it lasts. */
  readonly until?: number | undefined;
}

/** The other subscriptions that have no track. */
export interface Discovery {
  readonly ignored: readonly IgnoredSubscription[];
  /** They get every message, so they say nothing of whether anyone wants one. */
  readonly unfiltered: readonly UnfilteredSubscription[];
  /** The ids of those in the very first listing that have yet to be read. */
  readonly unread: readonly string[];
}

export interface UnfilteredSubscription extends SubscriptionName {
  readonly raw: boolean;
  /** When it was first read with no filter, or 0 if that was the topic's very first reading. */
  readonly from: number;
}

export interface IgnoredSubscription extends SubscriptionName {
  readonly problem: 'unconfirmed' | 'unreadable' | 'not-understood' | RouterRole;
  readonly detail?: string | undefined;
}

/** A router puts this tag on the dead-letter queue of a subscription that takes messages without consuming them. */
export const ROLE_TAG = 'sns-router:role';
export const ROUTER_ROLES = ['router-fallback', 'router-tap'] as const;
export type RouterRole = (typeof ROUTER_ROLES)[number];

/** The longest that SQS keeps a message, and so the longest after which anyone asks what became of one. */
export const MEMORY_MILLIS = 14 * 24 * 3_600_000;

export function latestState({ spans }: Track): State {
  return spans.at(-1)?.state ?? 'absent';
}

export function outageText({ from, until }: Outage): string {
  const [start, end] = [new Date(from).toISOString(), until === undefined ? 'now' : new Date(until).toISOString()];
  return `The fallback subscription was deleted or filtered. Messages that SNS did not deliver itself were lost, at some time between ${start} and ${end}.`;
}

export function nameOf({ id, protocol, endpoint }: SubscriptionName): string {
  return endpoint ?? (id ? `${protocol}:${id}` : protocol);
}

/** The NAME that people use: a queue's or function's own, or else the subscription's ARN. Two can have the same. */
export function shortNameOf(subscriptionArn: string, endpoint = ''): string {
  return /^arn:[^:]+:(?:sqs|lambda):[^:]*:[^:]*:(?:function:)?([^:]+)/.exec(endpoint)?.[1] ?? subscriptionArn;
}
