import { SubscribeCommand } from '@aws-sdk/client-sns';
import { CreateQueueCommand, DeleteQueueCommand, SetQueueAttributesCommand } from '@aws-sdk/client-sqs';
import { DeleteParameterCommand, PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, it } from 'vitest';
import { RegisteredRoute } from '../../lib/cdk';
import { deployStack, receiveAll } from '../support/runtime';
import { operatedRouter } from '../support/stack-command';

const path = '/shop/claims';
const headers = { type: 'string', n: 'number' };
const TABLE = {
  headers,
  routes: [
    { name: 'audit', when: { type: 'tapped' }, to: 'audit', tap: true },
    { name: 'placed', when: { type: 'placed' }, to: 'orders' },
  ],
};
const EVEN = { when: { n: [0, 2, 4, 6, 8, 10] }, priority: 2 };
const ODD = { when: { n: [1, 3, 5, 7, 9] }, priority: 2 };
const ALL = { when: { n: { gte: 0 } }, priority: 1 };

async function claimedRouter(props = {}) {
  const router = await operatedRouter(TABLE, { registeredRoutes: { path }, ...props });
  const { runtime, sqs } = router;
  const ssm = new SSMClient(runtime.clientConfig);
  const [urls, logged] = [{}, []];
  runtime.on('event', ({ type, line }) => type === 'log' && line.includes('"Claim ') && logged.push(JSON.parse(line)));
  const taken = async (name) => {
    await runtime.idle();
    return receiveAll(sqs, urls[name] ?? router.url(name));
  };
  return {
    ...router,
    ssm,
    urls,
    taken,
    changes: () => logged.splice(0).map(({ message, claim }) => `${message}: ${claim}`),
    /** Deploys the team's stack, which knows only the path, and runs the minute's check. */
    register: async (claims) => {
      const build = (stack) => ({
        queues: Object.entries(claims).map(([name, { encrypted, ...claim }]) => {
          const encryptionMasterKey = encrypted && new Key(stack, `${name}Key`);
          const queue = new Queue(stack, `${name}Queue`, { fifo: props.fifo, encryptionMasterKey });
          new RegisteredRoute(stack, name, { path, headers, queue, name, ...claim });
          return [name, queue];
        }),
      });
      const { queues, valueOf: resolve } = await deployStack(runtime, build, 'Team');
      for (const [name, queue] of queues) urls[name] = resolve(queue.queueUrl);
      await runtime.runSchedules();
    },
    put: (name, value, Type = 'String') => {
      const Value = typeof value === 'string' ? value : JSON.stringify(value);
      return ssm.send(new PutParameterCommand({ Name: `${path}/${name}`, Value, Type, Overwrite: true }));
    },
    count0to10: async (...names) => {
      await Promise.all(Array.from({ length: 11 }, (_, n) => router.publish({ type: 'number', n })));
      return Promise.all(names.map(async (name) => (await taken(name)).length));
    },
    alarm: () => runtime.alarms().find(({ description }) => description.includes('#claims')).state,
  };
}

