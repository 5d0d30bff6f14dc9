import { randomUUID } from 'node:crypto';
import { FILTER_LIMITS } from '../../filter/limits';
import type { FilterPolicy, FilterScope } from '../../filter/match';
import { isNested } from '../../filter/nesting';
import { filterPolicyProblems } from '../../filter/problems';
import { isObject } from '../../util/json';
import { printable, quote } from '../../util/text';
import { ACCOUNT, AwsError, arnOf, isTrue, parseJsonInput, unsupported } from '../account';
import type { Faults, Published } from '../events';
import type { Message, Receipt } from '../messages';
import { type LocalFilter, localFilter } from './filter';

export const INVALID = 'InvalidParameter';

export interface SubscriptionAttributes {
  readonly Protocol?: string | undefined;
  readonly Endpoint?: string | undefined;
  readonly FilterPolicy?: unknown;
  readonly FilterPolicyScope?: string;
  readonly RawMessageDelivery?: unknown;
  readonly RedrivePolicy?: unknown;
}

export interface Notification extends Message, Receipt {
  readonly subject?: string | undefined;
  readonly fromAlarm?: boolean;
  readonly timestamp: number;
  readonly published: Published;
}

export type Push = (notification: Notification, subscription: Subscription) => unknown;

/** The attributes that can change, in the order in which CloudFormation sets them. */
export const SETTABLE = ['FilterPolicyScope', 'FilterPolicy', 'RedrivePolicy', 'RawMessageDelivery'] as const;

export function subscriptionNotFound(arn: string): AwsError {
  return new AwsError('NotFound', `Subscription does not exist: ${quote(arn)}`, 404);
}

function invalidScope(scope: string): AwsError {
  const problem = `Invalid value [${printable(scope)}]. Please use either MessageBody or MessageAttributes`;
  return new AwsError(INVALID, `Invalid parameter: FilterPolicyScope: ${problem}`);
}

/** What a subscription needs of its topic. */
interface SubscribedTopic {
  readonly arn: string;
  readonly fifo: boolean;
  readonly subscriptions: Map<string, Subscription>;
  record(metric: string): void;
}

export class Subscription {
  readonly arn: string;
  readonly protocol: string;
  readonly endpoint: string;
  /** Its key in the topic. For a queue, that is its endpoint. */
  readonly queueArn: string;
  readonly queueName: string;
  raw = false;
  deadLetterArn: string | undefined;
  /** Equal for subscriptions with the same attributes. */
  settings = '';
  private attributes: SubscriptionAttributes = {};
  /** Newest first. More than one while a change has yet to take effect. */
  private filters: { readonly from: number; readonly test: LocalFilter | undefined }[] = [];

  constructor(
    private readonly faults: Faults,
    readonly topic: SubscribedTopic,
    attributes: SubscriptionAttributes,
    /** Delivers to a subscriber that is no queue. */
    readonly push?: Push,
    key?: string,
  ) {
    const { Protocol = '', Endpoint = '' } = attributes;
    if (!push && Protocol !== 'sqs') throw unsupported(`subscriptions with the protocol ${quote(Protocol)}`);
    if (!push && !/^arn:[^:]+:sqs:[^:]+:\d+:[^:]+$/.test(Endpoint))
      throw new AwsError(INVALID, 'Invalid parameter: SQS endpoint ARN');
    if (Endpoint.endsWith('.fifo') && !topic.fifo) {
      throw new AwsError(INVALID, 'FIFO SQS Queues can not be subscribed to standard SNS topics');
    }
    this.arn = `${topic.arn}:${randomUUID()}`;
    this.protocol = Protocol;
    this.endpoint = Endpoint;
    this.queueArn = key ?? Endpoint;
    this.queueName = Endpoint.replace(/^.*:/, '');
    this.configure(attributes);
  }

  get exists(): boolean {
    return this.topic.subscriptions.get(this.queueArn) === this;
  }

  get state(): 'unconfirmed' | 'unreadable' | undefined {
    return this.faults.subscriptionState?.(this.queueName);
  }

