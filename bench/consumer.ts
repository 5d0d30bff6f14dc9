import { setTimeout as sleep } from 'node:timers/promises';
import { CreateQueueCommand, SQSClient } from '@aws-sdk/client-sqs';
import { consume } from '../lib/client';
import { type Runtime, startRuntime } from '../lib/local/runtime';
import { queueSender } from '../lib/router/senders/queue';
import { sendAll } from '../lib/router/senders/sender';
import { type Result, times } from './measure';

type Handle = (body: string) => Promise<unknown>;
/** Gives the function that stops it. */
type Start = (sqs: SQSClient, queueUrl: string, handle: Handle) => () => unknown;

const uneven: Handle = (body) => sleep(Number(body) % 10 === 0 ? 200 : 5);

export async function consumerBenchmark(): Promise<Result[]> {
  const { Consumer } = await import('sqs-consumer');
  const ours: Start = (sqs, queueUrl, handle) =>
    consume({ sqs, queueUrl, concurrency: 10, handler: ({ body }) => handle(body) }).stop;
  const peer: Start = (sqs, queueUrl, handle) => {
    const consumer = Consumer.create({
      sqs,
      queueUrl,
      batchSize: 10,
      handleMessage: (message) => handle(message.Body ?? '').then(() => message),
    });
    // Stopping it aborts a poll, which it reports.
    consumer.on('error', () => {});
    consumer.start();
    return () => consumer.stop({ abort: true });
  };

  const runtime = await startRuntime();
  try {
    const quick = await drain(runtime, 'quick', 3000, ours, async () => {});
    const own = await drain(runtime, 'ours', 2000, ours, uneven);
    const other = await drain(runtime, 'peer', 250, peer, uneven);
    return [
      { what: 'consumer, 10 slots, one slow message in ten', value: own.rate, unit: '/s' },
      { what: '  beside sqs-consumer with batchSize 10', value: own.rate / other.rate, unit: 'x', atLeast: 5 },
      { what: 'consumer, SQS calls a message on a full queue', value: quick.calls, unit: '', atMost: 0.3 },
    ];
  } finally {
    await runtime.close();
  }
}

async function drain(
  runtime: Runtime,
  QueueName: string,
  count: number,
  start: Start,
  handle: Handle,
): Promise<{ rate: number; calls: number }> {
  const sqs = new SQSClient(runtime.clientConfig);
  const { QueueUrl: queueUrl = '' } = await sqs.send(new CreateQueueCommand({ QueueName }));
  const sender = queueSender(sqs, queueUrl);
  await sendAll(times(count, (at) => ({ sender, entry: { MessageBody: String(at) } })));

  let [calls, handled, ended] = [0, 0, 0];
  runtime.on('event', ({ type }) => {
    if (type === 'call') calls++;
  });
  const began = performance.now();
  const stop = start(sqs, queueUrl, async (body) => {
    await handle(body);
    if (++handled === count) ended = performance.now();
  });
  while (!ended) await sleep(20);
  await stop();
  return { rate: (count * 1000) / (ended - began), calls: calls / count };
}
