import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { SetSubscriptionAttributesCommand, SubscribeCommand, UnsubscribeCommand } from '@aws-sdk/client-sns';
import { Duration } from 'aws-cdk-lib';
import { describe, expect, it } from 'vitest';
import { StateTable } from '../../lib/aws/state-table';
import { operatedRouter } from '../support/stack-command';

const tableOf = (left, right) => ({
  headers: { type: 'string' },
  routes: [
    { name: 'left', when: { type: left }, to: 'left' },
    { name: 'right', when: { type: right }, to: 'right' },
  ],
});
const [BEFORE, AFTER] = [tableOf(['stays', 'moves'], ['other']), tableOf(['stays'], ['other', 'moves'])];
const NO_SETTLING = { settleTime: Duration.seconds(0) };

async function watchedRouter(props, table = BEFORE) {
  const router = await operatedRouter(table, props);
  const { sns, subscriptionOf } = router;
  let count = 0;
  const publish = (type, body = `m${count++}`) =>
    router.publish({ type }, body, props?.fifo && { MessageGroupId: 'g', MessageDeduplicationId: body });
  return {
    ...router,
    publishType: publish,
    unsubscribe: (url) => sns.send(new UnsubscribeCommand({ SubscriptionArn: subscriptionOf(url).arn })),
    edit: (url, AttributeName, AttributeValue) =>
      sns.send(
        new SetSubscriptionAttributesCommand({
          SubscriptionArn: subscriptionOf(url).arn,
          AttributeName,
          AttributeValue,
        }),
      ),
    bodies: async (name) => (await router.received(name)).map(({ Body }) => Body),
    copies: async (type) => {
      await publish(type);
      return [(await router.received('left')).length, (await router.received('right')).length];
    },
    drift: async () => {
      const { status, routers } = await router.json('status');
      return [status, ...routers[0].drift.differences.map(({ destination, kind }) => `${kind} ${destination}`)];
    },
  };
}

describe.each([false, true])('a subscription that drifts (FIFO: %s)', (fifo) => {
  it('loses nothing from the moment that it is deleted, and is trusted again once it is restored', async () => {
    const router = await watchedRouter({ ...NO_SETTLING, fifo });
    await router.runtime.runSchedules();
    expect([await router.copies('stays'), router.firing(), await router.drift()]).toEqual([[1, 0], [], [0]]);

    const { queueArn: Endpoint } = router.subscriptionOf(router.url('left'));
    await router.unsubscribe(router.url('left'));
    expect(await router.drift()).toEqual([1, 'drift left']);
    expect((await router.run('status')).stdout).toContain('Drift in left: it has no subscription.');
    const missed = Array.from({ length: 25 }, (_, at) => `missed-${at}`);
    for (const body of missed) await router.publishType('stays', body);
    await expect.poll(() => router.depth(router.manifest.fallback)).toEqual([0, 0]);
    expect((await router.json('status')).routers[0].held.delayed).toBeGreaterThan(0);
    expect(await router.depth(router.url('left'))).toEqual([0, 0]);
    const arrived = await router.bodies('left');
    expect(fifo ? arrived : arrived.toSorted()).toEqual(fifo ? missed : missed.toSorted());
    expect([router.count('Repeated'), await router.copies('other'), router.firing()]).toEqual([25, [0, 1], ['drift']]);

    // The router now knows, and does not wait for the verifier.
    await router.publishType('stays');
    await expect.poll(() => router.depth(router.url('left'))).toEqual([1, 0]);
    expect(await router.bodies('left')).toHaveLength(1);

    const Attributes = { RawMessageDelivery: 'true', FilterPolicy: '{ "type": ["moves", "stays"] }' };
    await router.sns.send(new SubscribeCommand({ TopicArn: router.topicArn, Protocol: 'sqs', Endpoint, Attributes }));
    await router.runtime.runSchedules();
    expect([await router.copies('stays'), router.count('Repeated'), await router.drift()]).toEqual([[1, 0], 26, [0]]);
    expect(router.events('denied')).toEqual([]);
  });

  it("is subscribed again if it is the fallback's, and the alarm and status say when messages were lost", async () => {
    const router = await watchedRouter({ fifo });
    await router.runtime.runSchedules();
    const { settings } = router.subscriptionOf(router.manifest.fallback);
    const deletedAt = new Date().toISOString();
    await router.unsubscribe(router.manifest.fallback);
    await router.runtime.runSchedules();
    expect(router.subscriptionOf(router.manifest.fallback).settings).toBe(settings);
    expect(router.firing()).toContain('messages-lost');

    await router.publishType('typo', 'kept');
    expect(await router.bodies('unmatched')).toEqual(['kept']);
    await router.runtime.runSchedules();
    const [{ from, until }, ...others] = (await router.json('status')).routers[0].drift.outages;
    expect([from <= deletedAt, deletedAt <= until, others]).toEqual([true, true, []]);
    expect((await router.run('status')).stdout).toContain(`lost, at some time between ${from} and ${until}.`);
  });
});

