import {
  ListSubscriptionsByTopicCommand,
  SetSubscriptionAttributesCommand,
  SubscribeCommand,
  UnsubscribeCommand,
} from '@aws-sdk/client-sns';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { Duration } from 'aws-cdk-lib';
import { describe, expect, it } from 'vitest';
import { readLive, writeLive } from '../../lib/formats/live-parameter';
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
  const { runtime, sns, topicArn } = router;
  const subscriptionOf = async (url) => {
    const { Subscriptions } = await sns.send(new ListSubscriptionsByTopicCommand({ TopicArn: topicArn }));
    return Subscriptions.find(({ Endpoint }) => Endpoint.endsWith(url.split('/').at(-1)));
  };
  return {
    ...router,
    subscriptionOf,
    edit: async (name, AttributeName, AttributeValue) => {
      const { SubscriptionArn } = await subscriptionOf(router.url(name));
      await sns.send(new SetSubscriptionAttributesCommand({ SubscriptionArn, AttributeName, AttributeValue }));
    },
    firing: () =>
      runtime.alarms().flatMap(({ state, description }) => (state === 'ALARM' ? /#([\w-]+)/.exec(description)[1] : [])),
    copies: async (type) => {
      await router.publish({ type });
      return [(await router.received('left')).length, (await router.received('right')).length];
    },
    drift: async () => {
      const { status, routers } = await router.json('status');
      return [status, ...routers[0].drift.differences.map(({ destination, kind }) => `${kind} ${destination}`)];
    },
  };
}

describe('a subscription that drifts', () => {
  it('is delivered for and alarmed on once it is deleted, and trusted again once it is restored', async () => {
    const router = await watchedRouter(NO_SETTLING);
    await router.runtime.runSchedules();
    expect([await router.copies('stays'), router.firing(), await router.drift()]).toEqual([[1, 0], [], [0]]);

    const { SubscriptionArn, Endpoint } = await router.subscriptionOf(router.url('left'));
    await router.sns.send(new UnsubscribeCommand({ SubscriptionArn }));
    expect(await router.drift()).toEqual([1, 'drift left']);
    expect((await router.run('status')).stdout).toContain('Drift in left: it has no subscription.');
    await router.runtime.runSchedules();
    expect([await router.copies('stays'), await router.copies('other'), router.firing()]).toEqual([
      [1, 0],
      [0, 1],
      ['drift'],
    ]);

    const Attributes = { RawMessageDelivery: 'true', FilterPolicy: '{ "type": ["moves", "stays"] }' };
    await router.sns.send(new SubscribeCommand({ TopicArn: router.topicArn, Protocol: 'sqs', Endpoint, Attributes }));
    await router.runtime.runSchedules();
    expect([await router.copies('stays'), await router.drift()]).toEqual([[1, 0], [0]]);
    expect(router.events('denied')).toEqual([]);
  });

  it('is found where its policy or its form of delivery was edited, and where it is the fallback', async () => {
    const router = await watchedRouter();
    await router.edit('left', 'FilterPolicy', '{"type":["stays"]}');
    await router.edit('right', 'RawMessageDelivery', 'false');
    await router.runtime.runSchedules();
    expect([await router.copies('moves'), await router.drift()]).toEqual([
      [1, 0],
      [1, 'drift left', 'drift right'],
    ]);

    const { SubscriptionArn } = await router.subscriptionOf(router.manifest.fallback);
    const filter = { SubscriptionArn, AttributeName: 'FilterPolicy', AttributeValue: '{"type":["x"]}' };
    await router.sns.send(new SetSubscriptionAttributesCommand(filter));
    await router.runtime.runSchedules();
    expect([router.count('Drifted'), await router.drift()]).toEqual([
      2 + 3,
      [1, 'drift left', 'drift right', 'drift (fallback)'],
    ]);
  });

  it('is found in a stack so full that the check is nested', async () => {
    const routes = Array.from({ length: 56 }, (_, at) => ({ name: `r${at}`, when: { type: `t${at}` }, to: `d${at}` }));
    const router = await watchedRouter({}, { ...BEFORE, routes: [...BEFORE.routes, ...routes] });
    expect(router.manifest.live).toMatch(/-nested$/);
    await router.edit('left', 'FilterPolicy', '{"type":["stays"]}');
    await router.runtime.runSchedules();
    expect([await router.copies('moves'), router.firing()]).toEqual([[1, 0], ['drift']]);
  });
});

describe('the drift check', () => {
  it('writes only what has changed, and raises an alarm if it fails or falls silent', async () => {
    const router = await watchedRouter();
    for (let run = 0; run < 3; run++) await router.runtime.runSchedules();
    expect(router.events('call').filter(({ action }) => action === 'PutParameter')).toHaveLength(1);

    const checkedAt = Date.now() - 11 * 60_000;
    const Value = writeLive({ since: checkedAt, checkedAt, seen: new Map(), drift: new Map() });
    await new SSMClient(router.runtime.clientConfig).send(
      new PutParameterCommand({ Name: router.manifest.live, Value, Overwrite: true }),
    );
    expect([await router.copies('stays'), router.firing()]).toEqual([[1, 0], ['drift-check']]);

    router.runtime.faults.call = ({ action }) => (action === 'ListSubscriptionsByTopic' ? 'lose-reply' : undefined);
    await router.runtime.runSchedules();
    expect(router.count('DriftCheckFailed')).toBe(2);
  });

  it('stores version 1, and distrusts every destination where their names outgrow the parameter', () => {
    const stored = '{"v":1,"since":1,"checkedAt":9,"seen":[[2,5]],"drift":{"a":{"from":3,"until":8},"b":{"from":4}}}';
    const state = readLive(stored, 0);
    expect([state.seen.get(2), state.drift.get('a'), writeLive(state)]).toEqual([5, { from: 3, until: 8 }, stored]);
    const drift = new Map(Array.from({ length: 200 }, (_, at) => [`${'d'.repeat(70)}${at}`, { from: 7 + at }]));
    expect([...readLive(writeLive({ ...state, drift }), 0).drift]).toEqual([['*', { from: 7 }]]);
    for (const text of ['{"v":2}', '{"v":1,"seen":3}', 'null', '?'])
      expect(readLive(text, 6)).toMatchObject({ since: 6 });
  });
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
    expect((await router.json('status')).routers[0].stack).toEqual({ status: 'UPDATE_FAILED', failed: true });

    delete router.runtime.faults.stopDeploy;
    await router.redeploy(AFTER);
    await router.runtime.runSchedules();
    expect([await router.copies('moves'), await router.drift()]).toEqual([[0, 1], [0]]);
  });
});
