// Another team's subscription on the router's topic, as the commands send to it.

import { LambdaClient } from '@aws-sdk/client-lambda';
import { queueUrlOf, regionOf } from '../../aws/addresses';
import { rawRefusal } from '../../aws/envelope';
import type { SnsMessage } from '../../aws/message';
import { filterTest } from '../../filter/subscription';
import type { Manifest } from '../../formats/directory';
import { nameOf, type Subscribed, type SubscriptionName, shortNameOf } from '../../formats/timeline';
import { functionSender } from '../../router/senders/function';
import { queueSender } from '../../router/senders/queue';
import type { Sender } from '../../router/senders/sender';
import type { Reading } from '../../routes/read-message';
import type { Aws } from '../connection/aws';

export interface Subscriber {
  /** What a person calls it. */
  readonly name: string;
  /** What a parked message's note calls it. It outlives the subscription's ARN. */
  readonly label: string;
  readonly subscriptionArn: string;
  /** The commands can send only to these, in the topic's region. */
  readonly target: { readonly kind: 'queue' | 'function'; readonly address: string } | undefined;
  readonly raw: boolean;
  /** Whether its filter matches the message, whether or not SNS could see it. */
  wants(reading: Reading): boolean;
}

export function subscriberOf(subscription: SubscriptionName, filter: Subscribed, manifest: Manifest): Subscriber {
  const test = filterTest(filter);
  const subscriptionArn = `${manifest.topicArn}:${subscription.id}`;
  return {
    name: shortNameOf(subscriptionArn, subscription.endpoint),
    label: nameOf(subscription),
    subscriptionArn,
    target: targetOf(subscription, manifest),
    raw: filter.raw,
    wants: (reading) => test({ ...reading, visibility: 'yes', irregular: false }) === 'yes',
  };
}

function targetOf({ endpoint = '' }: SubscriptionName, { topicArn, unmatched }: Manifest): Subscriber['target'] {
  if (regionOf(endpoint) !== regionOf(topicArn)) return undefined;
  const [, , service] = endpoint.split(':');
  if (service === 'sqs') return { kind: 'queue', address: queueUrlOf(endpoint, unmatched) };
  return service === 'lambda' ? { kind: 'function', address: endpoint } : undefined;
}

/** Why the message cannot be sent to the subscriber in the form that it subscribed for, if it cannot. */
export function obstacleTo({ label, target, raw }: Subscriber, { envelope }: SnsMessage): string | undefined {
  if (!target) return `no-queue: ${label} wants it, and is no queue or function in this region`;
  return raw ? rawRefusal(envelope) : undefined;
}

/** By label, for those that can be sent to. */
export function subscriberSenders(aws: Aws, subscribers: readonly Subscriber[]): Map<string, Sender> {
  const lambda = aws.client('lambda', LambdaClient);
  const senders = new Map<string, Sender>();
  for (const { label, target, raw, subscriptionArn } of subscribers) {
    if (!target) continue;
    const { kind, address } = target;
    const sender: Sender =
      kind === 'queue'
        ? queueSender(aws.sqs, address, { raw, fifo: address.endsWith('.fifo') })
        : functionSender(lambda, address, subscriptionArn);
    senders.set(label, { ...sender, entryOf: (message) => sender.entryOf(addressedTo(subscriptionArn, message)) });
  }
  return senders;
}

/** The router's copy has a link that ends the router's own subscription. SNS's signature does not cover the link. */
function addressedTo(subscriptionArn: string, message: SnsMessage): SnsMessage {
  const { UnsubscribeURL: link } = message.envelope as { UnsubscribeURL?: unknown };
  if (typeof link !== 'string') return message;
  const UnsubscribeURL = link.replace(/(?<=SubscriptionArn=)[^&]*/, subscriptionArn);
  const envelope = { ...message.envelope, UnsubscribeURL };
  return { ...message, envelope, original: undefined };
}
