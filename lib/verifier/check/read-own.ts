// Reads the subscriptions that a router's own destinations depend on.

import type { SNSClient } from '@aws-sdk/client-sns';
import { isQueueAt, queueUrlPrefix } from '../../aws/addresses';
import { isDenial } from '../../aws/errors';
import {
  idOf,
  type ListedSubscription,
  listSubscriptions,
  readSubscriptions,
  type SubscriptionState,
} from '../../aws/subscriptions';
import { type Directory, queueUrlsOf } from '../../formats/directory';
import { FALLBACK } from '../../formats/plan-parameter';
import { mapConcurrently } from '../../util/concurrency';

export interface OwnReading {
  /** All of the topic's subscriptions. */
  readonly listed: readonly ListedSubscription[];
  /** By destination, the fallback among them. */
  readonly queues: ReadonlyMap<string, SubscriptionState & { readonly id: string }>;
  /** By `subscribers` destination, how many are confirmed. One whose topic SNS will not list is left out. */
  readonly confirmed: ReadonlyMap<string, number>;
  /** What SNS denied that it should have allowed. */
  readonly denials: readonly Error[];
}

export interface OwnAddresses {
  readonly topicArn: string;
  readonly fallback: string;
  readonly directory: Directory;
}

const CONCURRENCY = 4;

/** `snsFor` gives the client for a topic. Throws if SNS does not list the router's own topic. */
export async function readOwn(
  snsFor: (topicArn: string) => SNSClient,
  { topicArn, fallback, directory }: OwnAddresses,
  callsPerSecond?: number,
): Promise<OwnReading> {
  const sns = snsFor(topicArn);
  const listed = await listSubscriptions(sns, topicArn, callsPerSecond);
  const urls = [...queueUrlsOf(directory).set(FALLBACK, fallback)];
  const found = urls.map(([, url]) => {
    const all = listed.filter(({ protocol, endpoint }) => protocol === 'sqs' && isQueueAt(url, endpoint));
    return all.find(idOf) ?? all.at(-1);
  });
  const arns = found.map((each) => each?.arn);
  const states = await readSubscriptions(sns, arns, callsPerSecond);

  const denials: Error[] = [];
  const home = queueUrlPrefix(fallback);
  const queues = urls.map(([name, url], at) => {
    const [state, subscription] = [states[at] as SubscriptionState, found[at]];
    // SNS may keep the subscription of another account's queue from us, and that is no fault.
    if (state.status === 'unreadable' && url.startsWith(home)) denials.push(state.error);
    const exists = subscription && (state.status === 'confirmed' || state.status === 'unreadable');
    return [name, { ...state, id: exists ? idOf(subscription) : '' }] as const;
  });

  const confirmed = new Map<string, number>();
  await mapConcurrently([...directory], CONCURRENCY, async ([name, entry]) => {
    if (entry.kind !== 'topic' || entry.subscribers === undefined) return;
    try {
      const subscriptions = await listSubscriptions(snsFor(entry.topicArn), entry.topicArn, callsPerSecond);
      confirmed.set(name, subscriptions.filter(idOf).length);
    } catch (error) {
      if ((error as Error).name.startsWith('NotFound')) confirmed.set(name, 0);
      else if (isDenial(error)) denials.push(error as Error);
      else throw error;
    }
  });
  return { listed, queues: new Map(queues), confirmed, denials };
}
