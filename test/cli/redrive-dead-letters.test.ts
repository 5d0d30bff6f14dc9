import { readFileSync } from 'node:fs';
import { ReceiveMessageCommand } from '@aws-sdk/client-sqs';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, it } from 'vitest';
import { tempFile } from '../support/command';
import { attributesOf } from '../support/messages';
import { operatedRouter, REFUNDS, tableWith } from '../support/stack-command';

/** Receives as a failing consumer does, until the queue has dead-lettered everything. */
async function failAll({ sqs }, QueueUrl) {
  const receive = new ReceiveMessageCommand({ QueueUrl, VisibilityTimeout: 0, MaxNumberOfMessages: 10 });
  for (let tries = 0; tries < 100 && (await sqs.send(receive)).Messages; tries++);
}

const contents = (messages) =>
  messages.map(({ Body, MessageAttributes }) => [Body, MessageAttributes]).sort(([a], [b]) => (a < b ? -1 : 1));

it("returns both kinds of a destination's dead letters to it alone, without what SNS added", async () => {
  const router = await operatedRouter(tableWith({ ...REFUNDS, to: ['refunds', 'ledger'] }));
  const own = { type: 'refunded', ErrorCode: 'theirs' };
  const ten = { type: 'refunded', ...Object.fromEntries(Array.from({ length: 9 }, (_, at) => [`h${at}`, at])) };
  await router.publish(own, 'failed');
  await failAll(router, router.url('refunds'));
  router.runtime.faults.denyQueue = (name) => router.url('refunds').endsWith(name);
  await router.publish(ten, 'undelivered');
  delete router.runtime.faults.denyQueue;
  expect(await router.received('ledger')).toHaveLength(2);

  expect((await router.run('redrive', '--destination', 'refund')).stderr).toContain('Did you mean "refunds"?');
  expect(await router.json('redrive', '--destination', 'refunds')).toMatchObject({ status: 0, to: { refunds: 2 } });
  expect(contents(await router.received('refunds'))).toEqual([
    ['failed', attributesOf(own)],
    ['undelivered', attributesOf(ten)],
  ]);
  expect(await router.received('ledger')).toEqual([]);
  expect((await router.run('status')).status).toBe(0);
});

it('returns the dead letters of a queue to the one that has replaced it', async () => {
  const router = await operatedRouter(tableWith(REFUNDS));
  await router.publish({ type: 'refunded' });
  await failAll(router, router.url('refunds'));
  await router.runtime.idle();
  await router.redeploy(tableWith(REFUNDS), { destinations: { refunds: { queueProps: { queueName: 'named' } } } });
  expect(await router.json('redrive', '--destination', 'refunds')).toMatchObject({ status: 0, redriven: 1 });
  expect(await router.received('refunds')).toHaveLength(1);
});

function sharingDlq(stack) {
  const deadLetterQueue = { queue: new Queue(stack, 'Shared'), maxReceiveCount: 1 };
  const options = { queueProps: { deadLetterQueue }, rawMessageDelivery: false };
  return { destinations: { orders: options, refunds: options } };
}

it('discards none of the dead letters of a queue that shares the DLQ', async () => {
  const router = await operatedRouter(tableWith(REFUNDS), sharingDlq);
  for (const type of ['placed', 'refunded']) await router.publish({ type }, type);
  for (const name of ['orders', 'refunds']) await failAll(router, router.url(name));
  const { dlq } = router.directory.get('orders');
  expect(await router.depth(dlq)).toEqual([2, 0]);

  const file = tempFile('saved.jsonl', '');
  const discard = (name) => router.json('discard', '--destination', name, '--save', file);
  expect(await discard('orders')).toMatchObject({ status: 0, discarded: 1, skipped: 1 });
  expect([JSON.parse(readFileSync(file, 'utf8')).body, await router.depth(dlq)]).toEqual(['placed', [1, 0]]);
  expect(await discard('refunds')).toMatchObject({ status: 0, discarded: 1, skipped: 0 });
});