it('delivers to a queue whose owner has not confirmed, and raises Drift', async () => {
  const router = await watchedRouter({}, tableOf(['stays'], ['other']));
  router.runtime.faults.subscriptionState = (name) => (name.includes('Tofresh') ? 'unconfirmed' : undefined);
  await router.redeploy({ ...BEFORE, routes: [{ name: 'fresh', when: { type: 'new' }, to: 'fresh' }] }, NO_SETTLING);
  await router.publishType('new', 'before the check');
  expect(await router.bodies('fresh')).toEqual(['before the check']);
  expect(router.firing()).toContain('drift');
});

describe('a subscription that is changed by hand', () => {
  it("loses nothing if its policy or its form of delivery is edited, and is found if it is the fallback's", async () => {
    const router = await watchedRouter();
    await router.runtime.runSchedules();
    await router.edit(router.url('left'), 'FilterPolicy', '{"type":["stays"]}');
    await router.edit(router.url('right'), 'RawMessageDelivery', 'false');
    await router.publishType('other', 'as deployed');
    expect(await router.bodies('right')).toContain('as deployed');
    expect([await router.copies('moves'), await router.copies('stays')]).toEqual([
      [1, 0],
      [1, 0],
    ]);

    await router.edit(router.manifest.fallback, 'FilterPolicy', '{"type":["x"]}');
    await router.runtime.runSchedules();
    expect(await router.drift()).toEqual([1, 'drift left', 'drift right', 'drift (fallback)']);
    expect((await router.json('status')).routers[0].drift.outages).toMatchObject([{ until: null }]);
  });

  it("is alarmed on if it is the fallback's, and is deleted and made again between two checks", async () => {
    const router = await watchedRouter();
    await router.runtime.runSchedules();
    const { queueArn: Endpoint } = router.subscriptionOf(router.manifest.fallback);
    await router.unsubscribe(router.manifest.fallback);
    await router.sns.send(new SubscribeCommand({ TopicArn: router.topicArn, Protocol: 'sqs', Endpoint }));
    for (let run = 0; run < 2; run++) await router.runtime.runSchedules();
    expect([router.firing(), router.count('FallbackUnsubscribed')]).toEqual([['messages-lost'], 1]);
  });

  it('loses nothing if it is deleted and made again between two checks', async () => {
    const router = await watchedRouter();
    await router.runtime.runSchedules();
    const { queueArn: Endpoint } = router.subscriptionOf(router.url('left'));
    await router.unsubscribe(router.url('left'));
    await router.publishType('stays', 'between');
    const Attributes = { RawMessageDelivery: 'true', FilterPolicy: '{"type":["moves","stays"]}' };
    await router.sns.send(new SubscribeCommand({ TopicArn: router.topicArn, Protocol: 'sqs', Endpoint, Attributes }));
    expect(await router.bodies('left')).toEqual(['between']);
  });

  it('is delivered for while it is unconfirmed, and left to the plan while SNS will not show it', async () => {
    const router = await watchedRouter();
    router.runtime.faults.subscriptionState = (queue) =>
      queue.includes('left') ? 'unconfirmed' : queue.includes('right') ? 'unreadable' : undefined;
    expect([await router.copies('stays'), await router.copies('other'), router.count('Repeated')]).toEqual([
      [1, 0],
      [0, 1],
      1,
    ]);
  });
});

