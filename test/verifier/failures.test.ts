// One failing part holds back nothing else, and what fails stays owed.

import { once } from 'node:events';
import { createServer } from 'node:net';
import { UnsubscribeCommand } from '@aws-sdk/client-sns';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { Duration } from 'aws-cdk-lib';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { readPack } from '../../lib/formats/pack';
import { attributesOf, envelopeOf } from '../support/messages';
import { writePacks } from '../support/packs';
import { deployStack, receiveAll, testRuntime } from '../support/runtime';
import { operatedRouter } from '../support/stack-command';

const tableOf = (...routes) => ({ headers: { type: 'string' }, routes });
const coded = (name, to, more) => ({ name, when: { type: { regex: '^(coded)+$' } }, to, ...more });
const NATIVE = { name: 'native', when: { type: 'native' }, to: 'native' };
const SPLIT = [
  coded('split', undefined, { split: 'body', set: { type: 'line' } }),
  { name: 'lines', when: { type: 'line' }, to: 'work' },
];
const archive = { retention: Duration.days(1) };
const bodies = (messages) => messages.map(({ Body }) => Body);
const inGroup = (id) => ({ MessageGroupId: 'g', MessageDeduplicationId: id });
const routed = (router) => expect.poll(() => router.depth(router.manifest.fallback)).toEqual([0, 0]);

/** Denies the first sends to a queue. */
function denyAtFirst({ runtime }, part, times) {
  let left = times;
  runtime.faults.denyQueue = (name) => name.includes(part) && left-- > 0;
  onTestFinished(() => expect(left).toBeLessThanOrEqual(0));
}

describe('a send that fails', () => {
  it('stays owed to that destination alone, and is a dead letter after five tries', async () => {
    const router = await operatedRouter(tableOf(coded('both', ['good', 'bad'])));
    denyAtFirst(router, 'Tobad', 2);
    await router.publish({ type: 'coded' }, 'late');
    expect([bodies(await router.received('good')), bodies(await router.received('bad'))]).toEqual([['late'], ['late']]);

    denyAtFirst(router, 'Tobad', 5);
    await router.publish({ type: 'coded' }, 'dead');
    expect([bodies(await router.received('good')), await router.received('bad')]).toEqual([['dead'], []]);
    expect((await router.run('peek', '--fallback')).stdout).toMatch(/undelivered: the queue of .{1,2}bad/);
    expect(await router.json('redrive')).toMatchObject({ status: 0, to: { bad: 1 } });
    expect([await router.received('good'), bodies(await router.received('bad'))]).toEqual([[], ['dead']]);
  });

  it("does not keep a split's parts from the others, or repeat them", async () => {
    const router = await operatedRouter(tableOf(coded('audit', 'audit', { tap: true }), ...SPLIT));
    denyAtFirst(router, 'Toaudit', 3);
    await router.publish({ type: 'coded' }, '[1,2]');
    expect([bodies(await router.received('work')).sort(), bodies(await router.received('audit'))]).toEqual([
      ['1', '2'],
      ['[1,2]'],
    ]);
  });

  it.each([
    ['router', { type: 'coded' }, 'coded'],
    ['verifier', { type: 'native' }, 'native'],
  ])('makes its FIFO group wait in the %s', async (_, headers, name) => {
    const router = await operatedRouter(tableOf(coded('coded', 'coded'), NATIVE), { fifo: true });
    await router.runtime.runSchedules();
    await router.sns.send(new UnsubscribeCommand({ SubscriptionArn: router.subscriptionOf(router.url('native')).arn }));
    // One batch holds the rest, and its first send fails.
    const { promise: published, resolve } = deferred();
    router.runtime.faults.call = ({ functionName }) => functionName && published;
    let failures = 4;
    router.runtime.faults.failEntry = (_, { MessageBody }) => MessageBody === 'm1' && failures-- > 0;
    const sent = ['m0', 'm1', 'm2', 'm3'];
    for (const body of sent) await router.publish(headers, body, inGroup(body));
    resolve();
    expect([bodies(await router.received(name)), failures]).toEqual([sent, -1]);
  });

  it('goes by the new table if its destination has left the stack', async () => {
    const router = await operatedRouter(tableOf(coded('both', ['stays', 'leaves'])));
    denyAtFirst(router, 'Toleaves', 1);
    await router.publish({ type: 'coded' }, 'owed');
    await routed(router);
    await router.redeploy(tableOf(coded('both', ['stays', 'heir'])));
    expect([bodies(await router.received('stays')), bodies(await router.received('heir'))]).toEqual([
      ['owed'],
      ['owed'],
    ]);
  });

  it('to a topic that never answers is not tried again with each batch', async () => {
    const sockets = [];
    const silent = createServer((socket) => sockets.push(socket.on('error', () => {}).resume()));
    await once(silent.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void [silent.close(), ...sockets.map((socket) => socket.destroy())]);
    const { runtime, aws, sqs } = await testRuntime();
    const { router, valueOf: resolve } = await deployStack(runtime, (stack) => {
      const routes = defineRoutes(tableOf(coded('both', ['far', 'near'])));
      const router = new ContentRouter(stack, 'Router', {
        routes,
        destinations: { far: { topic: new Topic(stack, 'Far') } },
      });
      router.function.addEnvironment('AWS_ENDPOINT_URL_SNS', `http://127.0.0.1:${silent.address().port}`);
      return { router };
    });
    const queues = [...runtime.queues.values()];
    for (let at = 0; at < 5; at++) {
      await aws.publish(router.topic, { headers: { type: 'coded' } });
      await expect
        .poll(() => queues.find(({ name }) => name.includes('FallbackQueue')).depth().all, { timeout: 30_000 })
        .toBe(0);
    }
    expect([(await receiveAll(sqs, resolve(router.queue('near').queueUrl))).length, sockets.length]).toEqual([5, 1]);
    const owed = queues
      .find(({ name }) => name.includes('Hold'))
      .drain()
      .flatMap(({ body }) => readPack(body));
    expect(owed.map(({ owed }) => owed.unsent)).toEqual(Array(5).fill(['far']));
  });
});