it('shows none of the dead letters of a queue that shares the DLQ', async () => {
  const router = await operatedRouter(tableWith(REFUNDS), sharingDlq);
  for (const type of ['placed', 'refunded']) await router.publish({ type }, type);
  for (const name of ['orders', 'refunds']) await failAll(router, router.url(name));
  const { stdout, stderr } = await router.run('peek', '--destination', 'refunds');
  expect([JSON.parse(stdout).type, stderr]).toEqual(['refunded', expect.stringContaining('1 shown of 2 messages')]);
});

it('finds the type inside an envelope, and leaves the dead letters of a queue that shares the DLQ', async () => {
  const router = await operatedRouter(tableWith({ ...REFUNDS, to: ['refunds', 'orders'] }), sharingDlq);
  const { MessageId } = await router.publish({ type: 'refunded' });
  await router.publish({ type: 'placed' });
  for (const name of ['orders', 'refunds']) await failAll(router, router.url(name));
  expect(await router.json('redrive', '--destination', 'orders', '--type', 'refunded')).toMatchObject({
    redriven: 1,
    skipped: 1,
    groups: [{ reason: 'other-queue', count: 1 }],
  });
  expect((await router.received('orders')).map(({ Body }) => JSON.parse(Body).MessageId)).toEqual([MessageId]);
});

it.each([false, true])("does the router Lambda's work for the fallback's dead letters (FIFO: %s)", async (fifo) => {
  const router = await operatedRouter(tableWith({ ...REFUNDS, when: { type: { regex: '^ref' } } }), { fifo });
  const { runtime, manifest } = router;
  const publish = (type, body) =>
    router.publish({ type }, body, fifo ? { MessageGroupId: 'g', MessageDeduplicationId: body } : {});
  runtime.faults.denyQueue = (name) => router.url('refunds').endsWith(name);
  await publish('refunded', 'failed');
  await runtime.idle();
  runtime.faults.denyQueue = (name) => manifest.fallback.endsWith(name);
  await publish('unknown', 'unknown');
  for (let at = 0; at < 12; at++) await publish('placed', `native-${at}`);
  await publish('refunded', 'undelivered');
  delete runtime.faults.denyQueue;
  expect(await router.received('orders')).toHaveLength(12);

  const result = await router.json('redrive', router.file);
  expect(result).toMatchObject({ status: 1, redriven: 2, alreadyDelivered: 12, parked: 1, unreached: 0 });
  expect(contents(await router.received('refunds'))).toEqual(
    ['failed', 'undelivered'].map((body) => [body, attributesOf({ type: 'refunded' })]),
  );
  expect(await router.received('orders')).toEqual([]);
  expect((await router.json('unmatched')).groups).toMatchObject([{ type: 'unknown', reason: 'no-route', count: 1 }]);
  for (const url of [manifest.fallbackDlq, manifest.fallbackSubscriptionDlq]) {
    expect(await router.depth(url)).toEqual([0, 0]);
  }
});

it('gives FIFO messages new deduplication ids and their own groups, each time they are redriven', async () => {
  const router = await operatedRouter(tableWith(), { fifo: true, destinations: { orders: { maxReceiveCount: 1 } } });
  for (let at = 0; at < 12; at++) {
    await router.publish({ type: 'placed' }, `m${at}`, { MessageGroupId: 'g', MessageDeduplicationId: `d${at}` });
  }
  await failAll(router, router.url('orders'));
  // Only the first batch of a group can be seen without taking it.
  const dry = await router.json('redrive', '--destination', 'orders', '--dry-run');
  expect(dry).toMatchObject({ status: 1, redriven: 10, unreached: 2 });
  await router.run('redrive', '--destination', 'orders');
  await failAll(router, router.url('orders'));
  await router.run('redrive', '--destination', 'orders');
  expect((await router.received('orders')).map(({ Body, Attributes }) => [Body, Attributes.MessageGroupId])).toEqual(
    Array.from({ length: 12 }, (_, at) => [`m${at}`, 'g']),
  );
});
