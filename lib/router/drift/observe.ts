import type { SNSClient } from '@aws-sdk/client-sns';
import { queueKey } from '../../aws/addresses';
import { type ListedSubscription, readSubscriptions, type SubscriptionState } from '../../aws/subscriptions';
import { FALLBACK } from '../../formats/plan-parameter';

/** The subscription of each of a router's queues, by destination, the fallback among them. */
export async function observeQueues(
  sns: SNSClient,
  listed: readonly ListedSubscription[],
  queueUrls: ReadonlyMap<string, string>,
): Promise<Map<string, SubscriptionState>> {
  const [account] = queueKey(queueUrls.get(FALLBACK) ?? '').split('/');
  const arns = new Map<string, string>();
  for (const { protocol, endpoint, arn } of listed) {
    if (protocol === 'sqs' && !arns.get(queueKey(endpoint))?.startsWith('arn:')) arns.set(queueKey(endpoint), arn);
  }
  const keys = [...queueUrls.values()].map(queueKey);
  const states = await readSubscriptions(
    sns,
    keys.map((key) => arns.get(key)),
  );
  for (const [at, state] of states.entries()) {
    // SNS may keep the subscription of another account's queue from us. Of that one we know only that it exists.
    if (state.status === 'unreadable' && keys[at]?.startsWith(`${account}/`)) throw state.error;
  }
  return new Map([...queueUrls.keys()].map((name, at) => [name, states[at] as SubscriptionState]));
}
