// Without its own subscription the router sees nothing, so the check records each such outage, and subscribes the
// fallback queue again.

import { type SNSClient, SubscribeCommand } from '@aws-sdk/client-sns';
import { queueKey, regionOf } from '../../aws/addresses';
import { FALLBACK } from '../../formats/plan-parameter';
import { type Difference, MEMORY_MILLIS, type Outage, outageText, type Timeline } from '../../formats/timeline';
import type { Instance } from '../../router/instance';
import { messageOf } from '../../util/text';
import { NO_SUBSCRIPTION } from './compare';
import type { OwnReading } from './read-own';

const MAX_OUTAGES = 20;

interface Findings {
  readonly before: Timeline;
  readonly own: OwnReading;
  readonly differences: readonly Difference[];
  readonly changedAfter: number;
  readonly startedAt: number;
}

export async function watchFallback(
  sns: SNSClient,
  instance: Instance,
  { before, own, differences, changedAfter: from, startedAt }: Findings,
): Promise<Pick<Timeline, 'fallback' | 'outages'>> {
  const { report } = instance;
  const [topic, found] = [`${instance.variable('topicArn')}:`, own.queues.get(FALLBACK)];
  const fallback = found?.id ? topic + found.id : undefined;
  const { problem } = differences.find(({ destination }) => destination === FALLBACK) ?? {};
  let outage: Outage | undefined;
  if (problem === NO_SUBSCRIPTION) {
    const until = await restoreFallback(sns, instance).then(Date.now, (error) => {
      report.error({ DriftCheckFailed: 1 }, `The fallback queue could not be subscribed again: ${messageOf(error)}`);
      return undefined;
    });
    outage = { from, until };
  } else if (problem && found?.status === 'confirmed' && found.policyText !== '{}') outage = { from };
  // Someone deleted it and made it again.
  else if (fallback && before.fallback?.startsWith(topic) && before.fallback !== fallback)
    outage = { from, until: Date.now() };

  const outages = withOutage(before.outages, outage, startedAt);
  if (outage) report.error({ FallbackUnsubscribed: 1 }, outageText(outages.at(-1) as Outage));
  return { fallback, outages };
}

/** With the attributes that the stack gave it. SNS answers a repeat with the subscription that is there. */
async function restoreFallback(sns: SNSClient, instance: Instance): Promise<void> {
  const [TopicArn, region] = [instance.variable('topicArn'), process.env.AWS_REGION];
  const arnOf = (url: string): string =>
    `arn:${TopicArn.split(':')[1]}:sqs:${region}:${queueKey(url).replace('/', ':')}`;
  const { policy = {} } = instance.router.destinations.get(FALLBACK)?.subscription ?? {};
  const deadLetterTargetArn = arnOf(instance.variable('fallbackSubscriptionDlq'));
  const Attributes = {
    RawMessageDelivery: 'false',
    FilterPolicyScope: 'MessageAttributes',
    ...(Object.keys(policy).length > 0 && { FilterPolicy: JSON.stringify(policy) }),
    ...(regionOf(TopicArn) === region && { RedrivePolicy: JSON.stringify({ deadLetterTargetArn }) }),
  };
  const Endpoint = arnOf(instance.variable('fallbackQueue'));
  await sns.send(new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint, Attributes }));
}

/** `found` is the outage that this check has found, if any. One that overlaps the last extends it. */
function withOutage(outages: readonly Outage[], found: Outage | undefined, now: number): Outage[] {
  const last = outages.at(-1);
  const continues = found && last && found.from < (last.until ?? Infinity);
  const earlier = (continues ? outages.slice(0, -1) : outages).map(({ from, until = now }) => ({ from, until }));
  const latest = found ? [{ ...found, from: continues ? last.from : found.from }] : [];
  return [...earlier.filter(({ until }) => until > now - MEMORY_MILLIS), ...latest].slice(-MAX_OUTAGES);
}
