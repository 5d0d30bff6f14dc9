import { ListSubscriptionsByTopicCommand, UnsubscribeCommand } from '@aws-sdk/client-sns';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { DeleteParameterCommand, PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { Duration } from 'aws-cdk-lib';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { SubscriptionFilter, Topic } from 'aws-cdk-lib/aws-sns';
import { LambdaSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, it } from 'vitest';
import { RegisteredRoute } from '../../lib/cdk';
import { deployStack } from '../support/runtime';
import { operatedRouter } from '../support/stack-command';
import { discoveringRouter } from '../support/subscribers';

const tableOf = (...routes) => ({ headers: { type: 'string' }, routes });
const NATIVE = { name: 'native', when: { type: 'native' }, to: 'native' };
const CODED = { name: 'coded', when: { type: { regex: '^(coded)+$' } }, to: 'coded' };
const PINGS = { name: 'pings', when: { type: 'ping' }, drop: true };
const AT_ONCE = { settleTime: Duration.seconds(0) };

async function publish(router, ...types) {
  for (const type of types) {
    const order = router.manifest.fifo && { MessageGroupId: type, MessageDeduplicationId: `${Math.random()}` };
    await router.publish({ type }, type, order);
  }
  await router.runtime.idle();
}

/** By type: its count, and where its messages went. */
async function trafficOf(router, ...flags) {
  await router.runtime.idle();
  const { types } = await router.json('traffic', '--since', '2h', ...flags);
  return Object.fromEntries(
    types.map(({ type, count, parked, dropped, to }) => [
      type,
      [count, { ...to, ...(parked && { parked }), ...(dropped && { dropped }) }],
    ]),
  );
}

describe.each([false, true])('with FIFO %s', (fifo) => {
  it('counts what SNS delivers, what the router Lambda delivers, and what is parked or dropped', async () => {
    const router = await operatedRouter(
      tableOf(NATIVE, CODED, PINGS, { ...NATIVE, name: 'q', when: { type: 'q' }, to: 'quiet' }),
      { fifo },
    );
    const began = new Date().toISOString();
    await publish(router, 'native', 'coded', 'ping', 'typo', 'native');
    // By now the router has a timeline, so these packs are settled.
    await publish(router, ...Array(12).fill('native'), ...Array(10).fill('coded'));
    expect(await trafficOf(router)).toEqual({
      native: [14, { native: 14 }],
      coded: [11, { coded: 11 }],
      ping: [1, { dropped: 1 }],
      typo: [1, { parked: 1 }],
    });
    const { status, messages, types, hours, idle, changes, partial } = await router.json('traffic');
    expect([status, messages, idle, changes, partial]).toEqual([0, 27, ['quiet'], [], false]);
    expect(hours.reduce((sum, { to }) => sum + (to.native ?? 0), 0)).toBe(14);
    expect([began <= types[2].lastSeen, types[2].lastSeen < types[0].lastSeen]).toEqual([true, true]);
    expect(router.events('denied')).toEqual([]);
  });

  it('counts a message once, although its send or its hold is tried again', async () => {
    const router = await operatedRouter(tableOf(NATIVE, CODED), { fifo });
    await router.runtime.runSchedules();
    await router.sns.send(new UnsubscribeCommand({ SubscriptionArn: router.subscriptionOf(router.url('native')).arn }));
    for (const [part, type] of [
      ['Tonative', 'native'],
      ['Tocoded', 'coded'],
      ['Unmatched', 'typo'],
      ['Hold', 'native'],
    ]) {
      let left = 2;
      router.runtime.faults.denyQueue = (name) => name.includes(part) && left-- > 0;
      // The router now sends it itself, so it is held only for an archive.
      if (part === 'Hold')
        await router.redeploy(tableOf(NATIVE, CODED), { fifo, archive: { retention: Duration.days(1) } });
      await publish(router, type);
      expect(left).toBeLessThan(0);
    }
    expect(await trafficOf(router)).toEqual({
      native: [2, { native: 2 }],
      coded: [1, { coded: 1 }],
      typo: [1, { parked: 1 }],
    });
    expect((await router.json('traffic')).changes).toMatchObject([{ name: 'native', change: 'left' }]);
  });

  it.each([
    ['is denied', 'deny'],
    ['succeeds with no reply', 'lose-reply'],
  ])('repeats no delivery and counts once where the write of counts %s', async (_, fault) => {
    const router = await operatedRouter(tableOf(NATIVE, CODED), { fifo });
    let failing = false;
    router.runtime.faults.call = (_, { Item, MessageBody }) => {
      if (MessageBody?.includes('"unsaved"')) failing = false;
      return failing && Item?.pk.S === 'counts-1' ? fault : undefined;
    };
    // The router writes the first's, and the verifier the second's. Each fails until it holds them.
    for (const type of ['coded', 'native']) {
      failing = true;
      await publish(router, type);
      expect([failing, (await router.received(type)).length]).toEqual([false, 1]);
    }
    expect(await trafficOf(router)).toEqual({ native: [1, { native: 1 }], coded: [1, { coded: 1 }] });
  });
});

describe('traffic', () => {
  it('keeps any type as text, and bounds its length', async () => {
    const router = await operatedRouter(tableOf(NATIVE));
    const long = 'x'.repeat(5000);
    await publish(router, '__proto__', 'constructor', 'a\u009b31m', `${long}a`, `${long}b`);
    await router.publish({});
    await router.sqs.send(new SendMessageCommand({ QueueUrl: router.manifest.fallback, MessageBody: 'not from SNS' }));
    await router.runtime.idle();
    const { types } = await router.json('traffic');
    expect(types.map(({ type, parked }) => [type?.length === 200 ? 'long' : type, parked])).toEqual([
      [null, 2],
      ['__proto__', 1],
      ['a\u009b31m', 1],
      ['constructor', 1],
      ['long', 1],
      ['long', 1],
    ]);
    expect((await router.json('traffic', '--type', `${long}a`, '--type', '(none)')).messages).toBe(3);
    expect((await router.run('traffic')).stdout).toContain('a\\u009b31m');
  });

  it('reads a type from the body, also where the message is malformed', async () => {
    const headers = { type: { type: 'string', from: 'body.kind' }, amount: 'number' };
    const router = await operatedRouter({ headers, routes: [NATIVE] });
    await router.publish({ type: 'decoy' }, '{"kind":"native"}');
    await router.publish({ amount: 'ten' }, '{"kind":"native"}');
    await router.publish({ type: 'decoy' }, '{}');
    expect(await trafficOf(router)).toEqual({ native: [2, { native: 1, parked: 1 }], null: [1, { parked: 1 }] });
  });

  it('goes on counting a renamed destination under its new name', async () => {
    const router = await operatedRouter(tableOf(NATIVE));
    await publish(router, 'native');
    await router.redeploy(tableOf({ ...NATIVE, to: 'heir' }), { destinations: { heir: { renamedFrom: 'native' } } });
    await publish(router, 'native');
    expect(await router.json('traffic')).toMatchObject({ types: [{ to: { heir: 2 } }], idle: [], changes: [] });
  });

  it('says that it sees only part without the safety net, and calls no queue idle that SNS serves', async () => {
    const router = await operatedRouter(tableOf(NATIVE, CODED), { safetyNet: false });
    await publish(router, 'native', 'typo');
    expect(await router.json('traffic')).toMatchObject({ partial: true, messages: 1, idle: [] });
    await router.runtime.runSchedules();
    expect(await router.json('traffic')).toMatchObject({ idle: ['coded'], uncounted: ['native'] });
    expect((await router.run('traffic')).stdout).toContain('these counts are partial');
  });

  it('counts neither a redrive nor a replay', async () => {
    const router = await operatedRouter(tableOf(CODED), { archive: { retention: Duration.days(1) } });
    await publish(router, 'native');
    await router.redeploy(tableOf(CODED, NATIVE));
    expect(await router.json('redrive')).toMatchObject({ redriven: 1 });
    await router.run('replay', '--destination', 'native', '--since', '1h');
    expect([(await router.received('native')).length, await trafficOf(router)]).toEqual([
      2,
      { native: [1, { parked: 1 }] },
    ]);
  });

  it('counts a claim, whether the router or the verifier delivers to it, and lists its changes', async () => {
    const path = '/claims';
    const router = await operatedRouter(tableOf(), { registeredRoutes: { path } });
    await router.runtime.runSchedules();
    const { queue, valueOf: resolve } = await deployStack(
      router.runtime,
      (stack) => {
        const queue = new Queue(stack, 'Queue');
        new RegisteredRoute(stack, 'Claim', {
          path,
          name: 'refunds',
          headers: { type: 'string' },
          when: { type: 'refund' },
          queue,
        });
        return { queue };
      },
      'Team',
    );
    await publish(router, 'refund', 'typo');
    await publish(router, 'refund');
    expect(await trafficOf(router)).toEqual({ refund: [2, { 'claim:refunds': 2 }], typo: [1, { parked: 1 }] });
    expect((await router.json('traffic', '--type', 'typo')).idle).toEqual(['claim:refunds']);

    const [ssm, Name] = [new SSMClient(router.runtime.clientConfig), `${path}/refunds`];
    const Value = JSON.stringify({ v: 1, when: { type: 'other' }, queueUrl: resolve(queue.queueUrl) });
    for (const call of [
      new PutParameterCommand({ Name, Value, Overwrite: true }),
      new DeleteParameterCommand({ Name }),
    ]) {
      await ssm.send(call);
      await router.runtime.runSchedules();
    }
    const { changes } = await router.json('traffic', '--to', 'claim:refunds');
    expect(changes.map(({ change }) => change)).toEqual(['subscribed', 'changed-filter', 'left']);
  });

  it('selects by time, type and receiver, and says what there is for a wrong one', async () => {
    const router = await operatedRouter(tableOf(NATIVE, CODED));
    await publish(router, 'native', 'coded');
    expect(await trafficOf(router, '--to', 'coded')).toEqual({ coded: [1, { coded: 1 }] });
    expect(await router.json('traffic', '--type', 'coded')).toMatchObject({ messages: 1, idle: ['native'] });
    expect(await router.json('traffic', '--until', '3h')).toMatchObject({ types: [], idle: ['coded', 'native'] });
    for (const [flags, status, text] of [
      [['--to', 'nativ'], 2, 'no receiver "nativ". Did you mean "native"?'],
      [['--to', 'somebody'], 2, 'Use one of "coded", "native".'],
      [['--type', 'codde'], 0, 'Did you mean "coded"?'],
      [['--since', 'yesterday'], 2, 'or an age such as'],
      [['--since', '2999-01-01'], 2, 'not before now'],
      [['--until', '40d'], 2, 'Counts are kept for 30 days, so the oldest are from'],
      [['--since', '40d'], 0, 'warning: Counts are kept for 30 days'],
    ])
      expect(await router.run('traffic', ...flags)).toMatchObject({ status, stderr: expect.stringContaining(text) });
    expect((await router.run('traffic', '--since', '30d')).stderr).toBe('');
  });
});

describe('with discovery, traffic', () => {
  it('agrees with what is in each queue, with a filter or without', async () => {
    const router = await discoveringRouter(tableOf(NATIVE, CODED, PINGS));
    const teams = {
      everything: await router.subscribe('everything', undefined, { raw: false }),
      raw: await router.subscribe('raw'),
      some: await router.subscribe('some', { type: ['native', 'coded', 'paid'] }),
      bodies: await router.subscribe('bodies', { id: [1] }, { scope: 'MessageBody' }),
      silent: await router.subscribe('silent', { type: ['never'] }),
    };
    const eleven = Object.fromEntries(Array.from({ length: 10 }, (_, at) => [`a${at}`, 'x']));
    // Before the first check, and after it.
    for (let round = 0; round < 2; round++) {
      await router.publish({ type: 'paid' }, '{"id":1}');
      await router.publish({ type: 'paid', ...eleven });
      await publish(router, 'native', 'coded', 'paid', 'ping', 'typo');
    }
    const all = { everything: 2, raw: 2 };
    expect(await trafficOf(router)).toEqual({
      paid: [6, { everything: 6, raw: 4, some: 4, bodies: 2, parked: 2 }],
      native: [2, { ...all, some: 2, native: 2 }],
      coded: [2, { ...all, some: 2, coded: 2 }],
      ping: [2, { ...all, dropped: 2 }],
      typo: [2, { ...all, parked: 2 }],
    });
    const { types, idle, changes } = await router.json('traffic');
    for (const [name, team] of Object.entries(teams))
      expect(types.reduce((sum, { to }) => sum + (to[name] ?? 0), 0)).toBe((await team.bodies()).length);
    expect([idle, changes]).toEqual([['silent'], []]);
  });

  it('lists who subscribed, changed a filter or left, and counts nothing for a team that has gone', async () => {
    const router = await discoveringRouter(undefined, AT_ONCE);
    const old = await router.subscribe('old', { type: ['paid'] });
    await publish(router, 'paid');
    const [late, open] = [await router.subscribe('late', { type: ['a'] }), await router.subscribe('open')];
    await router.check();
    await late.change({ type: ['b'] });
    await open.change({ type: ['b'] });
    await router.check();
    // The router still takes it for subscribed.
    await old.remove();
    await publish(router, 'paid');
    expect(await trafficOf(router)).toEqual({ paid: [2, { old: 1, parked: 1 }] });
    const { changes, idle } = await router.json('traffic');
    expect(changes.map(({ name, change }) => `${name} ${change}`).sort()).toEqual([
      'late changed-filter',
      'late subscribed',
      'old left',
      'open changed-filter',
      'open subscribed',
    ]);
    expect([changes.at(-1).name, idle]).toEqual(['old', ['late', 'open']]);
    expect((await router.run('traffic')).stdout).toMatch(/late +changed its filter/);
  });

  it('names a function by its name, keeps namesakes apart, and calls nobody idle whose filter it cannot read', async () => {
    const router = await discoveringRouter(tableOf(NATIVE));
    await deployStack(
      router.runtime,
      (stack) => {
        const code = Code.fromInline('exports.handler = async () => {};');
        const props = { functionName: 'mailer', runtime: Runtime.NODEJS_22_X, handler: 'index.handler', code };
        const filterPolicy = { type: SubscriptionFilter.stringFilter({ allowlist: ['native'] }) };
        Topic.fromTopicArn(stack, 'Topic', router.topicArn).addSubscription(
          new LambdaSubscription(new LambdaFunction(stack, 'Mailer', props), { filterPolicy }),
        );
      },
      'Team',
    );
    await router.subscribe('native', { type: ['native'] });
    await router.subscribe('hidden', { type: ['native'] });
    router.runtime.faults.subscriptionState = (name) => (name === 'hidden' ? 'unreadable' : undefined);
    await publish(router, 'native');
    expect(await trafficOf(router)).toEqual({ native: [1, { native: 1, mailer: 1, [router.arnOf('native')]: 1 }] });
    expect(await router.json('traffic')).toMatchObject({ idle: [], uncounted: ['hidden'] });
    const { Subscriptions } = await router.sns.send(new ListSubscriptionsByTopicCommand({ TopicArn: router.topicArn }));
    expect(Subscriptions.filter(({ Protocol }) => Protocol !== 'sqs')).toMatchObject([
      { Protocol: 'lambda', Endpoint: expect.stringMatching(/^arn:aws:lambda:.*:function:mailer$/) },
    ]);
  });
});

describe('with discovery, a drop route', () => {
  it('counts as dropped only what nobody took, and parks nothing', async () => {
    const drop = { ...PINGS, when: { type: { prefix: 'ping' } } };
    const router = await discoveringRouter(tableOf(drop), { archive: { retention: Duration.days(1) } });
    const team = await router.subscribe('team', { type: ['ping.taken'] });
    await publish(router, 'ping.taken', 'ping.other');
    await publish(router, 'ping.taken');
    expect(router.count('Dropped')).toBe(1);
    await team.remove();
    // SNS may or may not have delivered to one so new.
    await router.subscribe('new', { type: ['ping.new'] });
    await publish(router, 'ping.taken', 'ping.new');
    expect([router.count('Dropped'), await router.parked()]).toEqual([3, []]);
    expect((await trafficOf(router))['ping.taken']).toEqual([3, { team: 2, dropped: 1 }]);
    const { messages } = await router.json('find', 'type=ping.taken');
    expect(messages.map(({ outcome }) => outcome)).toEqual(['external', 'external', 'dropped']);
  });

  it('lets a redrive send a parked message to a subscriber that now wants it', async () => {
    const router = await discoveringRouter();
    await publish(router, 'ping.wanted', 'ping.junk');
    await router.redeploy(tableOf({ ...PINGS, when: { type: { prefix: 'ping' } } }));
    const team = await router.subscribe('team', { type: ['ping.wanted'] });
    await router.check();
    expect(await router.json('redrive')).toMatchObject({ status: 0, redriven: 1, dropped: 1 });
    expect([await team.bodies(), await router.parked()]).toEqual([['ping.wanted'], []]);
  });
});
