import * as Sqs from '@aws-sdk/client-sqs';
import { Duration } from 'aws-cdk-lib';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MessageStore } from '../../lib/local/sqs/store';
import { deployStack, receiveAll, testRuntime } from '../support/runtime';

async function queue(QueueName = 'q', Attributes = {}) {
  const local = await testRuntime();
  const api = new Sqs.SQS({ ...local.runtime.clientConfig, maxAttempts: 1 });
  const { QueueUrl } = await api.createQueue({ QueueName, Attributes });
  const send = (MessageBody, more = {}) => api.sendMessage({ QueueUrl, MessageBody, ...more });
  const receive = async (more = {}) => (await api.receiveMessage({ QueueUrl, ...more })).Messages ?? [];
  return { ...local, api, QueueUrl, send, receive };
}

test('refuses what SQS refuses, with the classes of the SDK', async () => {
  const { api, QueueUrl, send } = await queue();
  const entries = (count, MessageBody = 'x') => Array.from({ length: count }, (_, i) => ({ Id: `e${i}`, MessageBody }));
  const eleven = Object.fromEntries(entries(11).map(({ Id }) => [Id, { DataType: 'String', StringValue: 'v' }]));
  await expect(send('\uffff')).rejects.toBeInstanceOf(Sqs.InvalidMessageContents);
  await expect(send('x', { MessageAttributes: eleven })).rejects.toThrow('[11]');
  await expect(send('x'.repeat(1_048_577))).rejects.toThrow('1048576');
  await expect(api.sendMessageBatch({ QueueUrl, Entries: entries(11) })).rejects.toBeInstanceOf(
    Sqs.TooManyEntriesInBatchRequest,
  );
  await expect(api.sendMessageBatch({ QueueUrl, Entries: entries(2, 'x'.repeat(600_000)) })).rejects.toBeInstanceOf(
    Sqs.BatchRequestTooLong,
  );
  await expect(api.getQueueUrl({ QueueName: 'none' })).rejects.toBeInstanceOf(Sqs.QueueDoesNotExist);
  await expect(api.createQueue({ QueueName: 'q', Attributes: { DelaySeconds: '1' } })).rejects.toBeInstanceOf(
    Sqs.QueueNameExists,
  );
  await expect(api.listDeadLetterSourceQueues({ QueueUrl })).rejects.toThrow('sqs:ListDeadLetterSourceQueues');
});

test('wakes a long poll when a message comes round again, and deletes nothing for the stale handle', async () => {
  const { api, QueueUrl, send, receive } = await queue();
  await send('x');
  const [first] = await receive({ VisibilityTimeout: 1 });
  const [second] = await receive({ WaitTimeSeconds: 20, MessageSystemAttributeNames: ['All'] });
  expect(second.Attributes.ApproximateReceiveCount).toBe('2');
  await api.deleteMessage({ QueueUrl, ReceiptHandle: first.ReceiptHandle });
  await api.changeMessageVisibility({ QueueUrl, ReceiptHandle: second.ReceiptHandle, VisibilityTimeout: 0 });
  expect(await receive()).toHaveLength(1);
});

test('gives nothing to a receive whose client hung up', async () => {
  const { api, QueueUrl, send, receive, events } = await queue();
  const abort = new AbortController();
  const poll = api.receiveMessage({ QueueUrl, WaitTimeSeconds: 20 }, { abortSignal: abort.signal });
  await expect.poll(() => events('call').at(-1).action).toBe('ReceiveMessage');
  abort.abort();
  await expect(poll).rejects.toThrow();
  await send('x');
  expect(await receive()).toHaveLength(1);
});

test('drops FIFO duplicates, and blocks only the group that is in flight', async () => {
  const { api, QueueUrl, send, receive } = await queue('q.fifo', {
    FifoQueue: 'true',
    ContentBasedDeduplication: 'true',
  });
  for (const body of ['a1', 'b1', 'a1', 'a2', 'a3']) await send(body, { MessageGroupId: body[0] });
  const [first] = await receive();
  expect(await receive({ MaxNumberOfMessages: 10 })).toMatchObject([{ Body: 'b1' }]);
  await api.deleteMessage({ QueueUrl, ReceiptHandle: first.ReceiptHandle });
  expect(await receive({ MaxNumberOfMessages: 10 })).toMatchObject([{ Body: 'a2' }, { Body: 'a3' }]);
});

/** Stops the clock. Gives a function that moves it on. */
function clock() {
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  return (seconds) => vi.setSystemTime(Date.now() + seconds * 1000);
}

