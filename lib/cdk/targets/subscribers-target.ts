import { Annotations, type NestedStack, Stack } from 'aws-cdk-lib';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { type CfnSubscription, CfnTopic, type ITopicSubscription, Topic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { LIMITS } from '../../aws/limits';
import type { TopicDirectoryEntry } from '../../formats/directory';
import { allowDelivery } from '../access/delivery';
import { fail } from '../checks/refusals';
import { DeadLetterQueues } from '../resources/queues';
import { homeStack } from './groups';
import { PublishingTarget } from './publishing-target';
import type { SendGrant, Target, TargetProps } from './target';

const LARGE_MESSAGE_PROTOCOLS = ['sqs', 'firehose'];

/** Stock subscriptions, on a topic that only this destination publishes to. */
export class SubscribersTarget extends PublishingTarget {
  protected readonly topic: Topic;
  readonly deliveringTopic: Topic;
  /** For what the topic denies the router Lambda, and for what SNS could not deliver to a subscriber. */
  readonly deadLetterQueues: readonly [IQueue, IQueue];
  private readonly subscriptions: readonly CfnSubscription[];

  constructor(scope: Construct, id: string, subscribers: readonly ITopicSubscription[], props: TargetProps) {
    super(scope, id);
    const { topic: source, defaults } = props;
    if (source.fifo) {
      fail(
        this,
        'A FIFO router cannot have subscribers, which keep no order. Route to a standard topic, and subscribe them to it.',
      );
    }
    if (!Array.isArray(subscribers) || subscribers.length === 0) {
      fail(
        this,
        'subscribers must list at least one subscription, or its messages would be lost. Add one, or use a drop route.',
      );
    }
    this.topic = new Topic(this, 'Topic', { masterKey: defaults.encryptionKey, enforceSSL: true });
    this.deliveringTopic = this.topic;
    const original = source.node.defaultChild;
    const maxBytes = original instanceof CfnTopic ? original.maximumMessageSize : undefined;
    (this.topic.node.defaultChild as CfnTopic).maximumMessageSize = maxBytes;

    // The ids of a queue's dead-letter queues, so that a change of kind keeps what they hold.
    const { queues } = new DeadLetterQueues(this, 'DeadLetters', ['Subscription', 'Consumer'], defaults);
    this.deadLetterQueues = queues as [IQueue, IQueue];
    const policies = allowDelivery(this, this.topic, this.deadLetterQueues[1]);
    this.subscriptions = subscribers.map((subscriber) => {
      const subscription = this.topic.addSubscription(subscriber).node.defaultChild as CfnSubscription;
      subscription.node.addDependency(...policies);
      if (subscription.protocol === 'lambda') {
        fail(
          this,
          'subscribers lists a Lambda function, and Lambda discards a message that a subscribed function fails on. Give it as destinations.NAME.function, which keeps such messages.',
        );
      }
      // CloudFormation fails an update that removes the scope, so it is always written. But it cannot update a
      // subscription that is not confirmed, so those that need confirming stay as given.
      if (!/^(email|http)/.test(subscription.protocol)) subscription.filterPolicyScope ??= 'MessageAttributes';
      if ((maxBytes ?? 0) > LIMITS.topicBytes && !LARGE_MESSAGE_PROTOCOLS.includes(subscription.protocol)) {
        fail(
          this,
          `The router's topic takes messages over 256 KiB, and SNS allows no ${subscription.protocol} subscriber on such a topic. Route to a function that passes them on.`,
        );
      }
      this.warnOfProtocol(subscription);
      this.keepFailures(subscription);
      return subscription;
    });
  }

  override get settings(): Target['settings'] {
    const raw = this.subscriptions.filter(
      ({ protocol, rawMessageDelivery }) => protocol === 'sqs' && rawMessageDelivery,
    );
    return { ...super.settings, subscribers: this.subscriptions.length, rawSubscribers: raw.length || undefined };
  }

  /** The drift check counts its subscribers. */
  override get sendGrants(): SendGrant[] {
    const { topic } = this;
    return [
      ...super.sendGrants,
      { action: 'sns:ListSubscriptionsByTopic', resource: topic, arn: topic.topicArn, key: undefined },
    ];
  }

  override get directoryEntry(): TopicDirectoryEntry {
    const email = this.subscriptions.some(({ protocol }) => protocol.startsWith('email'));
    return { ...super.directoryEntry, dlq: this.deadLetterQueues[1].queueUrl, ...(email && { email }) };
  }

  /** The check would miss a subscriber that the directory counts before it exists. Those in other stacks come later. */
  connect(_: IFunction, storage: NestedStack): void {
    const own = this.subscriptions.filter((subscription) => homeStack(subscription) === homeStack(this));
    storage.nestedStackResource?.node.addDependency(...own);
  }

  private warn(id: string, text: string): void {
    Annotations.of(this).addWarningV2(`sns-router:${id}`, text);
  }

  /** It names no endpoint, as a URL can hold a secret. */
  private warnOfProtocol({ protocol }: CfnSubscription): void {
    if (/^(email|http)/.test(protocol)) {
      const limit = protocol.startsWith('email') ? ' SNS suspends it above 10 messages a second.' : '';
      this.warn(
        'unconfirmedSubscriber',
        `An ${protocol} subscriber gets nothing until it confirms its subscription. Until then, the destination's messages are also kept as dead letters.${limit}`,
      );
    }
  }

  private keepFailures(subscription: CfnSubscription): void {
    if (subscription.redrivePolicy) return;
    const [own, theirs] = [Stack.of(this), Stack.of(subscription)];
    if (own.account === theirs.account && own.region === theirs.region) {
      subscription.redrivePolicy = { deadLetterTargetArn: this.deadLetterQueues[1].queueArn };
    } else {
      this.warn(
        'noDeadLetters',
        `${subscription.node.path} is in another account or region, so what SNS cannot deliver to it is lost. Give it a deadLetterQueue of its own.`,
      );
    }
  }
}