  /** One call of SetSubscriptionAttributes. No value clears the attribute, and a scope cannot be cleared. */
  set(name: (typeof SETTABLE)[number], value: unknown): void {
    if (name === 'FilterPolicyScope' && value === undefined) throw invalidScope('null');
    this.configure({ [name]: value });
  }

  /** Leaves the other attributes as they are. */
  configure(changes: SubscriptionAttributes): void {
    const attributes = { ...this.attributes, ...changes };
    const scope = attributes.FilterPolicyScope ?? 'MessageAttributes';
    if (scope !== 'MessageAttributes' && scope !== 'MessageBody') throw invalidScope(String(scope));
    const policy = parseJsonInput<FilterPolicy>('FilterPolicy', attributes.FilterPolicy || {}, INVALID);
    const test = this.compile(policy, scope);
    const redrive = parseJsonInput<{ deadLetterTargetArn?: string }>(
      'RedrivePolicy',
      attributes.RedrivePolicy || {},
      INVALID,
    );
    const deadLetterArn = redrive?.deadLetterTargetArn;
    if (deadLetterArn && !deadLetterArn.startsWith(arnOf('sqs', ''))) {
      throw new AwsError(
        INVALID,
        "RedrivePolicy: the dead-letter queue must be in the subscription's account and region.",
      );
    }
    const allowed = deadLetterArn?.endsWith('.fifo') ? this.topic.fifo : !this.queueArn.endsWith('.fifo');
    if (deadLetterArn && !allowed) {
      throw new AwsError(INVALID, "RedrivePolicy: the dead-letter queue must be of the subscriber's type.");
    }
    this.raw = isTrue(attributes.RawMessageDelivery);
    this.deadLetterArn = deadLetterArn;
    this.settings = JSON.stringify([policy, scope, this.raw, deadLetterArn]);
    this.attributes = attributes;
    if (this.filters.length > 0 && !('FilterPolicy' in changes || 'FilterPolicyScope' in changes)) return;
    const from = this.filters.length === 0 ? 0 : Date.now() + (this.faults.policyDelayMs?.(this.queueName) ?? 0);
    this.filters.unshift({ from, test });
  }

  /** It shows the latest policy, even while an earlier one is in force. */
  describe(): Record<string, unknown> {
    const { FilterPolicy, FilterPolicyScope = 'MessageAttributes', RedrivePolicy } = this.attributes;
    const text = (value: unknown) => (isObject(value) ? JSON.stringify(value) : value || undefined);
    return {
      SubscriptionArn: this.arn,
      TopicArn: this.topic.arn,
      Owner: ACCOUNT,
      Protocol: this.protocol,
      Endpoint: this.endpoint,
      PendingConfirmation: String(this.state === 'unconfirmed'),
      ConfirmationWasAuthenticated: 'true',
      RawMessageDelivery: String(this.raw),
      RedrivePolicy: text(RedrivePolicy),
      ...(this.filters[0]?.test && { FilterPolicy: text(FilterPolicy), FilterPolicyScope }),
    };
  }

  /** The filter in force, or nothing where every message passes. */
  filterAt(time: number): LocalFilter | undefined {
    return this.filters.find(({ from }) => from <= time)?.test;
  }

  remove(): void {
    if (this.exists) this.topic.subscriptions.delete(this.queueArn);
  }

  private compile(policy: FilterPolicy, scope: FilterScope): LocalFilter | undefined {
    if (JSON.stringify(policy) === '{}') return undefined;
    if (scope === 'MessageAttributes' && isNested(policy))
      throw new AwsError(
        INVALID,
        `Invalid parameter: Filter policy scope ${scope} does not support nested filter policy`,
      );
    const problems = filterPolicyProblems(policy, scope);
    if (problems.length > 0) throw new AwsError(INVALID, `Invalid parameter: FilterPolicy: ${problems.join(' ')}`);
    const others = [...this.topic.subscriptions.values()].filter((other) => other.queueArn !== this.queueArn);
    if (others.filter((other) => other.filters[0]?.test).length >= FILTER_LIMITS.policiesPerTopic) {
      throw new AwsError(
        'FilterPolicyLimitExceeded',
        `A topic holds ${FILTER_LIMITS.policiesPerTopic} filter policies.`,
        403,
      );
    }
    return localFilter(policy, scope);
  }
}
