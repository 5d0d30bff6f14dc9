import { Annotations, Stack, Tags, Token } from 'aws-cdk-lib';
import type { IMetric } from 'aws-cdk-lib/aws-cloudwatch';
import { CfnSubscription, CfnTopic, type ITopic } from 'aws-cdk-lib/aws-sns';
import { CfnQueue, type IQueue, Queue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { policyProblem } from '../../aws/stack-limits';
import type { FilterPolicy, FilterScope } from '../../filter/match';
import type { QueueDirectoryEntry } from '../../formats/directory';
import { subscriptionOf } from '../../formats/plan-parameter';
import { ROLE_TAG } from '../../formats/timeline';
import { digest } from '../../util/digest';
import { allowDelivery } from '../access/delivery';
import { fail, wholeNumber } from '../checks/refusals';
import { EACH_MINUTE } from '../monitoring/metrics';
import { otherRegion } from '../resources/environment';
import { DeadLetterQueues, queueProps } from '../resources/queues';
import type { DestinationOptions } from '../router/props';
import { subscriptionScope } from './groups';
import { sendToQueue, type Target, type TargetProps } from './target';

export type QueueTargetProps = Omit<DestinationOptions, 'topic' | 'subscribers' | 'function'> & TargetProps;

interface SubscribeProps {
  readonly topic: ITopic;
  readonly queue: IQueue;
  readonly deadLetterQueue: IQueue;
  readonly policy: FilterPolicy;
  /** @default 'MessageAttributes' */
  readonly filterScope?: FilterScope | undefined;
  readonly raw: boolean;
}

const MAX_RECEIVE_COUNT = 5;

/** A queue that the topic feeds, with its dead-letter queues. The fallback is one too. */
export class QueueTarget extends Construct implements Target {
  readonly settings: Target['settings'];
  readonly directoryEntry: QueueDirectoryEntry;
  readonly subscription: CfnSubscription | undefined;
  readonly sendGrants: Target['sendGrants'];
  readonly queue: IQueue;
  /** For what SNS could not deliver, which outlives a subscription that a rule change removes, and what consumers failed on. */
  readonly deadLetterQueues: readonly [IQueue, ...IQueue[]];

  constructor(scope: Construct, id: string, props: QueueTargetProps) {
    super(scope, id);
    const { topic, policy, queue: given, queueProps: overrides = {}, maxReceiveCount = MAX_RECEIVE_COUNT } = props;
    if (given && (props.queueProps || props.maxReceiveCount !== undefined)) {
      fail(this, 'queueProps and maxReceiveCount are for a queue that the router creates. Set them on your own queue.');
    }
    wholeNumber(this, 'maxReceiveCount', maxReceiveCount, 1, 1000);
    const defaults = {
      fifo: given?.fifo ?? overrides.fifo ?? (topic.fifo || overrides.queueName?.endsWith('.fifo')),
      encryptionKey: overrides.encryptionMasterKey ?? props.defaults.encryptionKey,
      removalPolicy: overrides.removalPolicy ?? props.defaults.removalPolicy,
    };
    const names = given || overrides.deadLetterQueue ? ['Subscription'] : ['Subscription', 'Consumer'];
    const [undelivered, failed] = new DeadLetterQueues(this, 'DeadLetters', names, defaults).queues as [
      IQueue,
      IQueue?,
    ];

    const encryptionKey = overrides.encryption ? overrides.encryptionMasterKey : defaults.encryptionKey;
    this.queue =
      given ??
      new Queue(this, 'Queue', {
        deadLetterQueue: failed && { queue: failed, maxReceiveCount },
        ...queueProps({ ...defaults, encryptionKey }, overrides),
      });
    const { queue } = this;
    const dlq = (queue as Partial<Queue>).deadLetterQueue?.queue;
    const delivery = { raw: props.rawMessageDelivery ?? true, fifo: queue.fifo };
    this.deadLetterQueues = dlq ? [undelivered, dlq] : [undelivered];
    this.sendGrants = [sendToQueue(queue)];
    const urls = { url: queue.queueUrl, dlq: dlq?.queueUrl, subscriptionDlq: undelivered.queueUrl };
    const target = this.identity(topic, delivery.raw);
    const shared = { ...(given && { sharedQueue: true }), ...(dlq !== failed && { sharedDlq: true }) };
    this.directoryEntry = { kind: 'queue', target, ...urls, ...delivery, ...shared };

    this.subscription =
      policy &&
      subscribe(this, {
        topic,
        queue,
        deadLetterQueue: undelivered,
        raw: delivery.raw,
        policy,
        filterScope: props.filterScope,
      });
    // Checked and allowed even so: the next rule change may give the destination a subscription.
    if (!policy) for (const each of [queue, undelivered]) allowDelivery(this, topic, each);
    if (props.role) Tags.of(undelivered).add(ROLE_TAG, props.role);
    this.settings = {
      ...delivery,
      target,
      subscription: policy && subscriptionOf(target, { policy, scope: props.filterScope }),
    };
  }

  metricDelivered(label: string): IMetric {
    return this.queue.metric('NumberOfMessagesSent', { label, statistic: 'Sum', ...EACH_MINUTE });
  }

  /** Changes whenever messages come to be delivered to another queue, or in another form. */
  private identity(topic: ITopic, raw: boolean): string {
    const resource = this.queue.node.defaultChild;
    const naming =
      resource instanceof CfnQueue ? [Stack.of(resource).node.path, resource.queueName, this.queue.fifo] : [];
    return digest(Stack.of(this).resolve([topic.topicArn, this.queue.queueArn, ...naming, raw]));
  }
}

/** SNS does not retry a delivery that is denied, so the subscription waits for the policies of both queues. */
function subscribe(
  scope: Construct,
  { topic, queue, deadLetterQueue, policy, filterScope = 'MessageAttributes', raw }: SubscribeProps,
): CfnSubscription {
  const { region } = topic.env;
  const abroad = otherRegion(scope, topic);
  if (abroad) {
    Annotations.of(scope).addWarningV2(
      'sns-router:noDeadLetters',
      `The topic is in ${abroad}, and SNS refuses a dead-letter queue in another region, so what it cannot deliver is lost. To keep it, subscribe from a stack in ${abroad}.`,
    );
  }
  checkDeduplication(scope, topic, queue);
  const problem = policyProblem(policy);
  if (problem) fail(scope, problem);
  const subscription = new CfnSubscription(subscriptionScope(scope), 'Subscription', {
    protocol: 'sqs',
    topicArn: topic.topicArn,
    endpoint: queue.queueArn,
    region: Token.isUnresolved(region) || region === Stack.of(scope).region ? undefined : region,
    rawMessageDelivery: raw,
    filterPolicy: Object.keys(policy).length > 0 ? policy : undefined,
    // Always written, even with no policy: CloudFormation fails an update that removes it.
    filterPolicyScope: filterScope,
    redrivePolicy: abroad ? undefined : { deadLetterTargetArn: deadLetterQueue.queueArn },
  });
  subscription.node.addDependency(...[queue, deadLetterQueue].flatMap((each) => allowDelivery(scope, topic, each)));
  return subscription;
}

function checkDeduplication(scope: Construct, topic: ITopic, queue: IQueue): void {
  const [from, to] = [topic.node.defaultChild, queue.node.defaultChild];
  if (!queue.fifo || !(from instanceof CfnTopic) || from.fifoThroughputScope !== 'MessageGroup') return;
  if (to instanceof CfnQueue && to.deduplicationScope === 'messageGroup') return;
  Annotations.of(scope).addWarningV2(
    'sns-router:deduplicationScope',
    `The topic deduplicates by group. Unless queue ${queue.node.path} does too, it discards a message whose deduplication id another group has used. Set its deduplicationScope to MESSAGE_GROUP.`,
  );
}
