import { SubscribeCommand } from '@aws-sdk/client-sns';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { Duration } from 'aws-cdk-lib';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter, FilteredSubscription, RegisteredRoute } from '../../lib/cdk';
import { deployStack, receiveAll } from '../support/runtime';
import { discoveringRouter } from '../support/subscribers';

const ORDERS = {
  headers: { type: 'string', amount: 'number' },
  routes: [{ name: 'placed', when: { type: 'placed' }, to: 'orders' }],
};

describe('a router that discovers subscriptions', () => {
  it('parks what no filter takes, as teams subscribe, change and leave, and redrives to a new subscriber', async () => {
    const router = await discoveringRouter(undefined, { settleTime: Duration.seconds(0) });
    const everything = await router.subscribe('everything');
    const even = await router.subscribe('even', { type: ['even'] });
    await router.subscribe('bodies', { order: { state: [{ prefix: 'paid' }] } }, { scope: 'MessageBody' });
    await router.check();
    await router.publishTypes('even', 'odd');
    await router.publish({ type: 'x' }, '{"order":{"state":"paid-in-full"}}');
    await router.runtime.idle();
    expect([router.count('Unroutable'), router.count('Unroutable', 'odd')]).toEqual([1, 1]);

    const odd = await router.subscribe('odd', { type: ['odd'] }, { raw: false });
    await router.check();
    await router.publishTypes('odd');
    expect(await router.json('redrive', router.file)).toMatchObject({ status: 0, to: { [router.arnOf('odd')]: 1 } });
    expect((await odd.bodies()).map((body) => JSON.parse(body).Message)).toEqual(['odd', 'odd']);
    expect([await router.parked(), (await everything.bodies()).length]).toEqual([[], 4]);

    await odd.remove();
    await even.change({ type: ['two'] });
    await everything.change({ type: ['three'] });
    await router.check();
    await router.publishTypes('odd', 'even', 'two', 'three');
    expect(await router.parked()).toEqual(['even no-route', 'odd no-route']);

    const explained = (type) => router.json('explain', router.file, `type=${type}`);
    expect(await explained('two')).toMatchObject({ status: 0, path: { subscribers: [router.arnOf('even')] } });
    expect(await explained('odd')).toMatchObject({ status: 1, path: { subscribers: [] } });
    expect(router.events('denied')).toEqual([]);
  });

  it('parks what SNS hid from a subscriber, also where a route took it, and redrives it to that subscriber alone', async () => {
    const router = await discoveringRouter(ORDERS);
    const team = await router.subscribe('team', { type: ['placed', 'paid'] });
    const untyped = await router.subscribe('untyped', { type: [{ exists: false }] });
    await router.subscribe('bodies', { id: [{ exists: false }] }, { scope: 'MessageBody' });
    await router.check();
    await router.publish({ type: 'paid', note: 'a "quote"' }, 'paid');
    await router.publish({ type: 'placed', note: 'a "quote"' }, 'placed');
    await router.publish({}, 'bare');
    await router.runtime.idle();
    expect(await router.json('redrive', router.file)).toMatchObject({ status: 0, redriven: 3 });
    expect([(await team.bodies()).sort(), await untyped.bodies()]).toEqual([['paid', 'placed'], ['bare']]);
    expect(await router.received('orders')).toHaveLength(1);

    await router.publish({ type: 'paid', note: '"' });
    const [{ MessageAttributes }] = await router.received('unmatched');
    expect(JSON.parse(MessageAttributes['sns-router.unmatched'].StringValue)).toMatchObject({
      v: 1,
      reason: expect.stringMatching(/^unseen: .*:team/),
      subscriptions: [team.arn],
    });

    const many = Object.fromEntries(Array.from({ length: 10 }, (_, at) => [`a${at}`, 'x']));
    await router.publish({ type: 'paid', ...many }, 'eleven');
    await router.publish({ type: 'other' }, 'not JSON');
    await router.publish({ type: 'paid', amount: 'ten' }, 'theirs');
    await router.publish({ type: 'placed', amount: 'ten' }, 'ours');
    expect(await router.parked()).toEqual(['eleven too-many-attributes', 'not JSON no-route', 'ours wrong-type']);
  });

  it("takes a FilteredSubscription for a match, and lists those that it does not trust, another router's fallback among them", async () => {
    const router = await discoveringRouter();
    await deployStack(
      router.runtime,
      (stack) => {
        const topic = Topic.fromTopicArn(stack, 'Topic', router.topicArn);
        const headers = { type: 'string' };
        new FilteredSubscription(stack, 'Mine', {
          topic,
          headers,
          when: { type: 'mine' },
          queue: new Queue(stack, 'Q'),
        });
        new ContentRouter(stack, 'Other', { topic, routes: defineRoutes(ORDERS), safetyNet: false });
      },
      'Team',
    );
    for (const name of ['unconfirmed', 'unreadable']) await router.subscribe(name, { type: [name] });
    router.runtime.faults.subscriptionState = (name) => (name.startsWith('un') ? name : undefined);
    expect(await router.json('status')).toMatchObject({ status: 1, routers: [{ discovery: { stale: true } }] });
    await router.check();
    const { status, routers } = await router.json('status');
    expect([status, ...routers[0].discovery.ignored.map(({ problem }) => problem)]).toEqual([
      0,
      'router-fallback',
      'unconfirmed',
      'unreadable',
    ]);
    expect((await router.run('status')).stdout).toContain(
      `Ignored ${router.arnOf('unconfirmed')}: it is not confirmed.`,
    );
    await router.publishTypes('mine', 'placed', 'unconfirmed', 'unreadable');
    expect(await router.parked()).toEqual(['unconfirmed no-route', 'unreadable no-route']);
  });

  it('parks nothing that a team took before the first check, and all that a team missed by leaving', async () => {
    const router = await discoveringRouter();
    const team = await router.subscribe('team', { type: ['paid'] });
    await router.publishTypes('paid', 'typo');
    expect([await team.bodies(), await router.parked()]).toEqual([['paid'], ['typo no-route']]);

    await team.remove();
    await router.publishTypes('paid');
    expect([await router.parked(), router.count('Unroutable', 'paid')]).toEqual([['paid no-route'], 1]);
  });

  it.each([false, true])('parks the messages of an external route once its team has left (FIFO: %s)', async (fifo) => {
    const theirs = { name: 'theirs', when: { type: 'paid' }, external: true };
    const router = await discoveringRouter({ ...ORDERS, routes: [theirs] }, { fifo });
    const team = await router.subscribe('team', { type: ['paid'] });
    const publish = (body) =>
      router.publish({ type: 'paid' }, body, fifo && { MessageGroupId: 'g', MessageDeduplicationId: body });
    await publish('taken');
    expect(await router.parked()).toEqual([]);
    await team.remove();
    await publish('missed');
    await router.runtime.idle();

    const heir = await router.subscribe('heir', { type: ['paid'] });
    await router.check();
    expect(await router.json('redrive')).toMatchObject({ status: 0, redriven: 1 });
    expect([await team.bodies(), await heir.bodies()]).toEqual([['taken'], ['missed']]);
  });

  it('parks and alarms while SNS denies the listing, and a redrive repeats nothing that SNS had delivered', async () => {
    const router = await discoveringRouter();
    const team = await router.subscribe('team', { type: ['paid'] });
    await router.check();
    const allow = router.denyListing();
    await router.publishTypes('paid');
    expect([router.count('Unroutable'), router.firing()]).toEqual([1, expect.arrayContaining(['drift-check'])]);

    allow();
    await router.check();
    expect(await router.json('redrive', router.file)).toMatchObject({ status: 0, redriven: 0, alreadyDelivered: 1 });
    expect(await team.bodies()).toEqual(['paid']);
  });

  it("knows a router's subscription by its tag, and not by its queue's name", async () => {
    const router = await discoveringRouter();
    await router.subscribe('PaymentFallback0A1B2C3D', { type: ['paid'] }, { raw: false });
    const tap = { name: 'audit', when: { type: { prefix: 'order.' } }, to: 'audit', tap: true };
    const build = (stack) =>
      new ContentRouter(stack, 'Other', {
        topic: Topic.fromTopicArn(stack, 'Topic', router.topicArn),
        routes: defineRoutes({ ...ORDERS, routes: [tap] }),
      });
    await deployStack(router.runtime, build, 'Team');
    await router.publishTypes('paid', 'order.typo');
    expect(await router.parked()).toEqual(['order.typo no-route']);
    expect((await router.json('status')).routers[0].discovery.ignored).toMatchObject([{ problem: 'router-tap' }]);
  });

  it('parks a malformed message that a claim may have wanted, although a subscription took it', async () => {
    const path = '/claims';
    const router = await discoveringRouter(ORDERS, { registeredRoutes: { path } });
    await router.subscribe('team', { type: ['refund', 'other'] });
    const claim = { path, headers: ORDERS.headers, when: { type: 'refund' } };
    await deployStack(
      router.runtime,
      (stack) => new RegisteredRoute(stack, 'Claim', { ...claim, queue: new Queue(stack, 'Q') }),
      'Team',
    );
    for (const type of ['refund', 'other']) await router.publish({ type, amount: 'five' }, type);
    expect(await router.parked()).toEqual(['refund wrong-type']);
  });

  it('does not trust a subscription of its own once its queue has left the directory', async () => {
    const router = await discoveringRouter(ORDERS);
    await router.check();
    const [Name] = router.manifest.directory;
    await new SSMClient(router.runtime.clientConfig).send(
      new PutParameterCommand({ Name, Value: '{}', Overwrite: true }),
    );
    await router.check();
    expect((await router.json('status')).routers[0].discovery).toMatchObject({ stale: false, subscribers: [] });
  });

  it('gives a claim its message although a subscription takes it too, and parks what neither takes', async () => {
    const path = '/claims';
    const router = await discoveringRouter(undefined, { registeredRoutes: { path } });
    const team = await router.subscribe('team', { type: ['both', 'subscribed'] });
    const build = (stack) => {
      const queue = new Queue(stack, 'Queue');
      new RegisteredRoute(stack, 'Claim', { path, headers: { type: 'string' }, when: { type: 'both' }, queue });
      return { queue };
    };
    const { queue, valueOf: resolve } = await deployStack(router.runtime, build, 'Team');
    await router.check();
    await router.publishTypes('both', 'subscribed', 'neither');
    expect(await receiveAll(router.sqs, resolve(queue.queueUrl))).toMatchObject([{ Body: 'both' }]);
    expect([await team.bodies(), await router.parked()]).toEqual([['both', 'subscribed'], ['neither no-route']]);
  });

  it('redrives to a FIFO subscriber, and keeps a message that a queue in another region wants', async () => {
    const router = await discoveringRouter(undefined, { fifo: true });
    for (const type of ['near', 'far'])
      await router.publish({ type }, type, { MessageGroupId: 'g', MessageDeduplicationId: type });
    await router.runtime.idle();
    const near = await router.subscribe('near.fifo', { type: ['near', 'far'] });
    const Endpoint = router.arnOf('far.fifo').replace('us-east-1', 'eu-west-1');
    const Attributes = { FilterPolicy: '{"type":["far"]}' };
    await router.sns.send(new SubscribeCommand({ TopicArn: router.topicArn, Protocol: 'sqs', Endpoint, Attributes }));
    await router.check();
    expect(await router.json('redrive', router.file)).toMatchObject({ status: 1, redriven: 1, stayed: 1 });
    expect(await router.json('redrive', router.file)).toMatchObject({ status: 1, stayed: 1, parkedAgain: 0 });
    expect([(await near.bodies()).sort(), await router.parked()]).toEqual([['far', 'near'], ['far no-route']]);
  });
});
