import * as Sns from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { expect, test } from 'vitest';
import { receiveAll, testRuntime } from '../support/runtime';

const text = (StringValue) => ({ DataType: 'String', StringValue });

async function topic(fifo = false) {
  const { runtime } = await testRuntime();
  const [api, sqs] = [new Sns.SNS(runtime.clientConfig), new SQS(runtime.clientConfig)];
  const suffix = fifo ? '.fifo' : '';
  const { TopicArn } = await api.createTopic({ Name: `t${suffix}`, Attributes: { FifoTopic: String(fifo) } });
  async function queue(name, source = TopicArn, more = {}) {
    const Statement = {
      Effect: 'Allow',
      Principal: { Service: 'sns.amazonaws.com' },
      Action: 'sqs:SendMessage',
      Resource: '*',
      Condition: { ArnEquals: { 'aws:SourceArn': source } },
    };
    const { QueueUrl } = await sqs.createQueue({
      QueueName: name + suffix,
      Attributes: { Policy: JSON.stringify({ Statement }), FifoQueue: String(fifo), ...more },
    });
    const arn = `arn:aws:sqs:us-east-1:000000000000:${name}${suffix}`;
    const subscribe = (Attributes = {}) => api.subscribe({ TopicArn, Protocol: 'sqs', Endpoint: arn, Attributes });
    return { arn, subscribe, messages: () => receiveAll(sqs, QueueUrl) };
  }
  return {
    runtime,
    api,
    TopicArn,
    queue,
    publish: (Message, more = {}) => api.publish({ TopicArn, Message, ...more }),
  };
}

test('filters, and delivers raw or in an envelope that SQS can hold', async () => {
  const { api, TopicArn, queue, publish } = await topic();
  const [raw, all] = [await queue('raw'), await queue('all')];
  await raw.subscribe({ RawMessageDelivery: 'true', FilterPolicy: '{"type":["a"]}' });
  await all.subscribe();
  const MessageAttributes = { type: text('a'), bytes: { DataType: 'Binary', BinaryValue: Uint8Array.of(0, 255) } };
  await publish('one', { MessageAttributes });
  await publish('\uffff');
  expect(await raw.messages()).toMatchObject([{ Body: 'one', MessageAttributes }]);
  expect((await all.messages()).map(({ Body }) => JSON.parse(Body))).toMatchObject([
    { Message: 'one', MessageAttributes: { bytes: { Type: 'Binary', Value: 'AP8=' } } },
    { Message: '\uffff' },
  ]);
  expect((await api.listSubscriptionsByTopic({ TopicArn })).Subscriptions).toHaveLength(2);
});

test.each([
  ['a policy for another topic', 'arn:aws:sns:us-east-1:000000000000:other', {}],
  ['the AWS-managed key', undefined, { KmsMasterKeyId: 'alias/aws/sqs' }],
])('dead-letters a delivery to a queue with %s', async (_name, source, attributes) => {
  const { queue, publish } = await topic();
  const [closed, dead] = [await queue('closed', source, attributes), await queue('dead')];
  await closed.subscribe({ RedrivePolicy: JSON.stringify({ deadLetterTargetArn: dead.arn }) });
  await publish('x');
  expect(await closed.messages()).toEqual([]);
  expect(Object.keys((await dead.messages())[0].MessageAttributes)).toEqual(['RequestID', 'ErrorCode', 'ErrorMessage']);
});

test('refuses what SNS refuses, and fails a batch only where SNS does', async () => {
  const { api, TopicArn, queue, publish } = await topic();
  await expect(publish('x'.repeat(262_145))).rejects.toBeInstanceOf(Sns.InvalidParameterException);
  await expect((await queue('q')).subscribe({ FilterPolicy: '{"a":[]}' })).rejects.toThrow('FilterPolicy');
  const batch = (bad) =>
    api.publishBatch({
      TopicArn,
      PublishBatchRequestEntries: [
        { Id: 'a', Message: 'x' },
        { Id: 'b', Message: 'x', ...bad },
      ],
    });
  await expect(batch({ MessageAttributes: { n: { DataType: 'Number', StringValue: 'x' } } })).rejects.toBeInstanceOf(
    Sns.InvalidParameterValueException,
  );
  expect(await batch({ Subject: 'a\nb' })).toMatchObject({
    Successful: [{ Id: 'a' }],
    Failed: [{ Id: 'b', SenderFault: true }],
  });
});

test('refuses a dead-letter queue in another account or region', async () => {
  const { subscribe, arn } = await (await topic()).queue('q');
  for (const deadLetterTargetArn of [arn.replace('us-east-1', 'eu-west-1'), arn.replace(':0', ':1')])
    await expect(subscribe({ RedrivePolicy: JSON.stringify({ deadLetterTargetArn }) })).rejects.toThrow(
      'account and region',
    );
});

test('delivers twice on demand, as two queue messages with one SNS id', async () => {
  const { runtime, queue, publish } = await topic();
  const [twice, once] = [await queue('twice'), await queue('once')];
  for (const each of [twice, once]) await each.subscribe();
  runtime.faults.deliverTwice = (name, { body }) => name === 'twice' && body === 'x';
  const [x, y] = [await publish('x'), await publish('y')].map(({ MessageId }) => MessageId);
  const snsIds = (messages) => messages.map(({ Body }) => JSON.parse(Body).MessageId);
  const doubled = await twice.messages();
  expect(snsIds(doubled)).toEqual([x, x, y]);
  expect(doubled[0].MessageId).not.toBe(doubled[1].MessageId);
  expect(snsIds(await once.messages())).toEqual([x, y]);
});

test('deduplicates on a FIFO topic and passes the ids on', async () => {
  const { queue, publish } = await topic(true);
  const target = await queue('q');
  await target.subscribe();
  for (const body of ['x', 'y']) await publish(body, { MessageGroupId: 'g', MessageDeduplicationId: 'd' });
  expect(await target.messages()).toMatchObject([{ Attributes: { MessageGroupId: 'g', MessageDeduplicationId: 'd' } }]);
});
