// A release's own templates and bundles, built from git history, are deployed and then updated to today's.

import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { buildRelease, FIRST_RELEASE, RELEASES } from './build';
import { deployedResources, isHeld } from './observe/resources';
import { attributesOf, bodiesOf, until } from './scenarios/local';
import { REFUNDS, withRoute } from './scenarios/router';
import { deploySharedTopic, LONG_AGO } from './scenarios/shared-topic';
import { deploySignalling } from './scenarios/signalling';
import { openPool } from './scenarios/workers';
import { deploy, deployUnchecked, router, STACKS, TABLE, TABLE_FILE } from './stacks';
import { testLocal, today } from './today';

const DESTINATIONS = ['audit', 'review', 'sandbox', 'ledger'];

/** Headers, and the queues that must get them: by SNS, by the router Lambda, by both, and by no route. */
const TRAFFIC = [
  { headers: { type: 'shipped' }, to: ['ledger'] },
  { headers: { type: 'placed', amount: 5000 }, to: ['audit', 'review'] },
  { headers: { type: 'placed', customer: 'trial-7' }, to: ['audit', 'sandbox'] },
  { headers: { type: 'refunded' }, to: ['unmatched'] },
];

/** For a claim, and for a discovered subscriber. */
const TEAM_TRAFFIC = [
  { headers: { type: 'returned' }, to: ['returns'] },
  { headers: { type: 'invoiced' }, to: ['invoices'] },
];

/** It moves one type to another destination, and gives a route to one that had none. */
const CHANGED_TABLE = withRoute(REFUNDS, {
  ...TABLE,
  routes: TABLE.routes.map((route) => (route.name === 'shipped' ? { ...route, to: 'audit' } : route)),
});
const MOVED = { shipped: ['audit'], refunded: ['review'] };

const ROUTERS = [
  { name: 'standard' },
  { name: 'FIFO', props: { fifo: true } },
  { name: 'no safety net', props: { safetyNet: false } },
];
const SHARED = { name: 'archive, claims, discovery and a group', shared: true };

/** A router that a release has deployed, with its producer. */
async function openShop(release, { props = {}, shared = false }) {
  const local = await testLocal();
  const { runtime } = local;
  const build = buildRelease(release);
  const stackWith = (table) => (kit) => (shared ? STACKS['shared-topic'](kit, table) : router(kit, props, table));
  const { construct, resolve } = await (shared
    ? deploySharedTopic(build, local)
    : deploy(build, runtime, stackWith(TABLE)));
  const topicArn = resolve(construct.topic.topicArn);
  const urls = { unmatched: resolve(construct.unmatchedQueue.queueUrl) };
  for (const name of DESTINATIONS) urls[name] = resolve(construct.queue(name).queueUrl);
  if (shared) for (const name of ['returns', 'invoices']) urls[name] = await local.urlOf(name);
  const held = deployedResources(runtime).filter(isHeld);
  const traffic = shared ? [...TRAFFIC, ...TEAM_TRAFFIC] : TRAFFIC;
  const sent = [];

  return {
    local,
    sent,
    run: local.command(today, 'Shop'),
    sentTo: (name) => sent.flatMap(({ to, body }) => (to.includes(name) ? body : [])),

    async publish(at) {
      const message = { ...traffic[at % traffic.length], body: `m${at}` };
      const fifo = props.fifo && { MessageGroupId: `g${at % 4}`, MessageDeduplicationId: message.body };
      sent.push(message);
      await local.publish(topicArn, message.headers, message.body, fifo);
    },

    /**
     * The deployed Lambda runs first. Then it cannot finish, so the next inherits a backlog in the fallback queue.
     * Gives the number of messages that were sent before the deploy ended.
     */
    async update(to, table = TABLE, amend = (_) => {}) {
      const parked = () => runtime.metrics.sum('SnsRouter', 'Unroutable', { Router: 'Shop/Router' });
      const invoked = () => local.events('invoked').length;
      const before = invoked();
      await until(() => parked() > 0 && invoked() > before);
      const define = (kit) => {
        stackWith(table)(kit);
        amend(kit);
      };
      const updated = sleep(300).then(() => deployUnchecked(to, runtime, define));
      runtime.faults.call = ({ functionName }) => functionName && updated.then(() => undefined);
      await updated.finally(() => delete runtime.faults.call);
      const sentBefore = sent.length;
      await runtime.runSchedules();
      return sentBefore;
    },

    /** With no traffic. */
    deploy: (to, table = TABLE) => deploy(to, runtime, stackWith(table)),

    /** The release's queues, topics, subscriptions and buckets that are no longer in their stacks. */
    replaced() {
      const deployed = new Set(deployedResources(runtime));
      return held.filter((line) => !deployed.has(line));
    },

    drain: (name) => local.drain(urls[name]),

    /** By queue, its bodies in the order of their first arrival. */
    async received() {
      await runtime.idle();
      const bodies = {};
      for (const [name, url] of Object.entries(urls)) bodies[name] = new Set(bodiesOf(await local.drain(url)));
      return bodies;
    },
  };
}

