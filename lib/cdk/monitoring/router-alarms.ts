// The alarms of a router. Each needs someone to act: what is only worth knowing is on the dashboard.

import { Duration, Token } from 'aws-cdk-lib';
import type { IMetric } from 'aws-cdk-lib/aws-cloudwatch';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { CfnQueue, type IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { routerSubject } from '../../formats/alarm-description';
import { fail, knownSeconds } from '../checks/refusals';
import { isSameEnvironment } from '../resources/environment';
import type { RouterParts } from '../router/parts';
import type { AlarmOptions, ContentRouterProps } from '../router/props';
import { groupOf } from '../targets/groups';
import type { Target } from '../targets/target';
import { type AlarmDefinition, Alarms, warnIfNobodyIsNotified } from './alarms';
import { combined, countMetric, EACH_MINUTE, topicMetric } from './metrics';

/** Its first command is `status`, unless it names the words of another. */
type RouterAlarm = Omit<AlarmDefinition, 'command'> & { readonly words?: string };

/** The share of its retention after which a message is near expiry: with 14 days, three and a half are left. */
const NEAR_EXPIRY = 0.75;
/** Five times the hold. */
const VERIFIER_BACKLOG = Duration.minutes(15);
const DEFAULT_MAX_AGE = Duration.hours(1);
const SQS_DEFAULT_RETENTION = Duration.days(4);

export function addRouterAlarms(scope: Construct, parts: RouterParts, props: ContentRouterProps): void {
  const { routerName, verifier } = parts;
  const options = typeof props.alarms === 'object' ? props.alarms : {};
  const alarms = new Alarms(scope, routerSubject(routerName), props.alarmTopic);
  const command = (words = 'status'): string => alarms.routerCommand(routerName, words);
  const add = (place: Construct, alarm: RouterAlarm): void =>
    alarms.add(place, { ...alarm, command: command(alarm.words) });

  for (const alarm of topicAlarms(parts, options)) add(scope, alarm);
  for (const alarm of functionAlarms(parts, options)) add(verifier, alarm);

  function watchQueues(target: Target, owner: string, peek: string): void {
    // CloudWatch keeps a queue's metrics in the queue's own account and region.
    const isWatchable = (queue: IQueue): boolean => isSameEnvironment(scope, queue);
    const deadLetterQueues = target.deadLetterQueues.filter(isWatchable);
    alarms.deadLetters(target, deadLetterQueues, owner, command(`peek ${peek}`));
    // Every queue stays under an alarm: a dead letter has raised the one above long before it expires.
    const expiring = [target.queue ?? [], options.deadLetterExpiry === false ? [] : deadLetterQueues].flat();
    if (expiring.some(isWatchable)) add(target, nearExpiry(expiring.filter(isWatchable), `a queue of ${owner}`));
  }

  watchQueues(parts.fallback, 'the fallback', '--fallback');
  const given = new Map(Object.entries(props.destinations ?? {}));
  for (const [name, target] of parts.destinations) {
    const [owner, peek] = [`destination ${name}`, `--destination ${name}`];
    watchQueues(target, owner, peek);
    if (target.deliveringTopic) {
      const what = `SNS could not deliver to a subscriber of ${owner}`;
      add(target, { id: 'DeliveryFailures', metric: failures(target.deliveringTopic), what, words: `peek ${peek}` });
    }
    const backlog = target.queue && consumerBacklog(scope, name, target.queue, given.get(name)?.maxAge);
    // The router's own stack may have no room for it.
    if (backlog) add(groupOf(target) ? target : new Construct(verifier, target.node.id), backlog);
  }
  warnIfNobodyIsNotified(scope);
}

function topicAlarms(parts: RouterParts, { unroutableThreshold }: AlarmOptions): RouterAlarm[] {
  const { routerName, topic, unmatchedQueue } = parts;
  const alarms: RouterAlarm[] = [
    {
      id: 'Unroutable',
      metric: counted(routerName, 'Unroutable'),
      threshold: unroutableThreshold,
      what: 'messages could not be routed, and were put in the unmatched queue',
      words: 'unmatched',
    },
    {
      id: 'UnmatchedNotEmpty',
      metric: unmatchedQueue.metricApproximateNumberOfMessagesVisible(EACH_MINUTE),
      what: 'the unmatched queue holds messages that nobody has received',
      words: 'unmatched',
    },
    { id: 'DeliveryFailures', metric: failures(topic), what: 'SNS could not deliver to a subscription' },
    { ...nearExpiry([unmatchedQueue], 'the unmatched queue'), words: 'unmatched' },
  ];
  if (!parts.safetyNet) {
    alarms.push({
      id: 'UnseenMessages',
      metric: notifications(topic, 'FilteredOut-NoMessageAttributes', 'FilteredOut-InvalidAttributes'),
      what: 'SNS discarded messages that its filters cannot see, and the safety net is off',
    });
  }
  return alarms;
}

function functionAlarms(parts: RouterParts, { fallbackBacklog = Duration.minutes(5) }: AlarmOptions): RouterAlarm[] {
  const count = (name: string): IMetric => counted(parts.routerName, name);
  const alarms: RouterAlarm[] = [
    {
      id: 'FunctionErrors',
      metric: parts.lambda.metricErrors(EACH_MINUTE),
      what: 'the router Lambda failed, and its messages will be tried again',
    },
    {
      id: 'FallbackBacklog',
      metric: oldest(parts.fallback.queue),
      threshold: fallbackBacklog.toSeconds(),
      what: 'messages are late, as they are waiting for the router Lambda',
    },
    { id: 'Drift', metric: count('Drifted'), what: 'a subscription in SNS is not as it was deployed' },
    {
      id: 'DriftCheck',
      metric: count('DriftCheckFailed'),
      what: "the topic's subscriptions are not being checked, so a change to one would go unnoticed",
    },
    {
      id: 'MessagesLost',
      metric: count('FallbackUnsubscribed'),
      what: "messages were lost while the fallback's subscription was deleted or filtered",
    },
    {
      id: 'RetiredQueues',
      metric: count('Retired'),
      what: 'a deploy or a rollback took a queue out of the stack, and it still holds messages, which will expire',
      words: 'redrive --retired --dry-run',
    },
    {
      id: 'VerifierBacklog',
      metric: oldest(parts.holdQueue),
      threshold: VERIFIER_BACKLOG.toSeconds(),
      what: 'the verifier has fallen behind, so retries and archiving are late',
    },
  ];
  if (parts.archive)
    alarms.push({ id: 'Archive', metric: count('ArchiveFailed'), what: 'messages could not be archived yet' });
  if (parts.claimsPath) {
    alarms.push({
      id: 'Claims',
      metric: combined('SUM', ['ClaimsIgnored', 'ClaimDenied', 'ClaimsUnreadable'].map(count)),
      what: 'a claim is ignored or denied, or the claims cannot be read',
    });
  }
  return alarms;
}

function consumerBacklog(
  scope: Construct,
  name: string,
  queue: IQueue,
  maxAge: Duration | false | undefined,
): RouterAlarm | undefined {
  if (maxAge === false) return undefined;
  const prop = `destinations.${name}.maxAge`;
  const refuse = (problem: string): never => fail(scope, `${prop} ${problem}`);
  if (!isSameEnvironment(scope, queue))
    return maxAge && refuse("cannot be watched here, as the queue is another account's. Have its owner add the alarm.");
  const limit = maxAge ?? DEFAULT_MAX_AGE;
  const threshold = knownSeconds(scope, prop, limit, 'Duration.hours(4), or false');
  if (threshold < 1) refuse('must be a Duration of a second or more, or false.');
  const retention = retentionSeconds(queue);
  // The default needs no alarm then, as the one for near expiry is raised first.
  if (retention !== undefined && threshold >= retention)
    return maxAge && refuse(`is never reached, as SQS deletes a message after ${retention} seconds. Give less.`);
  const what = `a message has waited ${limit.toHumanString()} for the consumer of destination ${name}, which is stopped or too slow`;
  return { id: 'ConsumerBacklog', metric: oldest(queue), threshold, what };
}

function nearExpiry(queues: readonly IQueue[], owner: string): RouterAlarm {
  const retentions = queues.map((queue) => retentionSeconds(queue) ?? SQS_DEFAULT_RETENTION.toSeconds());
  return {
    id: 'NearExpiry',
    metric: combined('MAX', queues.map(oldest), retentions),
    threshold: NEAR_EXPIRY,
    what: `SQS will soon delete an old message in ${owner}`,
  };
}

/** That of an imported queue is unknown. */
function retentionSeconds(queue: IQueue): number | undefined {
  const resource = queue.node.defaultChild;
  if (!(resource instanceof CfnQueue)) return undefined;
  const seconds = resource.messageRetentionPeriod ?? SQS_DEFAULT_RETENTION.toSeconds();
  return Token.isUnresolved(seconds) ? undefined : seconds;
}

function oldest(queue: IQueue): IMetric {
  return queue.metricApproximateAgeOfOldestMessage(EACH_MINUTE);
}

function counted(Router: string, name: string): IMetric {
  return countMetric(name, { Router }, EACH_MINUTE);
}

function failures(topic: ITopic): IMetric {
  return notifications(topic, 'Failed', 'FailedToRedriveToDlq');
}

function notifications(topic: ITopic, ...names: string[]): IMetric {
  return combined(
    'SUM',
    names.map((name) => topicMetric(topic, `NumberOfNotifications${name}`)),
  );
}
