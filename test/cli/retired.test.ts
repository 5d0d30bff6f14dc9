// A deploy can take a queue out of the stack. Its messages must be seen, and must be easy to move.

import { DeleteQueueCommand, SendMessageCommand } from '@aws-sdk/client-sqs';
import { CfnOutput, Duration, Fn } from 'aws-cdk-lib';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, it } from 'vitest';
import { deployedResources } from '../release/observe/resources';
import { receiveAll } from '../support/runtime';
import { operatedRouter } from '../support/stack-command';

const tableOf = (...routes) => ({ headers: { type: 'string' }, routes });
const route = (to, type = 'placed') => ({ name: `${type}-route`, when: { type }, to });
const bodies = (messages) => messages.map(({ Body }) => Body).sort();
const retiredIn = async (router) => (await router.json('status')).routers[0].retired;
const SETTLED = { settleTime: Duration.seconds(0) };

/** Whether the next check raises the alarm. */
async function pages(router) {
  router.runtime.metrics.clear();
  await router.runtime.runChecks();
  return router.firing().includes('retired-queues');
}

/** Publishes before, during and after the deploy. Gives the bodies. */
async function underTraffic(router, deploy, types = ['placed']) {
  const sent = [];
  const publish = async () => {
    const body = `m${sent.length}`;
    const order = router.manifest.fifo && { MessageGroupId: 'g', MessageDeduplicationId: body };
    await router.publish({ type: types[sent.length % types.length] }, body, order);
    sent.push(body);
  };
  while (sent.length < 6) await publish();
  let deploying = true;
  const deployed = deploy().finally(() => {
    deploying = false;
  });
  while (deploying && sent.length < 300) await publish();
  await deployed;
  for (let more = 0; more < 6; more++) await publish();
  await router.runtime.idle();
  return sent.sort();
}

describe.each([false, true])('in one deploy under traffic (FIFO: %s)', (fifo) => {
  const both = (to) => tableOf(route(to), { name: 'coded', when: { type: { regex: '^co+ded$' } }, to });

  it('a rename keeps the queues, the subscription and the alarms, with every message', async () => {
    const router = await operatedRouter(both('old'), { fifo });
    const held = () => deployedResources(router.runtime).filter((line) => /::(Queue|Subscription|Alarm) /.test(line));
    const before = held();
    const renamed = { fifo, destinations: { orders: { renamedFrom: 'old' } } };
    const sent = await underTraffic(router, () => router.redeploy(both('orders'), renamed), ['placed', 'coded']);
    expect(held()).toEqual(before);
    expect(bodies(await router.received('orders'))).toEqual(sent);
    expect(await router.json('status')).toMatchObject({ status: 0, routers: [{ retired: [] }] });
    expect(await pages(router)).toBe(false);
  });

  it.each([
    ['regrouped', 'old', { old: { group: 'billing' } }],
    ['renamed and regrouped', 'orders', { orders: { renamedFrom: 'old', group: 'billing' } }],
    ['renamed with no renamedFrom', 'orders', {}],
  ])('a destination that is %s gets what waited in its old queue', async (_, name, destinations) => {
    const router = await operatedRouter(tableOf(route('old')), { fifo });
    const url = router.url('old');
    const sent = await underTraffic(router, () => router.redeploy(tableOf(route(name)), { fifo, destinations }));
    const [waiting] = await router.depth(url);
    expect(waiting).toBeGreaterThanOrEqual(6);
    const { status, routers } = await router.json('status');
    expect([status, routers[0].retired]).toEqual([1, [{ name: 'old', url, waiting }]]);
    expect(await pages(router)).toBe(true);

    expect(await router.json('redrive', '--retired')).toMatchObject({ status: 0, to: { [name]: waiting } });
    expect([...new Set(bodies(await router.received(name)))]).toEqual(sent);
    expect(await router.json('status')).toMatchObject({ status: 0, routers: [{ retired: [] }] });
    expect(await pages(router)).toBe(false);
  });

  it('a destination that is removed with its route has its messages parked', async () => {
    const router = await operatedRouter(tableOf(route('old')), { fifo });
    const sent = await underTraffic(router, () => router.redeploy(tableOf()));
    expect((await router.run('status')).stdout).toContain('redrive --retired');
    expect((await router.json('redrive', '--retired')).parked).toBeGreaterThanOrEqual(6);
    expect([...new Set(bodies(await router.received('unmatched')))]).toEqual(sent);
    expect(await retiredIn(router)).toEqual([]);
  });
});

