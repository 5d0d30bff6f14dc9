import type * as Sns from '@aws-sdk/client-sns';
import { messageBytes } from '../../aws/limits';
import type { MessageAttributes } from '../../routes/attributes';
import { quote } from '../../util/text';
import { ACCOUNT, AwsError, arnOf, page, parseJsonInput, unsupported } from '../account';
import { KMS_WRITE_ACTIONS } from '../iam/access';
import { checkAttributes, checkBatch, runBatch } from '../messages';
import type { Actions, Call } from '../service';
import { INVALID, SETTABLE, type Subscription, subscriptionNotFound } from './subscription';
import { type SnsDependencies, Topic } from './topic';

const PAGE = 100;

export function findTopic(deps: SnsDependencies, arn: string | undefined): Topic {
  if (!arn?.startsWith('arn:')) throw new AwsError(INVALID, `Invalid parameter: TopicArn ${quote(arn)}`);
  const topic = deps.topics.get(arn);
  if (!topic) throw new AwsError('NotFound', `Topic does not exist: ${quote(arn)}`, 404);
  return topic;
}

export function snsActions(deps: SnsDependencies): Actions {
  const { access, topics } = deps;

  function authorize(arn: string | undefined, call: Call, keyActions?: readonly string[]): Topic {
    const topic = findTopic(deps, arn);
    access.check(call.caller, `sns:${call.action.replace(/Batch$/, '')}`, topic, keyActions);
    return topic;
  }

  /** A call about a subscription is authorized against its topic. */
  function authorizeSubscription(arn: string, call: Call): Subscription | undefined {
    const { subscriptions } = authorize(arn.replace(/:[^:]*$/, ''), call);
    return [...subscriptions.values()].find((subscription) => subscription.arn === arn);
  }

  return {
    Publish(input: Sns.PublishInput, call) {
      const topic = authorize(input.TopicArn ?? input.TargetArn, call, KMS_WRITE_ACTIONS);
      checkedAttributes(input.MessageAttributes || {});
      return publish(topic, input, call);
    },

    PublishBatch(input: Sns.PublishBatchInput, call) {
      const topic = authorize(input.TopicArn, call, KMS_WRITE_ACTIONS);
      // One bad attribute fails the whole call; other errors fail only their entry.
      const entries = checkBatch(input.PublishBatchRequestEntries, topic.maxBytes, (entry) =>
        messageBytes(entry.Message ?? '', checkedAttributes(entry.MessageAttributes || {})),
      );
      return runBatch(entries, call, deps.faults, (entry) => publish(topic, entry, call));
    },

    GetTopicAttributes: ({ TopicArn }: Sns.GetTopicAttributesInput, call) => ({
      Attributes: new Map(Object.entries(authorize(TopicArn, call).describe())),
    }),

    ListTopics({ NextToken }: Sns.ListTopicsInput, call) {
      access.check(call.caller, 'sns:ListTopics', { arn: arnOf('sns', '*') });
      const { items, next } = page(topics.keys(), String, PAGE, NextToken);
      return { Topics: items.map((TopicArn) => ({ TopicArn })), NextToken: next };
    },

    ListSubscriptionsByTopic({ TopicArn, NextToken }: Sns.ListSubscriptionsByTopicInput, call) {
      const { items, next } = page(authorize(TopicArn, call).subscriptions.values(), ({ arn }) => arn, PAGE, NextToken);
      const common = { TopicArn, Owner: ACCOUNT };
      const Subscriptions = items.map(({ arn, protocol, endpoint, state }) => ({
        ...common,
        Protocol: protocol,
        SubscriptionArn: state === 'unconfirmed' ? 'PendingConfirmation' : arn,
        Endpoint: endpoint,
      }));
      return { Subscriptions, NextToken: next };
    },

    CreateTopic({ Name = '', Attributes }: Sns.CreateTopicInput, call) {
      const topic = new Topic(deps, Name, Attributes || {});
      access.check(call.caller, 'sns:CreateTopic', { arn: topic.arn });
      if (!topics.has(topic.arn)) topics.set(topic.arn, topic);
      return { TopicArn: topic.arn };
    },

    DeleteTopic({ TopicArn = '' }: Sns.DeleteTopicInput, call) {
      if (topics.has(TopicArn)) topics.delete(authorize(TopicArn, call).arn);
    },

    Subscribe({ TopicArn, Protocol, Endpoint, Attributes }: Sns.SubscribeInput, call) {
      const topic = findTopic(deps, TopicArn);
      const conditionKeys = { 'sns:endpoint': Endpoint, 'sns:protocol': Protocol };
      access.check(call.caller, 'sns:Subscribe', { arn: topic.arn, policy: topic.policy, conditionKeys });
      return { SubscriptionArn: topic.subscribe({ ...Attributes, Protocol, Endpoint }).arn };
    },

    Unsubscribe({ SubscriptionArn = '' }: Sns.UnsubscribeInput, call) {
      authorizeSubscription(SubscriptionArn, call)?.remove();
    },

    GetSubscriptionAttributes({ SubscriptionArn = '' }: Sns.GetSubscriptionAttributesInput, call) {
      const subscription = authorizeSubscription(SubscriptionArn, call);
      if (!subscription) throw subscriptionNotFound(SubscriptionArn);
      if (subscription.state === 'unreadable')
        throw new AwsError('AuthorizationError', `Not authorized to read ${quote(SubscriptionArn)}`, 403);
      return { Attributes: new Map(Object.entries(subscription.describe()).filter(([, value]) => value)) };
    },

    SetSubscriptionAttributes(input: Sns.SetSubscriptionAttributesInput, call) {
      const { SubscriptionArn = '', AttributeName, AttributeValue } = input;
      const subscription = authorizeSubscription(SubscriptionArn, call);
      if (!subscription) throw subscriptionNotFound(SubscriptionArn);
      const name = SETTABLE.find((settable) => settable === AttributeName);
      if (!name) throw new AwsError(INVALID, `Invalid parameter: AttributeName ${quote(AttributeName)}`);
      subscription.set(name, AttributeValue);
    },
  };
}