describe('the drift check', () => {
  it('stores the timeline again only when it has changed, and keeps no old one', async () => {
    const router = await watchedRouter();
    const dynamodb = new DynamoDB(router.runtime.clientConfig);
    const keys = async () =>
      (await dynamodb.scan({ TableName: router.manifest.stateTable })).Items.map(({ pk }) => pk.S).sort();
    const kept = ['heads-1', 'heads-1', expect.stringMatching(/^inventory#/)];
    await router.runtime.runSchedules();
    const first = await keys();
    await router.runtime.runSchedules();
    expect([await keys(), first.length]).toEqual([first, 4]);
    await router.unsubscribe(router.url('left'));
    await router.runtime.runSchedules();
    expect([(await keys()).length, (await keys()).filter((key) => first.includes(key))]).toEqual([4, kept]);
    expect(router.events('call').filter(({ action }) => action === 'PutParameter')).toEqual([]);
  });

  it('is reported by the router if it has fallen silent', async () => {
    const router = await watchedRouter();
    await router.runtime.runSchedules();
    const table = new StateTable(new DynamoDB(router.runtime.clientConfig), router.manifest.stateTable);
    const { timeline } = await table.read();
    await table.write('timeline', timeline, {
      ...timeline,
      mark: { ...timeline.mark, checkedAt: Date.now() - 11 * 60_000 },
    });
    await router.publishType('typo');
    await router.runtime.idle();
    expect(router.firing()).toContain('drift-check');
  });

  it('pages nobody at its first reading, where listings lag, for a subscription that may be too new to show', async () => {
    const router = await watchedRouter();
    await router.unsubscribe(router.manifest.fallback);
    router.runtime.faults.listingLagMs = 60_000;
    await router.runtime.runSchedules();
    expect(router.firing()).toEqual([]);
    await router.runtime.runSchedules();
    expect(router.firing()).toEqual(['drift', 'messages-lost']);
  });

  it('lets the plans stand in at once if SNS denies the listing, and raises its alarm', async () => {
    const router = await watchedRouter();
    router.denyListing();
    expect([await router.copies('moves'), router.firing()]).toEqual([[1, 0], ['drift-check']]);
    router.runtime.faults.policyDelayMs = (queue) => (queue.includes('right') ? 900_000 : 0);
    await router.redeploy(AFTER);
    expect([await router.copies('moves'), await router.copies('other')]).toEqual([
      [0, 1],
      [0, 1],
    ]);
  });
});

it("makes the kit's idle() run the check and the verifier only where they could find something", async () => {
  const router = await watchedRouter();
  const invocations = async () => {
    const before = router.events('invoked').length;
    expect(await router.copies('stays')).toEqual([1, 0]);
    return router.events('invoked').length - before;
  };
  const listings = () => router.events('call').filter(({ action }) => action === 'ListSubscriptionsByTopic').length;
  expect([await invocations(), listings()]).toEqual([3, 1]);
  // The router, and the verifier only to store the counts.
  expect([await invocations(), listings()]).toEqual([2, 1]);
  await router.unsubscribe(router.url('left'));
  expect(await invocations()).toBe(3);
});

describe('a deploy', () => {
  it('loses nothing to a warm instance of the old code', async () => {
    const router = await watchedRouter();
    expect(await router.copies('moves')).toEqual([1, 0]);
    router.runtime.faults.keepOldInstances = () => true;
    router.runtime.faults.policyDelayMs = (queue) => (queue.includes('right') ? 900_000 : 0);
    await router.redeploy(AFTER);
    // The old table names the old queue, which SNS has stopped feeding.
    expect(await router.copies('moves')).toEqual([1, 0]);
  });

  it('that stops half-way loses nothing after the settle time, and is alarmed on until it is finished', async () => {
    const router = await watchedRouter(NO_SETTLING);
    await router.runtime.runSchedules();
    router.runtime.faults.stopDeploy = ({ logicalId }) => logicalId.includes('TorightSubscription');
    await expect(router.redeploy(AFTER)).rejects.toThrow();
    await router.runtime.runSchedules();
    expect([await router.copies('moves'), await router.copies('other'), router.firing()]).toEqual([
      [0, 1],
      [0, 1],
      ['drift'],
    ]);
    expect(await router.drift()).toEqual([1, 'pending right']);
    expect((await router.json('status')).routers[0].stack).toEqual({
      status: 'UPDATE_FAILED',
      failed: true,
      rolledBack: false,
    });

    delete router.runtime.faults.stopDeploy;
    await router.redeploy(AFTER);
    await router.runtime.runSchedules();
    expect([await router.copies('moves'), await router.drift()]).toEqual([[0, 1], [0]]);
  });
});
