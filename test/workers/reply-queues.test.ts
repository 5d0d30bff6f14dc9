import {
  CreateQueueCommand,
  DeleteQueueCommand,
  ListQueueTagsCommand,
  SendMessageCommand,
  SQSClient,
} from '@aws-sdk/client-sqs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { testPool } from '../support/pool';
import { depthOf } from '../support/queues';

const TAG = 'sns-router.keep-until';
const HOUR = 3_600_000;

it('sweeps the queues of crashed clients, and no others', async () => {
  const { sqs, runtime, pool, resolve, replyPrefix, replyQueues, requester, serve, events } = await testPool();
  const create = async (suffix, until) => {
    const tags = until && { [TAG]: new Date(until).toISOString() };
    return (await sqs.send(new CreateQueueCommand({ QueueName: replyPrefix + suffix, tags }))).QueueUrl;
  };
  serve('echo', (body) => body);
  const { request } = requester();
  await request('echo', 1);
  const kept = [
    ...(await replyQueues()),
    await create('b'.repeat(32), Date.now() - 60_000),
    await create('c'.repeat(32), undefined),
    await create('not-ours', Date.now() - HOUR),
  ];
  await create('a'.repeat(32), Date.now() - HOUR);

  const sweeper = pool.node.findChild('Sweeper').node.findChild('Function');
  expect(await runtime.invoke(resolve(sweeper.functionName))).toEqual({ swept: 1 });
  expect((await replyQueues()).sort()).toEqual(kept.sort());
  expect([await request('echo', 2), events('denied')]).toEqual([2, []]);
});

it('renews its promise while idle, and takes a new queue after a sleep that outlasted it', async () => {
  const { sqs, replyQueues, requester, serve } = await testPool();
  serve('echo', (body) => body);
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const { request } = requester();
  await request('echo', 1);
  const [QueueUrl] = await replyQueues();
  const promised = async () => Date.parse((await sqs.send(new ListQueueTagsCommand({ QueueUrl }))).Tags[TAG]);
  const first = await promised();
  // The reply must be deleted before the clock jumps.
  await expect.poll(() => depthOf(sqs, QueueUrl)).toBe(0);
  vi.advanceTimersByTime(600_000);
  await expect.poll(promised).toBeGreaterThan(first + 590_000);

  vi.setSystemTime(Date.now() + 3 * HOUR);
  expect(await request('echo', 2)).toBe(2);
  await expect.poll(replyQueues).toEqual([expect.not.stringContaining(QueueUrl)]);
});

it('takes a new queue if its own is deleted', async () => {
  const { sqs, replyQueues, requester, serve, errors } = await testPool();
  serve('echo', (body) => body);
  const { request } = requester();
  await request('echo', 1);
  await sqs.send(new DeleteQueueCommand({ QueueUrl: (await replyQueues())[0] }));
  await expect.poll(() => errors.length).toBeGreaterThan(0);
  expect(await request('echo', 2)).toBe(2);
});

it("confines both sides to the pool's prefix", async () => {
  const { sqs, asClient, asWorker } = await testPool();
  const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: 'payments' }));
  const attempts = [
    [asClient, new CreateQueueCommand({ QueueName: 'other' })],
    [asClient, new DeleteQueueCommand({ QueueUrl })],
    [asWorker, new SendMessageCommand({ QueueUrl, MessageBody: 'x' })],
  ];
  for (const [config, command] of attempts)
    await expect(new SQSClient(config).send(command)).rejects.toThrow('not authorized');
});