/** Throws if SNS would refuse them. */
export function checkedAttributes(attributes: MessageAttributes): MessageAttributes {
  checkAttributes(attributes, 'ParameterValueInvalid');
  for (const [name, { StringValue = '' }] of Object.entries(attributes)) {
    if (!/[\ud800-\udfff]/.test(StringValue)) continue;
    throw new AwsError('ParameterValueInvalid', `The message attribute ${quote(name)} holds a character above U+FFFF.`);
  }
  return attributes;
}

function publish(topic: Topic, input: Sns.PublishInput, call: Call) {
  const structured = input.MessageStructure === 'json';
  const { messageId, sequenceNumber } = topic.publish({
    body: structured ? bodyForSubscribers(topic, input.Message) : (input.Message ?? ''),
    attributes: (!structured && input.MessageAttributes) || {},
    subject: input.Subject,
    groupId: input.MessageGroupId,
    deduplicationId: input.MessageDeduplicationId,
    traceHeader: call.traceHeader,
  });
  return { MessageId: messageId, SequenceNumber: sequenceNumber };
}

function bodyForSubscribers(topic: Topic, message: string | undefined): string {
  const bodies = parseJsonInput<Record<string, unknown> | null>('Message', message, INVALID);
  if (typeof bodies?.default !== 'string') throw new AwsError(INVALID, 'No default entry in JSON message body');
  const bodyFor = (protocol: string): string =>
    String(typeof bodies[protocol] === 'string' ? bodies[protocol] : bodies.default);
  const toFunction = [...topic.subscriptions.values()].some(({ protocol }) => protocol === 'lambda');
  if (toFunction && bodyFor('lambda') !== bodyFor('sqs'))
    throw unsupported('a MessageStructure that gives functions another body than queues');
  return bodyFor('sqs');
}