describe('claims', () => {
  it('give each message to exactly one team, follow each change, and log it once', async () => {
    const router = await claimedRouter();
    expect(await router.count0to10('unmatched')).toEqual([11]);
    await router.register({ even: EVEN, odd: ODD });
    expect(await router.count0to10('even', 'odd', 'unmatched')).toEqual([6, 5, 0]);
    await router.register({ even: EVEN, odd: ODD, all: ALL });
    expect(await router.count0to10('even', 'odd', 'all')).toEqual([0, 0, 11]);
    await router.register({ even: EVEN, odd: ODD, all: { ...ALL, priority: 3 } });
    await router.ssm.send(new DeleteParameterCommand({ Name: `${path}/odd` }));
    await router.runtime.runSchedules();
    await router.runtime.runSchedules();
    expect(await router.count0to10('even', 'odd', 'all', 'unmatched')).toEqual([6, 0, 5, 0]);
    expect(router.changes()).toEqual([
      'Claim added: even',
      'Claim added: odd',
      'Claim added: all',
      'Claim changed: all',
      'Claim removed: odd',
    ]);
    expect(router.alarm()).toBe('OK');
  });

  it('take only what is well-formed and unmatched, in the form asked for, and outlive a replaced role', async () => {
    const router = await claimedRouter();
    await router.register({
      raw: { when: {}, encrypted: true },
      wrapped: { when: { type: 'wrapped' }, priority: 0, rawMessageDelivery: false },
    });
    await router.redeploy(TABLE, { registeredRoutes: { path }, functionProps: { roleName: 'another' } });
    for (const type of ['placed', 'tapped', 'wrapped']) await router.publish({ type }, type);
    await router.publish({ type: 'other', n: 'text' }, 'malformed');
    await router.publish(Object.fromEntries([...'abcdefghijk'].map((name) => [name, name])), 'wide');

    const bodies = async (name) => (await router.taken(name)).map(({ Body }) => Body);
    expect([await bodies('orders'), await bodies('audit')]).toEqual([['placed'], ['tapped']]);
    expect(await router.taken('raw')).toMatchObject([
      { Body: 'tapped', MessageAttributes: { type: { StringValue: 'tapped' } } },
    ]);
    expect((await bodies('wrapped')).map((body) => JSON.parse(body))).toMatchObject([
      { Type: 'Notification', Message: 'wrapped' },
    ]);
    const parked = JSON.stringify(await router.taken('unmatched'));
    expect(parked.match(/wrong-type|too-many-attributes|no-route/g).sort()).toEqual([
      'too-many-attributes',
      'wrong-type',
    ]);
  });

  it('pass on what a deleted or denying queue cannot take, park the rest, and redrive it', async () => {
    const router = await claimedRouter({ safetyNet: false });
    await router.register({ all: ALL, even: EVEN, odd: ODD });
    await router.sqs.send(new DeleteQueueCommand({ QueueUrl: router.urls.all }));
    await router.sqs.send(new SetQueueAttributesCommand({ QueueUrl: router.urls.odd, Attributes: { Policy: '' } }));
    expect(await router.count0to10('even', 'odd')).toEqual([6, 0]);
    expect([router.count('ClaimDenied'), router.count('Unroutable'), router.alarm()]).toEqual([16, 5, 'ALARM']);
    expect((await router.run('unmatched')).stdout).toContain('denied');
    expect((await router.run('status')).stdout).toContain('The queue of claim all does not exist.');
    // The operator's own credentials may send to it.
    expect(await router.json('redrive', router.file)).toMatchObject({ status: 0, to: { 'claim:odd': 5 } });
    expect(await router.taken('odd')).toHaveLength(5);
  });

  it('come before discovered subscriptions, in the router Lambda and in explain', async () => {
    const router = await claimedRouter({ discoverSubscriptions: true });
    const Endpoint = router.topicArn.replace(':sns:', ':sqs:').replace(/[^:]+$/, 'theirs');
    await router.sqs.send(new CreateQueueCommand({ QueueName: 'theirs' }));
    const Attributes = { FilterPolicy: '{"n":[{"numeric":["<",4]}]}' };
    await router.sns.send(new SubscribeCommand({ TopicArn: router.topicArn, Protocol: 'sqs', Endpoint, Attributes }));
    await router.register({ even: EVEN });
    // 1 and 3 are the subscriber's alone.
    expect(await router.count0to10('even', 'unmatched')).toEqual([6, 3]);
    expect(await router.json('explain', router.file, 'n=2')).toMatchObject({
      status: 0,
      path: { function: ['claim:even'], parked: null },
    });
    expect((await router.run('explain', router.file, 'n=6')).stdout).toContain('delivers it to claim:even.');
    expect((await router.run('explain', router.file, 'n=5')).status).toBe(1);
  });

  it('keep the order of a FIFO group, also past a queue that is gone', async () => {
    const router = await claimedRouter({ fifo: true });
    await router.register({ gone: ALL, rest: { when: {} } });
    await router.sqs.send(new DeleteQueueCommand({ QueueUrl: router.urls.gone }));
    for (const n of [0, 1, 2, 3])
      await router.publish({ n }, `m${n}`, { MessageGroupId: 'g', MessageDeduplicationId: `m${n}` });
    expect((await router.taken('rest')).map(({ Body }) => Body)).toEqual(['m0', 'm1', 'm2', 'm3']);
  });

  it('deliver by redrive what was parked before them, and are not harmed by bad ones', async () => {
    const router = await claimedRouter();
    await router.publish({ type: 'refunded' });
    await router.runtime.idle();
    await router.register({ refunds: { when: { type: 'refunded' } } });
    const claim = { v: 1, when: {}, queueUrl: router.urls.refunds, priority: 0 };
    for (let at = 0; at < 10; at++) await router.put(`bad${at}`, '{');
    await router.put('loop', { ...claim, queueUrl: router.manifest.fallback });
    await router.put('own', { ...claim, queueUrl: router.manifest.fallbackDlq });
    await router.put('secret', claim, 'SecureString');
    await router.runtime.runSchedules();
    expect([router.count('ClaimsIgnored'), router.alarm()]).toEqual([13, 'ALARM']);

    expect(await router.json('redrive', router.file)).toMatchObject({ status: 0, to: { 'claim:refunds': 1 } });
    await router.publish({ type: 'refunded' });
    expect(await router.taken('refunds')).toHaveLength(2);
    const { status, routers } = await router.json('status');
    expect([status, routers[0].claims.active, routers[0].claims.ignored.length]).toMatchObject([
      1,
      [{ name: 'refunds', priority: 100, when: { type: 'refunded' }, queueMissing: false }],
      13,
    ]);
    expect((await router.run('status', '--all')).stdout).toMatch(
      /refunds +100 .*\n(.*\n)*Claim secret is ignored. It is a SecureString/,
    );
  });

  it('that cannot be read hold back only the messages that need them', async () => {
    const router = await claimedRouter();
    await Promise.all(Array.from({ length: 201 }, (_, at) => router.put(`c${at}`, '{}')));
    await router.publish({ type: 'other' });
    await router.publish({ type: 'placed', note: 'a " hides it from SNS' });
    expect(await router.taken('orders')).toHaveLength(1);
    expect(await router.depth(router.manifest.fallbackDlq)).toEqual([1, 0]);
    expect([await router.depth(router.url('unmatched')), router.alarm()]).toEqual([[0, 0], 'ALARM']);
    expect(await router.json('status')).toMatchObject({
      status: 2,
      routers: [{ claims: { error: expect.stringContaining('over 200') } }],
    });

    for (const name of ['c0', 'c1']) await router.ssm.send(new DeleteParameterCommand({ Name: `${path}/${name}` }));
    await router.register({ rest: { when: {} } });
    expect(await router.json('redrive', router.file)).toMatchObject({ status: 0, to: { 'claim:rest': 1 } });
  });
});
