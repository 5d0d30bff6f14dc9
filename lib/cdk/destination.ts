import { Stack } from 'aws-cdk-lib';
import type { CfnSubscription, ITopic } from 'aws-cdk-lib/aws-sns';
import { CfnQueue, type IQueue, Queue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { FilterPolicy } from '../filter/match';
import type { Subscription } from '../formats/settings';
import { digest } from '../util/digest';
import { allowDelivery, fail } from './access';
import type { DestinationOptions } from './props';
import { DeadLetterQueues, type QueueDefaults, queueProps } from './queues';
import { subscribe } from './subscribe';

export interface DestinationProps extends DestinationOptions {
  readonly topic: ITopic;
  /** With none, there is no subscription. */
  readonly policy: FilterPolicy | undefined;
  readonly defaults: QueueDefaults;
}

const MAX_RECEIVE_COUNT = 5;

/** A queue that the topic feeds, with its dead-letter queues. The fallback is one too. */
export class Destination extends Construct {
  readonly queue: IQueue;
  /** What consumers failed on. */
  readonly deadLetterQueue: IQueue | undefined;
  /** The dead-letter queue is the user's, so other queues may use it too. */
  readonly sharesDeadLetters: boolean;
  /** What SNS could not deliver. It outlives a subscription that a rule change removes. */
  readonly subscriptionDeadLetterQueue: IQueue;
  readonly raw: boolean;
  /** Changes whenever messages come to be delivered to another queue, or in another form. */
  readonly target: string;
  readonly resource: CfnSubscription | undefined;
  readonly subscription: Subscription | undefined;

  constructor(scope: Construct, id: string, props: DestinationProps) {
    super(scope, id);
    const { topic, policy, queue: given, queueProps: overrides = {}, maxReceiveCount = MAX_RECEIVE_COUNT } = props;
    if (given && (props.queueProps || props.maxReceiveCount !== undefined)) {
      fail(this, 'queueProps and maxReceiveCount are for a queue that the router creates. Set them on your own queue.');
    }
    if (!Number.isInteger(maxReceiveCount) || maxReceiveCount < 1 || maxReceiveCount > 1000) {
      fail(this, `maxReceiveCount is ${maxReceiveCount}. Give a whole number from 1 to 1000.`);
    }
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

    this.queue =
      given ??
      new Queue(this, 'Queue', {
        ...queueProps(overrides.encryption ? { ...defaults, encryptionKey: overrides.encryptionMasterKey } : defaults),
        deadLetterQueue: failed && { queue: failed, maxReceiveCount },
        ...overrides,
      });
    this.deadLetterQueue = (this.queue as Partial<Queue>).deadLetterQueue?.queue;
    this.sharesDeadLetters = this.deadLetterQueue !== failed;
    this.subscriptionDeadLetterQueue = undelivered;
    this.raw = props.rawMessageDelivery ?? true;

    const link = { topic, queue: this.queue, deadLetterQueue: undelivered, raw: this.raw };
    this.resource = policy && subscribe(this, { ...link, policy });
    // Checked and allowed even so: the next rule change may give the destination a subscription.
    if (!policy) for (const queue of [this.queue, undelivered]) allowDelivery(this, topic, queue);
    this.target = this.targetOf(topic);
    this.subscription = policy && { policy, target: this.target, digest: digest([this.target, policy]) };
  }

  private targetOf(topic: ITopic): string {
    const resource = this.queue.node.defaultChild;
    const identity =
      resource instanceof CfnQueue ? [Stack.of(resource).node.path, resource.queueName, this.queue.fifo] : [];
    return digest(Stack.of(this).resolve([topic.topicArn, this.queue.queueArn, ...identity, this.raw]));
  }
}
