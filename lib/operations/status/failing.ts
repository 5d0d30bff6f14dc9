// SNS counts a topic's failed deliveries, and does not say whose they are. But a subscriber's queue shows if it is gone
// or cannot let SNS in, and a subscription's dead-letter queue shows what it missed.

import { CloudWatchClient, GetMetricDataCommand } from '@aws-sdk/client-cloudwatch';
import { GetQueueAttributesCommand } from '@aws-sdk/client-sqs';
import { queueKey, queueUrlOf, queueUrlPrefix, regionOf } from '../../aws/addresses';
import { isQueueMissing } from '../../aws/errors';
import { describeQueue, totalDepth } from '../../aws/queue-depth';
import { idOf, type ListedSubscription, listSubscriptions, readSubscriptions } from '../../aws/subscriptions';
import { type Directory, type Manifest, queueUrlsOf } from '../../formats/directory';
import { shortNameOf } from '../../formats/timeline';
import { wildcardMatcher } from '../../routes/strings';
import { mapConcurrently } from '../../util/concurrency';
import { tryParseJson } from '../../util/json';
import { messageOf } from '../../util/text';
import type { Aws } from '../connection/aws';

export interface FailingSubscriber {
  readonly name: string;
  readonly subscriptionArn: string;
  /** Set for one of a destination's `subscribers`. */
  readonly destination?: string | undefined;
  readonly problem: 'queue-deleted' | 'queue-policy' | 'queue-key' | 'dead-letters';
}

export interface DeliveryStatus {
  readonly failing: readonly FailingSubscriber[];
  /** How many subscribers it could learn nothing of: other accounts' or regions', or those that are no queue. */
  readonly unchecked: number;
  readonly error?: string | undefined;
}

type Verdict = FailingSubscriber['problem'] | 'fine' | 'unknown';

const CONCURRENCY = 16;
/** Of one topic. SNS shows 20 subscriptions a second. */
const MAX_CHECKED = 500;

const FAILURES_SECONDS = 3 * 3600;

/** Of the subscriptions that `status` has no row for. It never rejects. */
export async function deliveryStatus(aws: Aws, manifest: Manifest, directory: Directory): Promise<DeliveryStatus> {
  const own = new Set([manifest.fallback, ...queueUrlsOf(directory).values()].map(queueKey));
  const topics = [...directory].flatMap(([destination, entry]) =>
    entry.kind === 'topic' && entry.subscribers ? { topicArn: entry.topicArn, destination, sharedDlq: entry.dlq } : [],
  );
  const [failing, verdicts]: [FailingSubscriber[], Verdict[]] = [[], []];
  let error: string | undefined;
  const shared = { topicArn: manifest.topicArn, destination: undefined, sharedDlq: undefined };
  for (const { topicArn, destination, sharedDlq } of [shared, ...topics]) {
    try {
      const listed = await listSubscriptions(aws.sns(regionOf(topicArn)), topicArn);
      const others = listed.filter((each) => idOf(each) && !own.has(queueKey(each.endpoint)));
      const found = await judge(aws, topicArn, others.slice(0, MAX_CHECKED), manifest.fallback, sharedDlq);
      for (const [at, subscription] of others.entries()) {
        const problem = found[at] ?? 'unknown';
        verdicts.push(problem);
        if (problem !== 'fine' && problem !== 'unknown')
          failing.push({
            name: shortNameOf(subscription.arn, subscription.endpoint),
            subscriptionArn: subscription.arn,
            destination,
            problem,
          });
      }
    } catch (cause) {
      error ??= messageOf(cause);
    }
  }
  return { failing, unchecked: verdicts.filter((verdict) => verdict === 'unknown').length, error };
}

