// Reads a topic's subscriptions as SNS has them now.

import { setTimeout as sleep } from 'node:timers/promises';
import { GetSubscriptionAttributesCommand, ListSubscriptionsByTopicCommand, type SNSClient } from '@aws-sdk/client-sns';
import { PACING } from '../formats/settings';
import { mapConcurrently } from '../util/concurrency';
import { tryParseJson } from '../util/json';
import { isDenial } from './errors';

export interface ListedSubscription {
  /** SNS lists `PendingConfirmation` or `Deleted` in place of some. */
  readonly arn: string;
  readonly protocol: string;
  readonly endpoint: string;
  readonly owner: string;
}

export type SubscriptionState =
  | { readonly status: 'missing' | 'unconfirmed' }
  | { readonly status: 'unreadable'; readonly error: Error }
  | {
      readonly status: 'confirmed';
      readonly policyText: string;
      readonly scope: string;
      readonly raw: boolean;
      readonly deadLetterArn: string | undefined;
    };

/** The SDK backs off where others use the rest of the quota. */
const CALLS_PER_SECOND: number = PACING.snsReadsPerSecond.onAws;

/** What follows the topic's ARN in a subscription's. It is empty for one that is not confirmed. */
export function idOf({ arn }: ListedSubscription): string {
  return arn.startsWith('arn:') ? arn.slice(arn.lastIndexOf(':') + 1) : '';
}

export async function listSubscriptions(
  sns: SNSClient,
  TopicArn: string,
  callsPerSecond = CALLS_PER_SECOND,
): Promise<ListedSubscription[]> {
  const listed: ListedSubscription[] = [];
  let NextToken: string | undefined;
  do {
    if (NextToken) await sleep(1000 / callsPerSecond);
    const page = await sns.send(new ListSubscriptionsByTopicCommand({ TopicArn, NextToken }));
    for (const { SubscriptionArn = '', Protocol = '', Endpoint = '', Owner = '' } of page.Subscriptions ?? []) {
      listed.push({ arn: SubscriptionArn, protocol: Protocol, endpoint: Endpoint, owner: Owner });
    }
    NextToken = page.NextToken;
  } while (NextToken);
  return listed;
}

/** In order. The first few calls go at once, and the rest are paced. */
export function readSubscriptions(
  sns: SNSClient,
  arns: readonly (string | undefined)[],
  callsPerSecond = CALLS_PER_SECOND,
): Promise<SubscriptionState[]> {
  const burst = CALLS_PER_SECOND / 2;
  let nextAt = 0;
  return mapConcurrently(arns, burst, async (arn) => {
    if (!arn?.startsWith('arn:')) return { status: arn === 'PendingConfirmation' ? 'unconfirmed' : 'missing' };
    const now = Date.now();
    nextAt = Math.max(nextAt, now - (1000 * burst) / callsPerSecond) + 1000 / callsPerSecond;
    if (nextAt > now) await sleep(nextAt - now);
    return readSubscription(sns, arn);
  });
}

async function readSubscription(sns: SNSClient, SubscriptionArn: string): Promise<SubscriptionState> {
  try {
    const { Attributes = {} } = await sns.send(new GetSubscriptionAttributesCommand({ SubscriptionArn }));
    if (Attributes.PendingConfirmation === 'true') return { status: 'unconfirmed' };
    return {
      status: 'confirmed',
      policyText: Attributes.FilterPolicy || '{}',
      scope: Attributes.FilterPolicyScope ?? 'MessageAttributes',
      raw: Attributes.RawMessageDelivery === 'true',
      deadLetterArn: Object(tryParseJson(Attributes.RedrivePolicy ?? '')).deadLetterTargetArn,
    };
  } catch (thrown) {
    const error = thrown as Error;
    if (error.name.startsWith('NotFound')) return { status: 'missing' };
    if (isDenial(error)) return { status: 'unreadable', error };
    throw error;
  }
}