describe.each([false, true])('with FIFO %s', (fifo) => {
  const publish = (router, type, body) => router.publish({ type }, body, fifo && inGroup('id'));

  it('an S3 outage repeats no delivery, and the message is archived afterwards', async () => {
    const router = await operatedRouter(tableOf(coded('audit', 'audit', { tap: true }), ...SPLIT), { archive, fifo });
    router.runtime.faults.call = ({ service }) =>
      service === 's3' && router.count('ArchiveFailed') < 4 ? 'throttle' : undefined;
    await publish(router, 'coded', '[1]');
    expect([bodies(await router.received('work')), bodies(await router.received('audit'))]).toEqual([['1'], ['[1]']]);
    const { messages } = await router.json('find', '--since', '1h');
    expect(messages.map(({ outcome }) => outcome).sort()).toEqual(['routed', 'split']);
    expect(router.count('ArchiveFailed')).toBeGreaterThanOrEqual(4);
  });

  it('a message that the hold queue does not take comes back', async () => {
    const router = await operatedRouter(tableOf(NATIVE), { fifo });
    await router.runtime.runSchedules();
    await router.sns.send(new UnsubscribeCommand({ SubscriptionArn: router.subscriptionOf(router.url('native')).arn }));
    denyAtFirst(router, 'Hold', 2);
    await publish(router, 'native', 'kept');
    expect(bodies(await router.received('native'))).toEqual(['kept']);
  });

  it('the router goes on while DynamoDB fails, and a pack waits until it is back', async () => {
    const router = await operatedRouter(tableOf(coded('coded', 'coded'), NATIVE), { fifo });
    await router.sns.send(new UnsubscribeCommand({ SubscriptionArn: router.subscriptionOf(router.url('native')).arn }));
    router.runtime.faults.call = ({ service }) => (service === 'dynamodb' ? 'lose-reply' : undefined);
    await publish(router, 'native', 'waits');
    await router.publish({ type: 'coded' }, 'now', fifo && inGroup('now'));
    const idle = router.runtime.idle();
    await expect.poll(() => router.count('DriftCheckFailed'), { timeout: 30_000 }).toBeGreaterThanOrEqual(2);
    expect([await router.depth(router.url('coded')), await router.depth(router.url('native'))]).toEqual([
      [1, 0],
      [0, 0],
    ]);
    delete router.runtime.faults.call;
    await idle;
    expect(bodies(await router.received('native'))).toEqual(['waits']);
  });
});