/** `beside` is the URL of a queue of ours. A dead-letter queue that several subscriptions share tells of none. */
async function judge(
  aws: Aws,
  topicArn: string,
  subscriptions: readonly ListedSubscription[],
  beside: string,
  sharedDlq: string | undefined,
): Promise<Verdict[]> {
  // SQS may answer "does not exist" for another account's queue that we may not read.
  const urlOf = (arn: string): string | undefined => {
    const url = queueUrlOf(arn, beside);
    return url.startsWith(queueUrlPrefix(beside)) && regionOf(arn) === regionOf(topicArn) ? url : undefined;
  };
  const verdicts = await mapConcurrently(subscriptions, CONCURRENCY, async ({ protocol, endpoint }) => {
    const url = protocol === 'sqs' && urlOf(endpoint);
    return url ? judgeQueue(aws, url, topicArn) : 'unknown';
  });
  // Reading every subscription is slow, so it waits for a sign of trouble.
  if (subscriptions.length === 0 || !(await hasFailedDeliveries(aws, topicArn).catch(() => false))) return verdicts;

  const arns = subscriptions.map(({ arn }) => arn);
  const urls = (await readSubscriptions(aws.sns(regionOf(topicArn)), arns)).map((state) =>
    state.status === 'confirmed' && state.deadLetterArn ? urlOf(state.deadLetterArn) : undefined,
  );
  return mapConcurrently([...verdicts.entries()], CONCURRENCY, async ([at, verdict]) => {
    const url = urls[at];
    const isOwn = url && url !== sharedDlq && urls.indexOf(url) === urls.lastIndexOf(url);
    if (!isOwn || (verdict !== 'fine' && verdict !== 'unknown')) return verdict;
    return describeQueue(aws.sqs, url).then(
      ({ depth }): Verdict => (totalDepth(depth) > 0 ? 'dead-letters' : 'fine'),
      () => verdict,
    );
  });
}

async function judgeQueue({ sqs }: Aws, QueueUrl: string, topicArn: string): Promise<Verdict> {
  try {
    const { Attributes = {} } = await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] }));
    if (!mayAllow(Attributes.Policy ?? '', topicArn)) return 'queue-policy';
    return Attributes.KmsMasterKeyId?.endsWith('alias/aws/sqs') ? 'queue-key' : 'fine';
  } catch (error) {
    return isQueueMissing(error) ? 'queue-deleted' : 'unknown';
  }
}

/** False only where the policy surely does not let the topic send. */
function mayAllow(policy: string, topicArn: string): boolean {
  const like = (patterns: unknown, text: string): boolean =>
    [patterns].flat().some((pattern) => wildcardMatcher(String(pattern).toLowerCase())(text.toLowerCase()));
  return [Object(tryParseJson(policy)).Statement ?? []]
    .flat()
    .some(({ Effect, Principal, Action = '*', Condition }) => {
      const sources = Object.entries(Object(Condition))
        .filter(([operator]) => /^(Arn|String)(Equals|Like)$/.test(operator))
        .flatMap(([, tests]) => Object.entries(Object(tests)).filter(([key]) => key.toLowerCase() === 'aws:sourcearn'));
      return (
        Effect === 'Allow' &&
        /"\*"|sns\./.test(JSON.stringify(Principal ?? '*')) &&
        like(Action, 'sqs:SendMessage') &&
        sources.every(([, arns]) => like(arns, topicArn) || /[?$]/.test(String(arns)))
      );
    });
}

/** Whether SNS has failed to deliver to some subscription of the topic lately. */
async function hasFailedDeliveries(aws: Aws, topicArn: string): Promise<boolean> {
  const Dimensions = [{ Name: 'TopicName', Value: topicArn.slice(topicArn.lastIndexOf(':') + 1) }];
  const Metric = { Namespace: 'AWS/SNS', MetricName: 'NumberOfNotificationsFailed', Dimensions };
  const { MetricDataResults = [] } = await aws.client('cloudwatch', CloudWatchClient).send(
    new GetMetricDataCommand({
      StartTime: new Date(Date.now() - FAILURES_SECONDS * 1000),
      EndTime: new Date(),
      MetricDataQueries: [{ Id: 'failed', MetricStat: { Metric, Period: FAILURES_SECONDS, Stat: 'Sum' } }],
    }),
  );
  return MetricDataResults.some(({ Values = [] }) => Values.some(Boolean));
}