test('drops a message when its retention ends, even in flight', async () => {
  const pass = clock();
  const { api, QueueUrl, send, receive } = await queue('q', { MessageRetentionPeriod: '60' });
  const counts = async () => {
    const { Attributes } = await api.getQueueAttributes({ QueueUrl, AttributeNames: ['All'] });
    return [Attributes.ApproximateNumberOfMessages, Attributes.ApproximateNumberOfMessagesNotVisible];
  };
  for (const body of ['held', 'waiting']) await send(body);
  await receive({ VisibilityTimeout: 600 });
  pass(59);
  await send('young');
  expect(await counts()).toEqual(['2', '1']);
  pass(1);
  expect(await counts()).toEqual(['1', '0']);
  expect(await receive({ MaxNumberOfMessages: 10 })).toMatchObject([{ Body: 'young' }]);
});

test.each([
  ['standard', false, 0],
  ['FIFO', true, 1],
])("counts a %s dead letter's retention as SQS does, and its age from the move", async (_name, fifo, left) => {
  const pass = clock();
  const { runtime, sqs } = await testRuntime();
  const api = new Sqs.SQS(runtime.clientConfig);
  const stack = await deployStack(runtime, (scope) => {
    const type = fifo && { fifo, contentBasedDeduplication: true };
    const dead = new Queue(scope, 'Dead', { ...type, retentionPeriod: Duration.seconds(60) });
    dead.metricApproximateAgeOfOldestMessage().createAlarm(scope, 'Old', { threshold: 10, evaluationPeriods: 1 });
    return {
      dead,
      source: new Queue(scope, 'Source', { ...type, deadLetterQueue: { queue: dead, maxReceiveCount: 1 } }),
    };
  });
  const QueueUrl = stack.valueOf(stack.source.queueUrl);
  await api.sendMessage({ QueueUrl, MessageBody: 'x', MessageGroupId: 'g' });
  await api.receiveMessage({ QueueUrl });
  pass(40);
  await api.receiveMessage({ QueueUrl });
  expect(runtime.alarms()).toMatchObject([{ state: 'OK' }]);
  pass(10);
  expect(runtime.alarms()).toMatchObject([{ state: 'ALARM' }]);
  pass(10);
  expect(await receiveAll(sqs, stack.valueOf(stack.dead.queueUrl))).toHaveLength(left);
});

test('lists queues by prefix in pages, and keeps tags', async () => {
  const { api, QueueUrl } = await queue();
  for (const QueueName of ['p1', 'p2', 'p3']) await api.createQueue({ QueueName });
  const first = await api.listQueues({ QueueNamePrefix: 'p', MaxResults: 2 });
  const second = await api.listQueues({ QueueNamePrefix: 'p', MaxResults: 2, NextToken: first.NextToken });
  expect([...first.QueueUrls, ...second.QueueUrls].map((url) => url.slice(-2))).toEqual(['p1', 'p2', 'p3']);
  await api.tagQueue({ QueueUrl, Tags: { a: 'b' } });
  expect((await api.listQueueTags({ QueueUrl })).Tags).toEqual({ a: 'b' });
});

test('throttles, loses replies and fails entries on demand', async () => {
  const { runtime, api, sqs, QueueUrl, send } = await queue();
  runtime.faults.call = () => 'throttle';
  await expect(send('throttled')).rejects.toBeInstanceOf(Sqs.RequestThrottled);
  runtime.faults.call = () => 'lose-reply';
  await expect(send('lost')).rejects.toThrow();
  delete runtime.faults.call;
  runtime.faults.failEntry = (_call, { Id }) => Id === 'b';
  const { Failed } = await api.sendMessageBatch({
    QueueUrl,
    Entries: ['a', 'b'].map((Id) => ({ Id, MessageBody: Id })),
  });
  expect(Failed).toMatchObject([{ Id: 'b', SenderFault: false }]);
  expect((await receiveAll(sqs, QueueUrl)).map(({ Body }) => Body)).toEqual(['lost', 'a']);
});

test.each([false, true])('keeps messages in order through removals from the middle (FIFO: %s)', (fifo) => {
  const store = new MessageStore(fifo);
  const orders = Array.from({ length: 1000 }, (_, index) => 1 + ((index * 7919) % 1009));
  const messages = orders.map((order) => ({
    order,
    messageId: `m${order}`,
    groupId: `g${order}`,
    sentAt: 0,
    visibleAt: order % 7,
    inFlight: false,
  }));
  for (const message of messages) store.add(message);
  store.advance(3, 1000);
  for (const message of messages) if (message.order % 3 === 0) store.remove(message);
  store.advance(7, 1000);
  const drained = [];
  for (const message of store.available()) {
    drained.push(message.order);
    store.remove(message);
  }
  expect(drained).toEqual(orders.filter((order) => order % 3 > 0).sort((a, b) => a - b));
});
