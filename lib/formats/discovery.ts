// What the drift check has found of a topic's other subscriptions, and the parameters that hold it (docs/formats.md).

import { gunzipSync, gzipSync } from 'node:zlib';
import type { Filter } from '../filter/subscription';
import { digest } from '../util/digest';
import { isObject } from '../util/json';
import { DISCOVERY_PARAMETERS } from './live-parameter';

/** Times are epoch milliseconds. */
export interface Discovery {
  /** When discovery began. */
  readonly since: number;
  readonly subscribers: readonly Subscriber[];
  readonly ignored: readonly IgnoredSubscription[];
  /** The ids of the subscriptions that are the router's own, or were. */
  readonly own: readonly string[];
  /** The `shortId` of each that was read and is no subscriber, joined. */
  readonly others: string;
}

export interface SubscriptionName {
  /** What follows the topic's ARN in the subscription's. It is empty until the subscription is confirmed. */
  readonly id: string;
  readonly protocol: string;
  /** Only if it is an ARN: a URL can hold a secret, and an address is personal. */
  readonly endpoint?: string | undefined;
}

export interface Subscriber extends SubscriptionName {
  /** It is known to have existed from this time. */
  readonly from: number;
  /** When it was last seen, if it is gone. */
  readonly until?: number | undefined;
  /** Oldest first. */
  readonly filters: readonly SubscriberFilter[];
}

/** It may have been in force between the two times. */
export interface SubscriberFilter extends Filter {
  readonly raw: boolean;
  readonly from?: number | undefined;
  readonly until?: number | undefined;
}

export interface IgnoredSubscription extends SubscriptionName {
  readonly problem: 'unconfirmed' | 'unreadable' | 'not-understood' | 'router-fallback' | 'too-large';
  readonly detail?: string | undefined;
}

export interface StoredDiscovery {
  readonly digest: string;
  readonly discovery: Discovery;
}

export const SHORT_ID_LENGTH = 5;
/** With its heading, a part fits a standard parameter. */
const PART_LENGTH = 4_060;
const MAX_JSON_BYTES = 8 * 1024 * 1024;

export function shortId(id: string): string {
  return digest(id).slice(0, SHORT_ID_LENGTH);
}

export function nameOf({ id, protocol, endpoint }: SubscriptionName): string {
  return endpoint ?? (id ? `${protocol}:${id}` : protocol);
}

/** The parameters' values, or nothing if it does not fit them. */
export function writeDiscovery(discovery: Discovery): { digest: string; parts: string[] } | undefined {
  const json = JSON.stringify({ v: 1, ...discovery });
  if (Buffer.byteLength(json) > MAX_JSON_BYTES) return undefined;
  const text = gzipSync(json, { level: 9 }).toString('base64');
  const [count, whole] = [Math.ceil(text.length / PART_LENGTH), digest(json)];
  if (count > DISCOVERY_PARAMETERS) return undefined;
  const part = (at: number): string => `${whole}:${count}:${text.slice(at * PART_LENGTH, (at + 1) * PART_LENGTH)}`;
  return { digest: whole, parts: Array.from({ length: count }, (_, at) => part(at)) };
}

/** Nothing, if a part is missing or damaged, or is of another write or a later format. */
export function readDiscovery(values: readonly (string | undefined)[]): StoredDiscovery | undefined {
  const [whole, count] = values[0]?.split(':') ?? [];
  const text = values
    .slice(0, Number(count))
    .map((value) => value?.split(':')[2])
    .join('');
  try {
    const json = gunzipSync(Buffer.from(text, 'base64'), { maxOutputLength: MAX_JSON_BYTES }).toString();
    const value: unknown = JSON.parse(json);
    if (digest(json) !== whole || !isObject(value) || value.v !== 1) return undefined;
    const { v: _, ...discovery } = value;
    return { digest: whole, discovery: discovery as unknown as Discovery };
  } catch {
    return undefined;
  }
}