/** The step of a planned rollback in CHANGELOG.md. CloudFormation cannot remove the scopes that the upgrade wrote. */
function keepScopes({ cdk, stack }) {
  cdk.Aspects.of(stack).add({
    visit(node) {
      if (node instanceof cdk.aws_sns.CfnSubscription && node.protocol === 'sqs')
        node.filterPolicyScope ??= 'MessageAttributes';
    },
  });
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
  const routers = release === FIRST_RELEASE ? ROUTERS : [...ROUTERS, SHARED];

  it.each(routers)('upgrades under traffic, with no queue replaced and no message lost: $name', async (kind) => {
    const shop = await openShop(release, kind);
    await underTraffic(shop.publish, () => shop.update(today));

    const received = await shop.received();
    expect(shop.replaced()).toEqual([]);
    for (const [name, bodies] of Object.entries(received)) {
      expect(bodies.size, name).toBeGreaterThan(0);
      expect(bodies, name).toEqual(new Set(shop.sentTo(name)));
    }
    if (kind.props?.fifo) expect([...received.ledger]).toEqual(shop.sentTo('ledger'));
    if (kind.shared) {
      const { messages } = (await shop.run('find', '--since', LONG_AGO)).output;
      expect(messages.map(({ body }) => body).sort()).toEqual(shop.sent.map(({ body }) => body).sort());
    }
    // An old instance that first needs its directory once the upgrade has removed it fails that batch, which comes back.
    const isOldDirectory = ({ action, resource }) =>
      action === 'ssm:GetParameters' && /HandlerDirectory\d|-groups-\d/.test(resource);
    expect(shop.local.events('denied').filter((event) => !isOldDirectory(event))).toEqual([]);
  });

  // Without the safety net, a rule change may lose messages.
  it.each(routers.filter(({ props }) => props?.safetyNet !== false))(
    'loses nothing to an upgrade that also changes rules, while SNS lags: $name',
    async (kind) => {
      const shop = await openShop(release, kind);
      // The ledger gives up its messages at once, and no other subscription takes its new ones.
      shop.local.runtime.faults.policyDelayMs = (queueName) => (queueName.includes('ledger') ? 0 : 600_000);
      const sentBefore = await underTraffic(shop.publish, () => shop.update(today, CHANGED_TABLE));

      const received = await shop.received();
      const reached = (body) => Object.keys(received).filter((name) => received[name].has(body));
      const misrouted = shop.sent.flatMap(({ headers, body, to }, at) => {
        const moved = MOVED[headers.type] ?? to;
        const right = at < sentBefore ? [to, moved] : [moved];
        const arrived = right.some((names) => names.every((name) => received[name].has(body)));
        const strayed = reached(body).some((name) => !to.includes(name) && !moved.includes(name));
        return arrived && !strayed ? [] : `${body}, ${headers.type}, reached [${reached(body)}]`;
      });
      expect(misrouted).toEqual([]);
      // A changed rule may hand a destination to the router Lambda, which ends its subscription.
      expect(shop.replaced().filter((line) => !line.includes(' AWS::SNS::Subscription '))).toEqual([]);

      const late = shop.sent.slice(sentBefore).filter(({ headers }) => headers.type in MOVED);
      const arrivals = shop.local.events('enqueued').filter(({ body }) => late.some((each) => each.body === body));
      expect(new Set(arrivals.map(({ sender }) => sender))).toEqual(new Set(['function']));
    },
  );

  it.each(routers)(
    'rolls back under traffic, with no queue replaced and no routed message lost: $name',
    async (kind) => {
      const shop = await openShop(release, kind);
      const old = buildRelease(release);
      await underTraffic(shop.publish, async () => {
        const sentBefore = await shop.update(today);
        await until(() => shop.sent.length >= sentBefore + 24);
        await shop.update(old, TABLE, keepScopes);
      });

      const received = await shop.received();
      expect(shop.replaced()).toEqual([]);
      for (const name of DESTINATIONS) expect(received[name], name).toEqual(new Set(shop.sentTo(name)));
      if (kind.props?.fifo) expect([...received.ledger]).toEqual(shop.sentTo('ledger'));
    },
  );

  describe("and today's commands", () => {
    const kind = release === FIRST_RELEASE ? ROUTERS[0] : SHARED;

    /** The release has routed, parked and, if it can, archived one message of each kind. */
    async function usedShop() {
      const shop = await openShop(release, kind);
      for (const at of TRAFFIC.keys()) await shop.publish(at);
      await shop.local.runtime.idle();
      return shop;
    }

    it('say "deploy first", and change nothing', async () => {
      const shop = await usedShop();
      const calls = [
        ['status'],
        ['unmatched'],
        ['peek'],
        ['explain', 'type=shipped'],
        ['publish', 'type=shipped'],
        ['redrive'],
        ['redrive', TABLE_FILE, '--force'],
        ['redrive', '--destination', 'review'],
        ['find', '--since', LONG_AGO],
        ['replay', '--destination', 'ledger', '--since', LONG_AGO],
      ];
      for (const args of calls) {
        const result = await today.run([...args, '--stack', 'Shop', '--endpoint', shop.local.runtime.endpoint]);
        expect
          .soft(result, args.join(' '))
          .toMatchObject({ status: 2, stderr: expect.stringMatching(/deploy first/i) });
      }
      expect(bodiesOf(await shop.drain('ledger'))).toEqual(['m0']);
      expect(bodiesOf(await shop.drain('unmatched'))).toEqual(['m3']);
    });

    it('open what it parked, after a deploy', async () => {
      const shop = await usedShop();
      await shop.drain('review');
      await shop.deploy(today, withRoute(REFUNDS));

      const [status] = (await shop.run('status')).output.routers;
      expect(status.unmatched).toMatchObject({ waiting: 1 });
      const { groups } = (await shop.run('unmatched')).output;
      expect(groups).toMatchObject([{ type: 'refunded', reason: 'no-route', count: 1 }]);
      expect((await shop.run('peek')).output).toMatchObject({ type: 'refunded', envelope: { Message: 'm3' } });
      expect(await shop.run('redrive')).toMatchObject({ status: 0, output: { to: { review: 1 } } });
      await shop.local.sqs.sendMessage({ QueueUrl: status.destinations.review.dlq.url, MessageBody: 'failed' });
      expect((await shop.run('redrive', '--destination', 'review')).output).toMatchObject({ redriven: 1 });
      expect(await shop.drain('review')).toEqual([
        { MessageBody: 'm3', MessageAttributes: attributesOf({ type: 'refunded' }) },
        { MessageBody: 'failed' },
      ]);
    });

    if (kind.shared) {
      it('open what it archived, after a deploy', async () => {
        const shop = await usedShop();
        await shop.drain('sandbox');
        await shop.deploy(today);

        const { status, output } = await shop.run('find', '--since', LONG_AGO);
        const found = output.messages.sort((a, b) => a.body.localeCompare(b.body));
        expect(status).toBe(0);
        expect(found).toMatchObject(
          shop.sent.map(({ to, ...message }) => ({ ...message, to: to.filter((name) => name !== 'unmatched') })),
        );
        await shop.run('replay', '--destination', 'sandbox', '--since', LONG_AGO);
        expect(await shop.drain('sandbox')).toEqual([
          { MessageBody: 'm2', MessageAttributes: attributesOf(shop.sent[2].headers) },
        ]);
      });
    }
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
