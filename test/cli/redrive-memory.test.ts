// A redrive that can serve only some of those who want a message remembers them.

import { DeleteQueueCommand, SendMessageCommand } from '@aws-sdk/client-sqs';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, it } from 'vitest';
import { RegisteredRoute } from '../../lib/cdk';
import { attributesOf, envelopeOf } from '../support/messages';
import { deployStack, receiveAll } from '../support/runtime';
import { operatedRouter, REFUNDS, tableWith } from '../support/stack-command';
import { discoveringRouter } from '../support/subscribers';

const BOTH = { ...REFUNDS, to: ['refunds', 'ledger'] };

function deny(router, name) {
  const url = router.url(name);
  router.runtime.faults.denyQueue = (queue) => url.endsWith(`/${queue}`);
  return () => delete router.runtime.faults.denyQueue;
}

it("sends the healthy subscriber one copy although another's queue is gone, and keeps the message as it was", async () => {
  const router = await discoveringRouter();
  await router.publishTypes(...Array(10).fill('paid'));
  const healthy = await router.subscribe('healthy', { type: ['paid'] });
  const gone = await router.subscribe('gone', { type: ['paid'] });
  await router.check();
  await router.sqs.send(new DeleteQueueCommand({ QueueUrl: router.url('unmatched').replace(/[^/]+$/, 'gone') }));
  const parked = async () => [
    (await router.run('peek')).stdout.split('\n').sort(),
    (await router.json('unmatched')).oldest,
  ];
  const before = await parked();

  expect(await router.json('redrive')).toMatchObject({ status: 2, stayed: 10, parkedAgain: 10 });
  for (let run = 0; run < 2; run++) expect(await router.json('redrive')).toMatchObject({ stayed: 10, parkedAgain: 0 });
  expect(await healthy.bodies()).toHaveLength(10);
  expect(await parked()).toEqual(before);

  await gone.remove();
  await router.check();
  expect(await router.json('redrive')).toMatchObject({ status: 0, alreadyDelivered: 10 });
  expect(await healthy.bodies()).toEqual([]);
});

it('serves a claim once while a subscriber cannot take the message', async () => {
  const path = '/claims';
  const router = await discoveringRouter(undefined, { registeredRoutes: { path } });
  await router.publish({ type: 'paid', note: 'a "quote"', ...[...'abcdefghi'] }, 'paid');
  await router.runtime.idle();
  await router.subscribe('raw', { type: ['paid'] });
  const build = (stack) => {
    const queue = new Queue(stack, 'Queue');
    const claim = { path, headers: { type: 'string' }, when: { type: 'paid' }, rawMessageDelivery: false };
    new RegisteredRoute(stack, 'Claim', { ...claim, queue });
    return { queue };
  };
  const { queue, valueOf: resolve } = await deployStack(router.runtime, build, 'Team');
  await router.check();
  for (let run = 0; run < 2; run++)
    expect(await router.json('redrive')).toMatchObject({ status: 1, groups: [{ reason: 'too-many-attributes' }] });
  expect(await receiveAll(router.sqs, resolve(queue.queueUrl))).toHaveLength(1);
  expect(await router.parked()).toEqual(['paid no-route']);
});

it('notes no claim as having a message that every claim denied, and trusts no old note that does', async () => {
  const path = '/claims';
  const router = await operatedRouter(tableWith(), { registeredRoutes: { path } });
  const build = (stack) => {
    const claim = { path, headers: { type: 'string' }, when: { type: 'paid' } };
    const [first, second] = [new Queue(stack, 'A'), new Queue(stack, 'B')];
    new RegisteredRoute(stack, 'First', { ...claim, name: 'first', priority: 1, queue: first });
    new RegisteredRoute(stack, 'Second', { ...claim, name: 'second', priority: 2, queue: second });
    return { first };
  };
  const { first, valueOf: resolve } = await deployStack(router.runtime, build, 'Team');
  await router.runtime.runSchedules();
  router.runtime.faults.denyQueue = (name) => name.startsWith('Team');
  await router.publish({ type: 'paid' });
  const [{ MessageAttributes }] = await router.received('unmatched');
  const note = JSON.parse(MessageAttributes['sns-router.unmatched'].StringValue);
  expect([note.reason.split(':')[0], note.delivered]).toEqual(['denied', undefined]);

  delete router.runtime.faults.denyQueue;
  const old = attributesOf({
    type: 'paid',
    'sns-router.unmatched': JSON.stringify({ ...note, delivered: ['claim:first'] }),
  });
  await router.sqs.send(
    new SendMessageCommand({ QueueUrl: router.url('unmatched'), MessageBody: 'paid', MessageAttributes: old }),
  );
  expect(await router.json('redrive')).toMatchObject({ status: 0, redriven: 1 });
  expect(await receiveAll(router.sqs, resolve(first.queueUrl))).toHaveLength(1);
});

