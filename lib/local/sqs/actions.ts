import type * as Sqs from '@aws-sdk/client-sqs';
import { LIMITS, messageBytes } from '../../aws/limits';
import { quote } from '../../util/text';
import { AwsError, arnOf, integerIn, page } from '../account';
import { KMS_READ_ACTIONS } from '../iam/access';
import { checkBatch, runBatch } from '../messages';
import type { Actions, Call } from '../service';
import { INVALID, Queue, type SqsDependencies } from './queue';
import { ATTRIBUTE_NAMES, MAX_VISIBILITY_SECONDS } from './settings';
import { validMessage } from './validation';
import { md5, md5OfAttributes, requested, systemAttributes } from './wire';

interface QueueInput {
  readonly QueueUrl?: string | undefined;
}

export function findQueue(deps: SqsDependencies, urlOrName: string | undefined): Queue {
  const name = String(urlOrName).replace(/^.*\//, '');
  const queue = deps.queues.get(arnOf('sqs', name));
  if (!queue) throw new AwsError('QueueDoesNotExist', `The queue ${quote(name)} does not exist.`);
  return queue;
}

/** Further names for `GetQueueUrl`, each with the URLs that it may mean. */
export type QueueAliases = Map<string, readonly string[]>;

export function sqsActions(deps: SqsDependencies, aliases: QueueAliases): Actions {
  const { access, faults, queues } = deps;

  /** The queue, if the caller may make this call on it. A batch needs the permission of its single form. */
  function authorize({ QueueUrl }: QueueInput, call: Call, keyActions?: readonly string[]): Queue {
    const queue = findQueue(deps, QueueUrl);
    if (call.action.startsWith('SendMessage')) queue.checkSender(call.caller);
    else access.check(call.caller, `sqs:${call.action.replace(/Batch$/, '')}`, queue, keyActions);
    return queue;
  }

  return {
    SendMessage: (input: Sqs.SendMessageRequest, call) => send(authorize(input, call), input, call),

    SendMessageBatch(input: Sqs.SendMessageBatchRequest, call) {
      const queue = authorize(input, call);
      const entries = checkBatch(input.Entries, LIMITS.queueBytes, (entry) =>
        messageBytes(entry.MessageBody ?? '', entry.MessageAttributes ?? {}),
      );
      return runBatch(entries, call, faults, (entry) => send(queue, entry, call));
    },

    ReceiveMessage: (input: Sqs.ReceiveMessageRequest, call) =>
      receive(authorize(input, call, KMS_READ_ACTIONS), input, call),

    DeleteMessage: (input: Sqs.DeleteMessageRequest, call) => authorize(input, call).delete(input.ReceiptHandle),

    DeleteMessageBatch(input: Sqs.DeleteMessageBatchRequest, call) {
      const queue = authorize(input, call);
      return runBatch(checkBatch(input.Entries), call, faults, (entry) => queue.delete(entry.ReceiptHandle));
    },

    ChangeMessageVisibility: (input: Sqs.ChangeMessageVisibilityRequest, call) =>
      authorize(input, call).changeVisibility(input.ReceiptHandle, input.VisibilityTimeout),

    ChangeMessageVisibilityBatch(input: Sqs.ChangeMessageVisibilityBatchRequest, call) {
      const queue = authorize(input, call);
      return runBatch(checkBatch(input.Entries), call, faults, (entry) =>
        queue.changeVisibility(entry.ReceiptHandle, entry.VisibilityTimeout),
      );
    },

    GetQueueAttributes(input: Sqs.GetQueueAttributesRequest, call) {
      const all = attributesOf(authorize(input, call));
      const unknown = input.AttributeNames?.find(
        (name) => !['All', ...ATTRIBUTE_NAMES, ...Object.keys(all)].includes(name),
      );
      if (unknown) throw new AwsError('InvalidAttributeName', `Unknown Attribute ${quote(unknown)}.`);
      return { Attributes: requested(all, input.AttributeNames) };
    },

    SetQueueAttributes(input: Sqs.SetQueueAttributesRequest, call) {
      if (input.Attributes?.FifoQueue) throw new AwsError('InvalidAttributeName', 'FifoQueue cannot be changed.');
      authorize(input, call).configure(input.Attributes ?? {});
    },

    GetQueueUrl({ QueueName = '' }: Sqs.GetQueueUrlRequest, call) {
      const urls = (!queues.has(arnOf('sqs', QueueName)) && aliases.get(QueueName)) || [QueueName];
      if (urls.length > 1) {
        const names = urls.map((url) => findQueue(deps, url).name).join(', ');
        throw new AwsError('QueueDoesNotExist', `Several routers have ${quote(QueueName)}. Ask for one of ${names}.`);
      }
      return { QueueUrl: authorize({ QueueUrl: urls[0] }, call).url };
    },

    PurgeQueue: (input: QueueInput, call) => void authorize(input, call).drain(),

    ListQueues({ QueueNamePrefix = '', MaxResults, NextToken }: Sqs.ListQueuesRequest, call) {
      access.check(call.caller, 'sqs:ListQueues', { arn: arnOf('sqs', '') });
      const named = [...queues.values()].filter((queue) => queue.name.startsWith(QueueNamePrefix));
      const size = integerIn('MaxResults', MaxResults ?? 1000, 1, 1000, INVALID);
      const { items, next } = page(named, (queue) => queue.name, size, NextToken);
      // SQS pages only for a caller that sets MaxResults.
      return {
        QueueUrls: items.length > 0 ? items.map((queue) => queue.url) : undefined,
        NextToken: MaxResults && next,
      };
    },

    CreateQueue({ QueueName = '', Attributes = {}, tags }: Sqs.CreateQueueRequest, call) {
      const queue = new Queue(deps, QueueName, Attributes);
      access.check(call.caller, 'sqs:CreateQueue', { arn: queue.arn });
      if (tags) access.check(call.caller, 'sqs:TagQueue', { arn: queue.arn });
      const existing = queues.get(queue.arn);
      const differs = (name: string) => existing?.attributes[name] !== queue.attributes[name];
      if (!existing) queues.set(queue.arn, Object.assign(queue, { tags: tags ?? {} }));
      else if (Object.keys(Attributes).some(differs)) {
        throw new AwsError('QueueNameExists', `The queue ${quote(QueueName)} already exists with other attributes.`);
      }
      return { QueueUrl: queue.url };
    },

    DeleteQueue: (input: QueueInput, call) => authorize(input, call).remove(),

    TagQueue(input: Sqs.TagQueueRequest, call) {
      const queue = authorize(input, call);
      queue.tags = { ...queue.tags, ...input.Tags };
    },

    ListQueueTags: (input: QueueInput, call) => ({ Tags: requested(authorize(input, call).tags, ['All']) }),
  };
}

function send(queue: Queue, input: Omit<Sqs.SendMessageRequest, 'QueueUrl'>, call: Call) {
  const { DelaySeconds, MessageSystemAttributes = {} } = input;
  if (DelaySeconds !== undefined) integerIn('DelaySeconds', DelaySeconds, 0, queue.fifo ? 0 : 900, INVALID);
  if (Object.keys(MessageSystemAttributes).some((name) => name !== 'AWSTraceHeader')) {
    throw new AwsError(INVALID, 'AWSTraceHeader is the only system attribute that a sender can set.');
  }
  const message = validMessage(queue, {
    body: input.MessageBody ?? '',
    attributes: input.MessageAttributes ?? {},
    groupId: input.MessageGroupId,
    deduplicationId: input.MessageDeduplicationId,
    traceHeader: MessageSystemAttributes.AWSTraceHeader?.StringValue ?? call.traceHeader,
  });
  const sender = call.functionName ? 'function' : 'client';
  const userAgent = call.request.headers['user-agent'];
  const receipt = queue.enqueue(message, { sender, userAgent }, queue.fifo ? undefined : DelaySeconds);
  return {
    MessageId: receipt.messageId,
    SequenceNumber: receipt.sequenceNumber,
    MD5OfMessageBody: md5(message.body),
    MD5OfMessageAttributes: md5OfAttributes(message.attributes),
    MD5OfMessageSystemAttributes: md5OfAttributes(MessageSystemAttributes),
  };
}

async function receive(queue: Queue, input: Sqs.ReceiveMessageRequest, { signal }: Call) {
  const wait = input.WaitTimeSeconds ?? queue.number('ReceiveMessageWaitTimeSeconds');
  const visibility = input.VisibilityTimeout ?? queue.number('VisibilityTimeout');
  const received = await queue.receive({
    max: integerIn('MaxNumberOfMessages', input.MaxNumberOfMessages ?? 1, 1, LIMITS.batchEntries, INVALID),
    waitMs: integerIn('WaitTimeSeconds', wait, 0, 20, INVALID) * 1000,
    visibilitySeconds: integerIn('VisibilityTimeout', visibility, 0, MAX_VISIBILITY_SECONDS, INVALID),
    signal,
  });
  const systemNames = [...(input.AttributeNames ?? []), ...(input.MessageSystemAttributeNames ?? [])];
  const Messages = received.map((message) => {
    const MessageAttributes = requested(message.attributes, input.MessageAttributeNames);
    return {
      MessageId: message.messageId,
      ReceiptHandle: message.handle,
      Body: message.body,
      MD5OfBody: md5(message.body),
      Attributes: requested(systemAttributes(message), systemNames),
      MessageAttributes,
      MD5OfMessageAttributes: md5OfAttributes(MessageAttributes ?? {}),
    };
  });
  return Messages.length > 0 ? { Messages } : {};
}

function attributesOf(queue: Queue): Record<string, string> {
  const { visible, inFlight, delayed } = queue.depth();
  return {
    SqsManagedSseEnabled: String(!queue.keyId),
    ...queue.attributes,
    QueueArn: queue.arn,
    ApproximateNumberOfMessages: String(visible),
    ApproximateNumberOfMessagesNotVisible: String(inFlight),
    ApproximateNumberOfMessagesDelayed: String(delayed),
    CreatedTimestamp: String(Math.floor(queue.createdAt / 1000)),
    LastModifiedTimestamp: String(Math.floor(queue.modifiedAt / 1000)),
  };
}
