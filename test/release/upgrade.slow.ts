// A release's own templates and bundles, built from git history, are deployed and then updated to today's.

import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { tempFile } from '../support/command';
import { buildRelease, RELEASES } from './build';
import { startLocal, until } from './scenarios/local';
import { manifestOutput, REFUNDS, withRoute } from './scenarios/router';
import { deploySignalling } from './scenarios/signalling';
import { openPool } from './scenarios/workers';
import { deploy, router, STACKS, TABLE_FILE } from './stacks';
import { today } from './today';

/** Headers, and the queues that must get them: by SNS, by the router Lambda, by both, and by no route. */
const TRAFFIC = [
  [{ type: 'shipped' }, ['ledger']],
  [{ type: 'placed', amount: 5000 }, ['audit', 'review']],
  [{ type: 'placed', customer: 'trial-7' }, ['audit', 'sandbox']],
  [{ type: 'refunded' }, ['unmatched']],
];

async function testLocal() {
  const local = await startLocal();
  onTestFinished(() => local.runtime.close());
  return local;
}

/** Calls `step` again and again: for a while before `change`, during it, and for a while after. */
async function underTraffic(step, change) {
  let [steps, last] = [0, Infinity];
  const traffic = (async () => {
    for (; steps < last; await sleep(2)) await step(steps++);
  })();
  const changed = until(() => steps >= 12).then(change);
  const ended = changed.finally(() => {
    last = steps + 12;
  });
  return (await Promise.all([ended, traffic]))[0];
}

describe.each(RELEASES)('a stack of release %s', (release) => {
  it.each([
    ['standard', {}],
    ['FIFO', { fifo: true }],
    ['no safety net', { safetyNet: false }],
  ])('upgrades under traffic, with no queue replaced and no message lost: %s', async (_, props) => {
    const local = await testLocal();
    const { runtime, sqs } = local;
    const define = (kit) => router(kit, props);
    const before = await deploy(buildRelease(release), runtime, define);
    const manifest = JSON.parse(manifestOutput(before.outputs)[1]);
    const queuesBefore = (await sqs.listQueues({})).QueueUrls;
    const expected = { audit: [], review: [], sandbox: [], ledger: [], unmatched: [] };
    const publish = async (at) => {
      const [headers, queues] = TRAFFIC[at % TRAFFIC.length];
      const fifo = props.fifo && { MessageGroupId: `g${at % 4}`, MessageDeduplicationId: `m${at}` };
      await local.publish(manifest.topicArn, headers, `m${at}`, fifo);
      for (const name of queues) expected[name].push(`m${at}`);
    };

    const after = await underTraffic(publish, async () => {
      // The release's Lambda has run. From here it cannot finish, so today's inherits a backlog in the fallback queue.
      await until(() => runtime.metrics.sum('SnsRouter', 'Unroutable', { Router: 'Shop/Router' }) > 0);
      const updated = sleep(300).then(() => deploy(today, runtime, define));
      runtime.faults.call = ({ functionName }) => functionName && updated.then(() => undefined);
      return updated.finally(() => delete runtime.faults.call);
    });
    await runtime.idle();

    const queueIds = Object.entries(before.template.Resources).filter(([, { Type }]) => Type === 'AWS::SQS::Queue');
    expect(queueIds.map(([Ref]) => after.resolve({ Ref })).sort()).toEqual(queuesBefore.sort());
    expect(after.resolve(after.construct.topic.topicArn)).toBe(manifest.topicArn);
    for (const [name, bodies] of Object.entries(expected)) {
      const url = name === 'unmatched' ? manifest.unmatched : before.resolve(before.construct.queue(name).queueUrl);
      const received = new Set((await local.drain(url)).map(({ MessageBody }) => MessageBody));
      expect(bodies.length).toBeGreaterThan(0);
      if (props.fifo && name === 'ledger') expect([...received]).toEqual(bodies);
      else expect(received, name).toEqual(new Set(bodies));
    }
    expect(local.events('denied')).toEqual([]);
  });

  it("is operated by today's commands", async () => {
    const local = await testLocal();
    const { construct, resolve } = await deploy(buildRelease(release), local.runtime, STACKS.standard);
    const run = (...args) => today.json(...args, '--stack', 'Shop', '--endpoint', local.runtime.endpoint);
    for (const type of ['shipped', 'refunded']) {
      expect((await run('publish', `type=${type}`, '--body', type)).output).toMatchObject({ published: 1 });
    }
    await local.runtime.idle();

    const [status] = (await run('status')).output.routers;
    expect(status).toMatchObject({ destinations: { ledger: { queue: { waiting: 1 } } }, unmatched: { waiting: 1 } });
    expect((await run('unmatched')).output.groups).toMatchObject([{ type: 'refunded', reason: 'no-route', count: 1 }]);
    expect((await run('redrive', TABLE_FILE)).output).toMatchObject({ tableDiffers: false, stayed: 1 });
    const mended = tempFile('routes.json', withRoute(REFUNDS));
    expect(await run('redrive', mended, '--force')).toMatchObject({ status: 0, output: { to: { review: 1 } } });
    await local.sqs.sendMessage({ QueueUrl: status.destinations.review.dlq.url, MessageBody: 'failed' });
    expect((await run('redrive', '--destination', 'review')).output).toMatchObject({ redriven: 1 });
    expect(await local.drain(resolve(construct.queue('review').queueUrl))).toMatchObject([
      { MessageBody: 'refunded' },
      { MessageBody: 'failed' },
    ]);
  });

  it("keeps answering the release's requesters while its worker pool upgrades, and serves today's", async () => {
    const local = await testLocal();
    await using old = await openPool(buildRelease(release), local, (body) => body);
    const ask = async (at) => expect(await old.requester.request('echo', at, { id: `r${at}` })).toBe(at);
    await using upgraded = await underTraffic(ask, () => openPool(today, local, (body) => body));
    expect(upgraded.address).toMatchObject(old.address);
    expect(await upgraded.requester.request('echo', 'a repeat', { id: 'r0' })).toBe(0);
  });

  it('keeps its signalling sockets and rooms through an upgrade, and delivers every frame in order', async () => {
    const local = await testLocal();
    const server = await deploySignalling(buildRelease(release), local);
    const [ann, bob] = [await server.connect('ann'), await server.connect('bob')];
    for (const socket of [ann, bob]) await socket.ask({ id: 'join', type: 'join', to: 'room:r' });
    const sent = [];
    const say = async (payload) => {
      const answer = await ann.ask({ id: `f${payload}`, type: 'chat', to: 'user:bob', payload });
      expect(answer).toMatchObject({ type: 'ack' });
      sent.push(payload);
      // Within the default limit of 30 frames a second.
      await sleep(40);
    };
    await underTraffic(say, () => deploySignalling(today, local));
    await ann.ask({ id: 'last', type: 'chat', to: 'room:r', payload: 'last' });
    const payloads = () => bob.frames.flatMap(({ type, payload }) => (type === 'chat' ? [payload] : []));
    await expect.poll(payloads).toEqual([...sent, 'last']);
  });
});
