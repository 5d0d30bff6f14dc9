// What a running router has discovered, for `status`, `explain` and `redrive`.

import { regionOf } from '../aws/addresses';
import { readParameters } from '../aws/parameters';
import type { Manifest } from '../formats/directory';
import { type Discovery, type IgnoredSubscription, nameOf, type Subscriber } from '../formats/discovery';
import { DISCOVERY_STALE_MILLIS, readLive } from '../formats/live-parameter';
import type { Action, RegisteredQueue } from '../router/action';
import { namesOf, routeMayWantTest, subscriberRegistry } from '../router/discovery/registry';
import { loadDiscovery } from '../router/discovery/store';
import { refusalBy, Subscribers } from '../router/discovery/subscribers';
import type { Registrations, SubscriberRegistry } from '../router/registrations';
import { messageReader } from '../routes/read-message';
import type { Table } from '../routes/table';
import { messageOf } from '../util/text';
import type { Aws } from './aws';

export interface DiscoveryStatus {
  readonly checkedAt: string | null;
  /** Nothing is known, or it is too old, so the router Lambda parks all that the table leaves unmatched. */
  readonly stale: boolean;
  readonly subscribers: readonly { readonly subscriptionArn: string; readonly name: string }[];
  readonly ignored: readonly ({ readonly subscriptionArn: string | null; readonly name: string } & Pick<
    IgnoredSubscription,
    'problem' | 'detail'
  >)[];
  readonly error?: string;
}

async function readKnown({ ssm }: Aws, { live = '' }: Manifest): Promise<[Discovery, checkedAt: number] | undefined> {
  const [parameter] = await readParameters(ssm, [live]);
  const mark = parameter && readLive(parameter.value, parameter.since).discovery;
  const stored = mark && (await loadDiscovery(ssm, live));
  return stored && stored.digest === mark?.digest ? [stored.discovery, mark.checkedAt] : undefined;
}

export async function discoveryStatus(aws: Aws, manifest: Manifest): Promise<DiscoveryStatus> {
  const nothing = { checkedAt: null, stale: true, subscribers: [], ignored: [] };
  try {
    const known = await readKnown(aws, manifest);
    if (!known) return nothing;
    const [{ subscribers, ignored }, checkedAt] = known;
    const arnOf = (id: string): string => `${manifest.topicArn}:${id}`;
    return {
      checkedAt: new Date(checkedAt).toISOString(),
      stale: Date.now() >= checkedAt + DISCOVERY_STALE_MILLIS,
      subscribers: subscribers
        .filter(({ until }) => until === undefined)
        .map((each) => ({ subscriptionArn: arnOf(each.id), name: nameOf(each) })),
      ignored: ignored.map((each) => ({
        subscriptionArn: each.id ? arnOf(each.id) : null,
        name: nameOf(each),
        problem: each.problem,
        detail: each.detail,
      })),
    };
  } catch (error) {
    return { ...nothing, error: messageOf(error) };
  }
}

export async function readSubscribers(aws: Aws, manifest: Manifest, table: Table): Promise<Registrations> {
  const known = manifest.discoverSubscriptions ? await readKnown(aws, manifest) : undefined;
  if (!known) return {};
  const subscribers = new Subscribers(...known);
  const read = messageReader(table.headers, manifest);
  return {
    subscribers: subscriberRegistry(subscribers, table),
    resend: resender(subscribers, table, manifest),
    takers: ({ envelope }) => subscribers.takers(envelope, read(envelope)).map(nameOf),
  };
}

/** Delivers a parked message to each subscriber that wants it. The caller leaves out those that have it. */
function resender(subscribers: Subscribers, table: Table, manifest: Manifest): SubscriberRegistry {
  const routeMayWant = routeMayWantTest(table);
  return (message, reading, unmatched) => {
    if (reading.malformed && routeMayWant(reading)) return undefined;
    const wanting = unmatched ? subscribers.wanting(reading) : subscribers.blindTo(reading);
    if (wanting.length === 0) return undefined;
    const takers = subscribers.takers(message.envelope, reading);
    return wanting.map((subscriber): Action => {
      const queue = queueOf(subscriber, manifest);
      const obstacle = queue
        ? refusalBy(subscriber, message.envelope, reading)
        : `no-queue: ${namesOf([subscriber])} wants it, and is no queue in this region`;
      return obstacle && !takers.includes(subscriber)
        ? { kind: 'park', message, reason: obstacle }
        : { kind: 'deliver', message, destination: nameOf(subscriber), queue };
    });
  };
}

function queueOf({ protocol, endpoint = '', filters }: Subscriber, manifest: Manifest): RegisteredQueue | undefined {
  const [, , , region, account, name = ''] = endpoint.split(':');
  if (protocol !== 'sqs' || region !== regionOf(manifest.topicArn)) return undefined;
  // The URLs of a region's queues differ only in the account and the name.
  const url = [...manifest.unmatched.split('/').slice(0, -2), account, name].join('/');
  return { url, raw: filters.at(-1)?.raw === true, fifo: name.endsWith('.fifo') };
}