it('publishes each part of a split once, although a tap fails and then one part does', async () => {
  const router = await operatedRouter(tableWith());
  await router.publish({ type: 'basket' }, '{"items":[0,1,2]}');
  await router.runtime.idle();
  await router.redeploy(
    tableWith(
      { name: 'audit', when: { type: 'basket' }, to: 'audit', tap: true },
      { name: 'basket', when: { type: 'basket' }, split: 'body.items', set: { type: 'placed' } },
    ),
  );
  const { faults } = router.runtime;
  const allow = deny(router, 'audit');
  faults.failEntry = ({ action }, entry) => action === 'PublishBatch' && entry.Message === '1';
  expect(await router.json('redrive')).toMatchObject({ stayed: 1, parkedAgain: 1 });
  delete faults.failEntry;
  expect(await router.json('redrive')).toMatchObject({ stayed: 1, parkedAgain: 1 });
  allow();
  expect(await router.json('redrive')).toMatchObject({ status: 0, to: { audit: 1 } });
  expect((await router.received('orders')).map(({ Body }) => Body).sort()).toEqual(['0', '1', '2']);
});

it("remembers who has a dead letter of the fallback, or a retired queue's message", async () => {
  const router = await operatedRouter(tableWith({ ...REFUNDS, to: 'old' }));
  await router.publish({ type: 'refunded' }, 'retired');
  await router.runtime.idle();
  await router.runtime.runSchedules();
  await router.redeploy(tableWith({ ...BOTH, when: { type: { regex: '^r.f' } } }));
  const MessageBody = JSON.stringify(envelopeOf(attributesOf({ type: 'refunded' }), { body: 'dead', at: Date.now() }));
  await router.sqs.send(new SendMessageCommand({ QueueUrl: router.manifest.fallbackDlq, MessageBody }));
  const allow = deny(router, 'refunds');
  for (let run = 0; run < 2; run++) for (const args of [['--retired'], []]) await router.run('redrive', ...args);
  expect(await router.depth(router.manifest.fallbackDlq)).toEqual([1, 0]);
  allow();
  expect(await router.json('redrive')).toMatchObject({ status: 0, to: { refunds: 2 } });
  for (const name of ['refunds', 'ledger'])
    expect((await router.received(name)).map(({ Body }) => Body).sort()).toEqual(['dead', 'retired']);
});

it('keeps the old copy if the new one cannot be stored, and one copy if the old one could not be deleted', async () => {
  const router = await operatedRouter(tableWith(BOTH));
  await router.park('refunded', 15);
  const { faults } = router.runtime;
  faults.denyQueue = (queue) => ['refunds', 'unmatched'].some((name) => router.url(name).endsWith(`/${queue}`));
  expect(await router.json('redrive')).toMatchObject({ status: 2, stayed: 15, parkedAgain: 0 });
  expect(await router.depth(router.url('unmatched'))).toEqual([15, 0]);

  const allow = deny(router, 'refunds');
  faults.call = ({ action }) => (action === 'DeleteMessageBatch' ? 'deny' : undefined);
  await router.run('redrive');
  delete faults.call;
  const [copies] = await router.depth(router.url('unmatched'));
  expect(copies).toBeGreaterThan(15);
  expect(await router.json('redrive')).toMatchObject({ stayed: 15, duplicates: copies - 15 });
  expect(await router.depth(router.url('unmatched'))).toEqual([15, 0]);
  allow();
  expect(await router.json('redrive')).toMatchObject({ status: 0, to: { refunds: 15 } });
});

it('does not take the copy that it has just stored for a second one, where its clock is ahead', async () => {
  const router = await operatedRouter(tableWith(BOTH));
  await router.park('refunded', 3);
  deny(router, 'refunds');
  const ahead = 'data:text/javascript,const%20now=Date.now;Date.now=()=>now()+60000';
  await router.start(['redrive'], { env: { NODE_OPTIONS: `--import=${ahead}` } }).ended;
  expect([await router.depth(router.url('unmatched')), (await router.received('ledger')).length]).toEqual([[3, 0], 3]);
});
