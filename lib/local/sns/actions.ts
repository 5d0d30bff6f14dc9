import type * as Sns from '@aws-sdk/client-sns';
import { messageBytes } from '../../aws/limits';
import type { MessageAttributes } from '../../routes/attributes';
import { quote } from '../../util/text';
import { ACCOUNT, AwsError, arnOf, page, parsedJson } from '../account';
import type { Cloud } from '../cloud';
import { WRITE_WITH_KEY } from '../iam/access';
import { checkAttributes, checkBatch, checkBatchBytes, runBatch, traceHeaderOf } from '../messages';
import type { Actions, Call } from '../service';
import { INVALID } from './subscription';
import { Topic } from './topic';

const PAGE = 100;

export function findTopic(cloud: Cloud, arn: string | undefined): Topic {
  if (!arn?.startsWith('arn:')) throw new AwsError(INVALID, `Invalid parameter: TopicArn ${quote(arn)}`);
  const topic = cloud.topics.get(arn);
  if (!topic) throw new AwsError('NotFound', `Topic does not exist: ${quote(arn)}`, 404);
  return topic;
}

export function snsActions(cloud: Cloud): Actions {
  const { access, topics } = cloud;

  function open(arn: string | undefined, call: Call, keyActions?: readonly string[]): Topic {
    const topic = findTopic(cloud, arn);
    access.check(call.caller, `sns:${call.action.replace(/Batch$/, '')}`, topic, keyActions);
    return topic;
  }

  return {
    Publish(input: Sns.PublishInput, call) {
      const topic = open(input.TopicArn ?? input.TargetArn, call, WRITE_WITH_KEY);
      checkedAttributes(input);
      return publish(topic, input, call);
    },

    PublishBatch(input: Sns.PublishBatchInput, call) {
      const topic = open(input.TopicArn, call, WRITE_WITH_KEY);
      const entries = checkBatch(input.PublishBatchRequestEntries);
      // One bad attribute fails the whole call; other faults fail only their entry.
      const sizes = entries.map((entry) => messageBytes(entry.Message ?? '', checkedAttributes(entry)));
      checkBatchBytes(sizes, topic.maxBytes);
      return runBatch(entries, call, cloud.faults, (entry) => publish(topic, entry, call));
    },

    ListTopics({ NextToken }: Sns.ListTopicsInput, call) {
      access.check(call.caller, 'sns:ListTopics', { arn: arnOf('sns', '*') });
      const { items, next } = page(topics.keys(), String, PAGE, NextToken);
      return { Topics: items.map((TopicArn) => ({ TopicArn })), NextToken: next };
    },

    ListSubscriptionsByTopic({ TopicArn, NextToken }: Sns.ListSubscriptionsByTopicInput, call) {
      const { items, next } = page(open(TopicArn, call).subscriptions.values(), ({ arn }) => arn, PAGE, NextToken);
      const common = { TopicArn, Protocol: 'sqs', Owner: ACCOUNT };
      const Subscriptions = items.map(({ arn, queueArn }) => ({ ...common, SubscriptionArn: arn, Endpoint: queueArn }));
      return { Subscriptions, NextToken: next };
    },

    CreateTopic({ Name = '', Attributes }: Sns.CreateTopicInput, call) {
      const topic = new Topic(cloud, Name, Attributes || {});
      access.check(call.caller, 'sns:CreateTopic', { arn: topic.arn });
      if (!topics.has(topic.arn)) topics.set(topic.arn, topic);
      return { TopicArn: topic.arn };
    },

    DeleteTopic({ TopicArn = '' }: Sns.DeleteTopicInput, call) {
      if (topics.has(TopicArn)) topics.delete(open(TopicArn, call).arn);
    },

    Subscribe: ({ TopicArn, Protocol, Endpoint, Attributes }: Sns.SubscribeInput, call) => ({
      SubscriptionArn: open(TopicArn, call).subscribe({ ...Attributes, Protocol, Endpoint }).arn,
    }),

    Unsubscribe({ SubscriptionArn = '' }: Sns.UnsubscribeInput, call) {
      const { subscriptions } = open(SubscriptionArn.replace(/:[^:]*$/, ''), call);
      [...subscriptions.values()].find(({ arn }) => arn === SubscriptionArn)?.remove();
    },
  };
}

function checkedAttributes(input: Pick<Sns.PublishInput, 'MessageAttributes'>): MessageAttributes {
  const attributes = input.MessageAttributes || {};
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
    body: structured ? bodyForQueues(input.Message) : (input.Message ?? ''),
    attributes: (!structured && input.MessageAttributes) || {},
    subject: input.Subject,
    groupId: input.MessageGroupId,
    deduplicationId: input.MessageDeduplicationId,
    traceHeader: traceHeaderOf(call),
  });
  return { MessageId: messageId, SequenceNumber: sequenceNumber };
}

function bodyForQueues(message: string | undefined): string {
  const bodies = parsedJson<{ default?: unknown; sqs?: unknown } | null>('Message', message, INVALID);
  if (typeof bodies?.default !== 'string') throw new AwsError(INVALID, 'No default entry in JSON message body');
  return typeof bodies.sqs === 'string' ? bodies.sqs : bodies.default;
}
