import { randomUUID } from 'node:crypto';
import { LIMITS, messageBytes } from '../../aws/limits';
import { ACCOUNT, AwsError, arnOf, integerIn, isTrue, parseJsonInput } from '../account';
import type { Policy } from '../iam/policy';
import { checkName, Deduplicator, deduplicationIdOf, type Message, type Receipt, sequenceNumber } from '../messages';
import type { SqsDependencies } from '../sqs/queue';
import { deliver } from './delivery';
import { filterInput } from './filter';
import { INVALID, type Notification, type Push, Subscription, type SubscriptionAttributes } from './subscription';

export interface SnsDependencies extends SqsDependencies {
  /** By ARN. */
  readonly topics: Map<string, Topic>;
}

export type TopicAttributes = Readonly<Record<string, unknown>>;

export const DEFAULT_POLICY: Policy = {
  Statement: {
    Effect: 'Allow',
    Principal: '*',
    Action: 'sns:*',
    Condition: { StringEquals: { 'AWS:SourceOwner': ACCOUNT } },
  },
};

export class Topic {
  readonly arn: string;
  readonly fifo: boolean;
  /** By queue ARN: a queue has one subscription to a topic. */
  readonly subscriptions = new Map<string, Subscription>();
  policy: Policy;
  keyId: string | undefined;
  contentDeduplication = false;
  maxBytes: number = LIMITS.topicBytes;
  private deduplicatesPerGroup = false;
  private deduplicator = new Deduplicator();
  private readonly counters = new Map<string, () => void>();
  private count = 0;

  constructor(
    private readonly deps: SqsDependencies,
    readonly name: string,
    attributes: TopicAttributes,
  ) {
    this.arn = arnOf('sns', name);
    this.fifo = isTrue(attributes.FifoTopic);
    checkName('topic', name, this.fifo, INVALID);
    this.policy = parseJsonInput('Policy', attributes.Policy ?? DEFAULT_POLICY, INVALID);
    this.configure(attributes);
  }

  configure(attributes: TopicAttributes): void {
    const size = attributes.MaximumMessageSize ?? LIMITS.topicBytes;
    this.maxBytes = integerIn('MaximumMessageSize', size, 1024, LIMITS.queueBytes, INVALID);
    this.keyId = attributes.KmsMasterKeyId?.toString();
    this.contentDeduplication = isTrue(attributes.ContentBasedDeduplication);
    this.deduplicatesPerGroup = attributes.FifoThroughputScope === 'MessageGroup';
  }

  /** As GetTopicAttributes gives them. */
  describe(): Record<string, string> {
    return {
      TopicArn: this.arn,
      Owner: ACCOUNT,
      Policy: JSON.stringify(this.policy),
      SubscriptionsConfirmed: String(this.subscriptions.size),
      SubscriptionsPending: '0',
      ...(this.keyId && { KmsMasterKeyId: this.keyId }),
      ...(this.maxBytes !== LIMITS.topicBytes && { MaximumMessageSize: String(this.maxBytes) }),
      ...(this.fifo && {
        FifoTopic: 'true',
        ContentBasedDeduplication: String(this.contentDeduplication),
        FifoThroughputScope: this.deduplicatesPerGroup ? 'MessageGroup' : 'Topic',
      }),
    };
  }

  subscribe(attributes: SubscriptionAttributes, push?: Push, key?: string): Subscription {
    const subscription = new Subscription(this.deps.faults, this, attributes, push, key);
    const existing = this.subscriptions.get(subscription.queueArn);
    if (existing?.settings === subscription.settings) return existing;
    if (existing) throw new AwsError(INVALID, 'Subscription already exists with different attributes');
    if (
      (this.fifo || this.maxBytes > LIMITS.topicBytes) &&
      this.subscriptions.size >= LIMITS.subscriptionsPerFifoTopic
    ) {
      throw new AwsError(
        'SubscriptionLimitExceeded',
        `This topic holds ${this.subscriptions.size} subscriptions at most.`,
        403,
      );
    }
    this.subscriptions.set(subscription.queueArn, subscription);
    return subscription;
  }

  publish(message: Message & Pick<Notification, 'subject' | 'fromAlarm'>): Receipt {
    const { body, attributes, subject } = message;
    if (!body) throw new AwsError(INVALID, 'Invalid parameter: Empty message');
    if (messageBytes(body, attributes) > this.maxBytes) {
      throw new AwsError(INVALID, `Invalid parameter: Message too long. The topic takes ${this.maxBytes} bytes.`);
    }
    if (subject !== undefined && !/^\P{Cc}{1,100}$/u.test(subject))
      throw new AwsError(INVALID, 'Invalid parameter: Subject');
    const accepted = { ...message, deduplicationId: deduplicationIdOf(message, this, INVALID) };
    return this.deduplicator.once(accepted, this.deduplicatesPerGroup, () => {
      const receipt = { messageId: randomUUID(), sequenceNumber: this.fifo ? sequenceNumber(++this.count) : undefined };
      const published = { topicArn: this.arn, messageId: receipt.messageId, body, attributes, subject };
      this.deps.emit({ type: 'published', ...published });
      this.record('NumberOfMessagesPublished');
      this.fanOut({ ...accepted, ...receipt, published, timestamp: Date.now() });
      return receipt;
    });
  }

  forgetDuplicates(): void {
    this.deduplicator = new Deduplicator();
  }

  record(metric: string): void {
    let count = this.counters.get(metric);
    if (!count) {
      count = this.deps.metrics.counter('AWS/SNS', metric, { TopicName: this.name });
      this.counters.set(metric, count);
    }
    count();
  }

  private fanOut(notification: Notification): void {
    const input = filterInput(notification);
    for (const subscription of this.subscriptions.values()) {
      if (subscription.state === 'unconfirmed') continue;
      const filteredOut = subscription.filterAt(notification.timestamp)?.(input);
      if (filteredOut) for (const metric of filteredOut) this.record(metric);
      else {
        const twice = this.deps.faults.deliverTwice?.(subscription.queueName, notification.published);
        for (let copies = twice ? 2 : 1; copies > 0; copies--) deliver(this.deps, subscription, notification);
      }
    }
  }
}