it('finds the queue of a deploy that was rolled back before any check saw it', async () => {
  const router = await operatedRouter(tableOf());
  await router.runtime.runChecks();
  const failing = (stack) => {
    new CfnOutput(stack, 'Broken', { value: Fn.importValue('nothing') });
    return {};
  };
  await expect(router.redeploy(tableOf(route('fresh')), failing)).rejects.toThrow('rolled back');
  const { url } = [...router.runtime.queues.values()].find(({ name }) => name.includes('TofreshQueue'));
  await router.sqs.send(new SendMessageCommand({ QueueUrl: url, MessageBody: 'arrived meanwhile' }));
  expect(await retiredIn(router)).toEqual([{ name: 'fresh', url, waiting: 1 }]);
  expect(await pages(router)).toBe(true);

  await router.redeploy(tableOf(route('fresh')));
  expect(await router.json('redrive', '--retired')).toMatchObject({ status: 0, redriven: 1 });
  expect(bodies(await router.received('fresh'))).toEqual(['arrived meanwhile']);
});

it('remembers a queue that fills after it was seen empty, and forgets one that is deleted', async () => {
  const router = await operatedRouter(tableOf(route('old')));
  const QueueUrl = router.deadLettersOf('old');
  await router.redeploy(tableOf());
  expect(await pages(router)).toBe(false);
  await router.redeploy(tableOf(route('other')));
  await router.sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: 'late' }));
  expect(await pages(router)).toBe(true);
  await router.sqs.send(new DeleteQueueCommand({ QueueUrl }));
  expect(await pages(router)).toBe(false);
  expect([router.firing(), (await router.json('status')).status]).toEqual([[], 0]);
});

it("leaves a user's own queue to its owner", async () => {
  const own = (stack) => ({ destinations: { old: { queue: new Queue(stack, 'Own') } } });
  const router = await operatedRouter(tableOf(route('old')), own);
  await router.publish({ type: 'placed' });
  await router.redeploy(tableOf(), (stack) => own(stack) && {});
  expect([await retiredIn(router), await pages(router)]).toEqual([[], false]);
});

it("raises the check's alarm if it may not read a retired queue, and goes on remembering it", async () => {
  const router = await operatedRouter(tableOf(route('old')));
  await router.publish({ type: 'placed' });
  await router.redeploy(tableOf());
  router.runtime.faults.call = ({ action, functionName }) =>
    action === 'GetQueueAttributes' && functionName ? 'deny' : undefined;
  await router.runtime.runChecks();
  expect(router.firing()).toContain('drift-check');
  delete router.runtime.faults.call;
  expect(await pages(router)).toBe(true);
});

