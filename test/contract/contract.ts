// What we rely on SQS, SNS and S3 to do. Each clause observes something through the SDK, and states what AWS gives.

import { randomUUID } from 'node:crypto';
import { S3 } from '@aws-sdk/client-s3';
import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { receiveAll } from '../support/runtime';

export interface Clause {
  readonly name: string;
  readonly gives: unknown;
  observe(resources: ReturnType<typeof resourcesAt>): Promise<unknown>;
}

export const clause = (name: string, gives: unknown, observe: Clause['observe']): Clause => ({ name, gives, observe });

export const text = (StringValue) => ({ DataType: 'String', StringValue });
export const number = (StringValue) => ({ DataType: 'Number', StringValue });
export const texts = (count) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`a${at}`, text('v')]));
export const bodies = (messages) => messages.map(({ Body }) => Body);

/** `accepted`, or the name that the SDK gives the error. */
export const outcome = (call) =>
  call.then(
    () => 'accepted',
    ({ name }) => name,
  );

/** A batch's result as the ids that succeeded, and the codes of those that failed. */
export const batchOutcome = (call) =>
  call.then(
    ({ Successful = [], Failed = [] }) => [...Successful.map(({ Id }) => Id), ...Failed.map(({ Code }) => Code)],
    ({ name }) => name,
  );

/** Makes fresh queues, topics and buckets on an endpoint. */
export function resourcesAt(clientConfig) {
  const [sqs, sns, s3] = [SQS, SNS, S3].map((Client) => new Client({ ...clientConfig, maxAttempts: 1 }));

  async function queue(Attributes = {}) {
    const QueueName = randomUUID() + (Attributes.FifoQueue ? '.fifo' : '');
    const { QueueUrl } = await sqs.createQueue({ QueueName, Attributes });
    const read = async (...AttributeNames) => (await sqs.getQueueAttributes({ QueueUrl, AttributeNames })).Attributes;
    const numbered = (entries) => entries.map((entry, at) => ({ Id: `e${at}`, ...entry }));
    return {
      QueueUrl,
      read,
      arn: (await read('QueueArn')).QueueArn,
      send: (MessageBody, more = {}) => sqs.sendMessage({ QueueUrl, MessageBody, ...more }),
      sendBatch: (entries) => sqs.sendMessageBatch({ QueueUrl, Entries: numbered(entries) }),
      deleteBatch: (entries) => sqs.deleteMessageBatch({ QueueUrl, Entries: numbered(entries) }),
      changeBatch: (entries) => sqs.changeMessageVisibilityBatch({ QueueUrl, Entries: numbered(entries) }),
      receive: async (more = {}) => (await sqs.receiveMessage({ QueueUrl, ...more })).Messages ?? [],
      drain: () => receiveAll(sqs, QueueUrl),
    };
  }

  async function topic(Attributes = {}) {
    const Name = randomUUID() + (Attributes.FifoTopic ? '.fifo' : '');
    const { TopicArn } = await sns.createTopic({ Name, Attributes });
    const Policy = JSON.stringify({
      Statement: [
        {
          Effect: 'Allow',
          Principal: { Service: 'sns.amazonaws.com' },
          Action: 'sqs:SendMessage',
          Resource: '*',
          Condition: { ArnEquals: { 'aws:SourceArn': TopicArn } },
        },
      ],
    });
    const subscribe = ({ arn }, more = {}) =>
      sns.subscribe({ TopicArn, Protocol: 'sqs', Endpoint: arn, Attributes: more });
    return {
      TopicArn,
      Policy,
      subscribe,
      /** A new queue that the topic may send to, and does. */
      async subscriber(subscription = {}, attributes = {}) {
        const created = await queue({ Policy, ...attributes });
        await subscribe(created, subscription);
        return created;
      },
      publish: (Message, MessageAttributes = undefined, more = {}) =>
        sns.publish({ TopicArn, Message, MessageAttributes, ...more }),
      publishBatch: (entries) =>
        sns.publishBatch({
          TopicArn,
          PublishBatchRequestEntries: entries.map((entry, at) => ({ Id: `e${at}`, Message: 'x', ...entry })),
        }),
    };
  }

  async function bucket(keys = [], body = 'x') {
    const Bucket = randomUUID();
    await s3.createBucket({ Bucket });
    const put = (Key, Body, more = {}) => s3.putObject({ Bucket, Key, Body, ...more });
    for (const key of keys) await put(key, body);
    return {
      Bucket,
      put,
      get: (Key, more = {}) => s3.getObject({ Bucket, Key, ...more }),
      list: (more = {}) => s3.listObjectsV2({ Bucket, ...more }),
    };
  }

  return { sqs, sns, s3, queue, topic, bucket };
}