describe('a pack', () => {
  const packOf = (type, at, owed) => {
    const envelope = JSON.stringify(envelopeOf(attributesOf({ type }), { body: type, at }));
    const [{ header, content }] = writePacks({ at, waits: true }, [{ envelope, owed }], 2 ** 20);
    return header + content;
  };
  const verify = (router, ...packs) =>
    router.runtime.invoke(router.manifest.function, {
      Records: packs.map((body, at) => ({
        body,
        messageId: `${at}`,
        eventSourceARN: router.manifest.hold,
        attributes: {},
      })),
    });

  it('waits for a reading, raises the alarm after ten minutes, and goes by the plans after an hour', async () => {
    const router = await operatedRouter(tableOf(NATIVE, coded('coded', 'coded')));
    const aged = (minutes) => packOf('native', Date.now() - minutes * 60_000, { unverified: ['native'] });
    expect([await verify(router, aged(9)), router.firing()]).toEqual([
      { batchItemFailures: [{ itemIdentifier: '0' }] },
      [],
    ]);
    const unplanned = packOf('coded', Date.now() - 61 * 60_000, { unverified: ['coded'] });
    expect(await verify(router, aged(61), aged(59), unplanned)).toEqual({
      batchItemFailures: [{ itemIdentifier: '1' }],
    });
    expect([await router.received('native'), bodies(await router.received('coded'))]).toEqual([[], ['coded']]);
    expect(router.firing()).toEqual(['drift-check']);
  });

  it('is parked if it is damaged, and holds back no other', async () => {
    const router = await operatedRouter(tableOf(coded('coded', 'coded')));
    const good = packOf('coded', 1, { unsent: ['coded'] });
    for (const MessageBody of ['junk', good.slice(0, -8), good])
      await router.sqs.send(new SendMessageCommand({ QueueUrl: router.manifest.hold, MessageBody }));
    expect([(await router.received('unmatched')).length, bodies(await router.received('coded'))]).toEqual([
      2,
      ['coded'],
    ]);
  });

  it('that a rollback left behind is verified after redrive --held', async () => {
    const router = await operatedRouter(tableOf(NATIVE, coded('coded', 'coded')));
    const QueueUrl = router.url('native');
    await router.sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: packOf('coded', 1, { unsent: ['coded'] }) }));
    await router.sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: 'no pack' }));
    expect(await router.json('redrive', '--held', QueueUrl)).toMatchObject({ status: 1, moved: 1, stayed: 1 });
    expect([bodies(await router.received('coded')), bodies(await router.received('native'))]).toEqual([
      ['coded'],
      ['no pack'],
    ]);
  });
});

it('dead-letters what a topic of subscribers had too few for', async () => {
  const inboxes = [];
  const router = await operatedRouter(tableOf(NATIVE), (stack) => {
    inboxes.push(new Queue(stack, 'First'), new Queue(stack, 'Second'));
    return { destinations: { native: { subscribers: inboxes.map((queue) => new SqsSubscription(queue)) } } };
  });
  const { subscriptionDlq, topicArn } = router.directory.get('native');
  const publish = async (body) => {
    await router.publish({ type: 'native' }, body);
    await router.runtime.idle();
    return (await router.depth(subscriptionDlq))[0];
  };
  expect(await publish('both')).toBe(0);
  router.runtime.faults.subscriptionState = (name) => (name.includes('First') ? 'unconfirmed' : undefined);
  expect(await publish('unconfirmed')).toBe(1);
  delete router.runtime.faults.subscriptionState;
  await router.runtime.runSchedules();
  expect(await publish('both again')).toBe(1);
  const [{ arn: SubscriptionArn }] = router.runtime.topics.get(topicArn).subscriptions.values();
  await router.sns.send(new UnsubscribeCommand({ SubscriptionArn }));
  expect([await publish('gone'), router.firing()]).toEqual([2, expect.arrayContaining(['dead-letters', 'drift'])]);

  const redrive = (...flags) => router.json('redrive', '--destination', 'native', ...flags);
  expect(await redrive()).toMatchObject({ stayed: 2, groups: [{ reason: 'other-subscribers' }] });
  expect(await redrive('--force')).toMatchObject({ redriven: 2 });
});

it('publishes to the new topic as soon as a deploy has replaced it', async () => {
  const withTopic = (topicName) => (stack) => ({
    destinations: { native: { topic: new Topic(stack, 'Far', { topicName }) } },
  });
  const router = await operatedRouter(tableOf(NATIVE), withTopic('old'));
  const publish = async () => {
    await router.publish({ type: 'native' });
    await routed(router);
    return router.events('published').at(-1).topicArn.split(':').at(-1);
  };
  expect(await publish()).toBe('old');
  await router.redeploy(tableOf(NATIVE), withTopic('new'));
  expect(await publish()).toBe('new');
});

function deferred() {
  const handles = {};
  handles.promise = new Promise((resolve) => Object.assign(handles, { resolve }));
  return handles;
}