describe('redrive --retired', () => {
  it('sends no second copy to a destination that shared the route, and one to a destination that joined later', async () => {
    const router = await operatedRouter(tableOf(route(['ledger', 'old'])), SETTLED);
    await router.publish({ type: 'placed' }, 'early');
    await router.runtime.idle();
    await router.redeploy(tableOf(route(['ledger', 'audit'])));
    await router.runtime.runChecks();
    expect(await router.json('redrive', '--retired')).toMatchObject({ status: 0, redriven: 1 });
    expect(bodies(await router.received('ledger'))).toEqual(['early']);
    expect(bodies(await router.received('audit'))).toEqual(['early']);
  });

  it('does not take a dead letter for delivered because it entered its queue after its route had moved', async () => {
    const router = await operatedRouter(tableOf(route('old')), SETTLED);
    const QueueUrl = router.deadLettersOf('old');
    await router.runtime.runChecks();
    await router.redeploy(tableOf(route(['old', 'next'])));
    await router.runtime.runChecks();
    const MessageAttributes = { type: { DataType: 'String', StringValue: 'placed' } };
    await router.sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: 'failed long ago', MessageAttributes }));
    await router.runtime.runChecks();
    await router.redeploy(tableOf(route('next')));
    await router.runtime.runChecks();
    await router.run('redrive', '--retired');
    expect(bodies(await router.received('next'))).toEqual(['failed long ago']);
  });

  it.each([true, false])('gives the new queue the form that it takes (raw before: %s)', async (raw) => {
    const router = await operatedRouter(tableOf(route('q')), { destinations: { q: { rawMessageDelivery: raw } } });
    await router.publish({ type: 'placed' }, 'body');
    await router.runtime.idle();
    await router.redeploy(tableOf(route('q')), { destinations: { q: { rawMessageDelivery: !raw, group: 'g' } } });
    await router.run('redrive', '--retired');
    const [{ Body, MessageAttributes }] = await router.received('q');
    if (raw)
      expect(JSON.parse(Body)).toMatchObject({ Message: 'body', MessageAttributes: { type: { Value: 'placed' } } });
    else expect([Body, MessageAttributes.type.StringValue]).toEqual(['body', 'placed']);
  });

  it('keeps a raw message where the table would need its subject, and a dry run moves nothing', async () => {
    const headers = { type: 'string', subject: { type: 'string', from: 'subject' } };
    const urgent = { name: 'urgent', when: { subject: 'urgent' }, to: 'urgent' };
    const router = await operatedRouter({ headers, routes: [route('old')] });
    const url = router.url('old');
    await router.publish({ type: 'placed' }, 'body', { Subject: 'urgent' });
    await router.runtime.idle();
    await router.redeploy({ headers, routes: [urgent, route('rest')] });
    expect(await router.json('redrive', '--retired')).toMatchObject({ status: 1, groups: [{ reason: 'no-subject' }] });
    await router.redeploy({ headers, routes: [urgent, route('old')] });
    expect(await router.json('redrive', '--retired', '--dry-run')).toMatchObject({ status: 0, to: { old: 1 } });
    expect(bodies(await receiveAll(router.sqs, url))).toEqual(['body']);
  });

  it("empties the fallback's queues and the hold queue, which a change to FIFO replaces", async () => {
    const coded = { name: 'coded', when: { type: { regex: '^co+ded$' } }, to: 'coded' };
    const router = await operatedRouter(tableOf(coded));
    await router.runtime.runChecks();
    router.runtime.faults.failEntry = ({ functionName }) => functionName !== undefined;
    await router.publish({ type: 'coded' }, 'owed');
    const hold = [...router.runtime.queues.values()].find(({ url }) => url === router.manifest.hold);
    await expect.poll(() => hold.depth().delayed).toBe(1);
    delete router.runtime.faults.failEntry;
    await router.redeploy(tableOf(coded), { fifo: true });
    hold.skipDelays();
    expect(await retiredIn(router)).toEqual([{ name: '(held)', url: hold.url, waiting: 1 }]);
    expect(await router.json('redrive', '--retired')).toMatchObject({ status: 0, packs: { moved: 1, stayed: 0 } });
    expect(bodies(await router.received('coded'))).toEqual(['owed']);
  });
});

it('sends a renamed tap no second copy of a parked message', async () => {
  const tap = (to) => ({ name: 'tap', when: {}, to, tap: true });
  const router = await operatedRouter(tableOf(tap('old')));
  await router.publish({ type: 'placed' }, 'parked');
  await router.runtime.idle();
  await router.redeploy(tableOf(tap('audit'), route('orders')), { destinations: { audit: { renamedFrom: 'old' } } });
  expect((await router.json('redrive')).to).toEqual({ orders: 1 });
});
