// What a running router has discovered, for `status`, `explain` and `redrive`.

import type { SnsMessage } from '../../aws/message';
import type { RouterState } from '../../aws/state-table';
import type { Manifest } from '../../formats/directory';
import { type IgnoredSubscription, nameOf } from '../../formats/timeline';
import type { Action } from '../../router/action';
import type { SubscriberRegistry } from '../../router/registrations';
import { filterOf, Subscribers } from '../../router/subscribers';
import { subscriberRegistry } from '../../verifier/discovery/registry';
import { obstacleTo, type Subscriber, subscriberOf } from '../subscribers/subscriber';
import type { RunningRouter } from './router';

export interface DiscoveryStatus {
  readonly checkedAt: string | null;
  /** Nothing is known, or it is too old, so all that the table leaves unmatched waits for the next reading. */
  readonly stale: boolean;
  readonly subscribers: readonly { readonly subscriptionArn: string; readonly name: string }[];
  readonly ignored: readonly ({ readonly subscriptionArn: string | null; readonly name: string } & Pick<
    IgnoredSubscription,
    'problem' | 'detail'
  >)[];
  readonly error?: string | undefined;
}

export interface Discovered {
  /** As the verifier asks. */
  readonly registry: SubscriberRegistry;
  /** Those that are still subscribed. */
  readonly current: readonly Subscriber[];
  /** In the registry's place, for a parked message: it delivers to each that wants it. The caller leaves out those that `has` names. */
  resend(has: readonly string[]): SubscriberRegistry;
  /** The subscribers to which SNS is certain to have delivered the message. */
  takers(message: SnsMessage): string[];
}

/** After the time that the last reading covers. Three checks have been missed by then. */
const STALE_MILLIS = 5 * 60_000;
const MAX_IGNORED = 200;

export function discoveryStatus(
  { topicArn }: Manifest,
  timeline: RouterState['timeline'],
  error?: string,
): DiscoveryStatus {
  if (!timeline?.body.discovery) return { checkedAt: null, stale: true, subscribers: [], ignored: [], error };
  const { body, mark } = timeline;
  return {
    checkedAt: new Date(mark.checkedAt - (mark.coveredUntil - mark.listedUntil)).toISOString(),
    stale: Date.now() >= mark.listedUntil + STALE_MILLIS,
    subscribers: body.tracks
      .filter((track) => !track.destination && filterOf(track))
      .map((track) => ({ subscriptionArn: `${topicArn}:${track.id}`, name: nameOf(track) })),
    ignored: timeline.body.discovery.ignored
      .toSorted((a, b) => a.problem.localeCompare(b.problem))
      .slice(0, MAX_IGNORED)
      .map((each) => ({
        subscriptionArn: each.id ? `${topicArn}:${each.id}` : null,
        name: nameOf(each),
        problem: each.problem,
        detail: each.detail,
      })),
  };
}

/** With `forecast`, the last reading also stands for a message that is published now. */
export function discovered({ manifest, timeline, read }: RunningRouter, forecast = false): Discovered | undefined {
  if (!manifest.discoverSubscriptions || !timeline) return undefined;
  const subscribers = new Subscribers(timeline.body, forecast ? Infinity : timeline.mark.listedUntil);
  const current = timeline.body.tracks.flatMap((track) => {
    const filter = !track.destination && filterOf(track);
    return filter ? subscriberOf(track, filter, manifest) : [];
  });
  const byLabel = new Map(current.map((subscriber) => [subscriber.label, subscriber]));
  return {
    registry: subscriberRegistry(subscribers),
    current,
    resend: (has) => resender(subscribers, byLabel, has),
    takers: ({ envelope }) => subscribers.takers(envelope, read(envelope)).map(nameOf),
  };
}

function resender(
  subscribers: Subscribers,
  byLabel: ReadonlyMap<string, Subscriber>,
  has: readonly string[],
): SubscriberRegistry {
  return (message, reading, unmatched) => {
    const wanting = unmatched ? subscribers.wanting(reading) : subscribers.blindTo(reading);
    if (wanting.length === 0) return undefined;
    return wanting.map(nameOf).map((destination): Action => {
      const reason = !has.includes(destination) && obstacleTo(byLabel.get(destination) as Subscriber, message);
      return reason ? { kind: 'park', message, reason } : { kind: 'deliver', message, destination };
    });
  };
}
