import { SNSClient } from '@aws-sdk/client-sns';
import { App, CfnParameter, Stack } from 'aws-cdk-lib';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { afterAll, beforeAll, beforeEach, describe, expect, it, onTestFinished } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { createPublisher, memoryStore, sqsHandler } from '../../lib/client';
import { MAX_STOPS } from '../../lib/routes/slip';
import { type Deployment, type LocalAws, startLocal } from '../../lib/testing';

const routes = defineRoutes({
  headers: { type: { type: 'string', values: ['refund'] }, title: { type: 'string', from: 'subject' } },
  routes: [
    { name: 'steps', slip: ['x', 'y', 'z'] },
    { name: 'rest', when: {}, to: 'rest' },
  ],
});
const enveloped = { rawMessageDelivery: false };
const stack = new Stack(new App(), 'Shop');
const routers = {
  standard: new ContentRouter(stack, 'Standard', { routes, destinations: { x: enveloped, y: enveloped } }),
  FIFO: new ContentRouter(stack, 'Fifo', { routes, fifo: true }),
};
const headers = { type: 'refund' };
let aws: LocalAws;
let resolve: Deployment['resolve'];
let sns: SNSClient;

beforeAll(async () => {
  aws = await startLocal();
  ({ resolve } = await aws.deploy(stack));
  sns = new SNSClient(aws.clientConfig);
});
beforeEach(() => aws.reset());
afterAll(() => aws.close());

const publisherOf = (router, options = {}) =>
  createPublisher({ routes, sns, topicArn: resolve(router.topic.topicArn), ...options });

/** Each stop records its visit, and then forwards the message, unless it has a step of its own. */
function runStops(router, steps = {}, options = {}) {
  const publisher = publisherOf(router);
  const visits = [];
  for (const stop of ['x', 'y', 'z']) {
    const handler = (message, context) => {
      visits.push({ stop, ...message, ...context });
      return (steps[stop] ?? publisher.forward)(message);
    };
    onTestFinished(aws.attach(router.queue(stop), sqsHandler({ handler, ...options })));
  }
  return { publisher, visits, path: () => visits.map(({ stop }) => stop).join('') };
}

describe.each(Object.entries(routers))('on a %s router', (kind, router) => {
  const groupId = kind === 'FIFO' ? 'customer-7' : undefined;

  it('visits each stop once, in order, with the body that the step before gave', async () => {
    const steps = { y: (message) => publisher.forward(message, { body: { total: 2 } }) };
    const { publisher, visits } = runStops(router, steps, { parse: JSON.parse });
    await publisher.publish({ headers, body: { total: 1 }, slip: ['x', 'y', 'z'], groupId });
    await aws.idle();
    expect(visits.map(({ stop, body }) => `${stop}${body.total}`)).toEqual(['x1', 'y1', 'z2']);
    expect(visits.map((visit) => visit.groupId)).toEqual([groupId, groupId, groupId]);
    expect(visits[2].headers).toEqual({ ...headers, 'sns-router.next': 'z' });
    expect(await aws.messages(router.queue('rest'))).toEqual([]);
  });

  it('runs a stop twice that appears twice, under an idempotent consumer', async () => {
    const { publisher, path } = runStops(router, {}, { idempotency: memoryStore() });
    await publisher.publish({ headers, body: {}, slip: ['x', 'x', 'y', 'x'], groupId, id: 'é'.repeat(500) });
    await aws.idle();
    expect(path()).toBe('xxyx');
  });

  it("parks another producer's slip at its unknown stop, and gives it to no later route", async () => {
    const { path } = runStops(router);
    await aws.publish(router.topic, { slip: ['x', 'w', ' y'], groupId });
    await aws.idle();
    expect(path()).toBe('x');
    expect(await aws.messages(router.unmatchedQueue)).toMatchObject([
      { reason: expect.stringMatching(/^unknown-stop: .*"steps"/), headers: { 'sns-router.slip': 'y' } },
    ]);
    expect(await aws.messages(router.queue('rest'))).toEqual([]);
  });
});

describe('a slip', () => {
  const router = routers.standard;

  it('leaves a message without one to the other routes', async () => {
    await publisherOf(router).publish({ headers, body: 'plain' });
    await aws.idle();
    expect(await aws.messages(router.queue('rest'))).toMatchObject([{ body: 'plain' }]);
  });

  it('stops at a step that fails', async () => {
    const fail = () => Promise.reject(new Error('out of stock'));
    const { publisher, path } = runStops(router, { y: fail }, { onError() {} });
    await publisher.publish({ headers, body: {}, slip: ['x', 'y', 'z'] });
    await aws.idle();
    expect(path()).toMatch(/^xy+$/);
    expect(await aws.messages((router.queue('y') as Queue).deadLetterQueue.queue)).toHaveLength(1);
  });

  it.each([
    ['sees one id twice', undefined, 2],
    ['runs once if it is idempotent', memoryStore(), 1],
  ])('has a next step that %s, when a step dies after forwarding', async (_, idempotency, runs) => {
    let deaths = 0;
    async function x(message) {
      await publisher.forward(message);
      if (deaths++ === 0) throw new Error('killed');
    }
    const { publisher, visits } = runStops(router, { x }, { idempotency, onError() {} });
    await publisher.publish({ headers, body: {}, slip: ['x', 'y'], id: 'r-1' });
    await aws.idle();
    const ids = visits.flatMap(({ stop, id }) => (stop === 'y' ? id : []));
    expect(deaths).toBe(2);
    expect(ids).toEqual(Array(runs).fill(ids[0]));
    expect(ids[0]).toMatch(/^r-1~[\da-f]{32}$/);
  });

  it('gives the longest slip distinct ids that do not grow', async () => {
    const { publisher, visits } = runStops(router);
    await publisher.publish({ headers, body: {}, slip: Array(MAX_STOPS).fill('x') });
    await aws.idle();
    expect(new Set(visits.map(({ id }) => id)).size).toBe(MAX_STOPS);
    expect(new Set(visits.slice(1).map(({ id }) => id.length)).size).toBe(1);
  });

  it('keeps the subject, the exact body, the trace and attributes that a publisher would refuse', async () => {
    const { visits } = runStops(router, {}, { parse: JSON.parse });
    const given = { type: 'unlisted', note: 'a "quote"', tags: ['a'], n: 5, traceparent: '00-ab-cd-01' };
    const body = '{ "n": 12345678901234567890 }';
    const slip = { 'sns-router.next': 'x', 'sns-router.slip': 'rest' };
    await aws.publish(router.topic, { headers: { ...given, ...slip }, body, subject: 'Refund' });
    await aws.publish(router.topic, { headers: { ...slip, 'sns-router.slip': 'y' }, subject: 'Refund' });
    await aws.idle();
    expect(await aws.messages(router.unmatchedQueue)).toMatchObject([{ headers: given, body }]);
    expect(visits.find(({ stop }) => stop === 'y').subject).toBe('Refund');
  });

  it.each([
    [{ slip: ['x', 'yy'] }, 'No slip route has the stop "yy"'],
    [{ slip: ['rest'] }, 'No slip route has the stop "rest"'],
    [{ slip: [] }, 'one or more stops'],
    [{ slip: 'x,y' }, 'one or more stops'],
    [{ slip: ['x,y'] }, 'cannot name a stop'],
    [{ slip: Array(MAX_STOPS + 1).fill('x') }, 'has 33 stops, and the limit is 32'],
    [{ slip: ['x'], attributes: { 'sns-router.slip': 'y' } }, 'is set by the publisher from slip'],
    [{ slip: ['x', 'y'], attributes: { ...'abcdefg'.split('') } }, '11 attributes with its id and its slip'],
  ])('is refused by the publisher as %j', async (given, problem) => {
    const sent = publisherOf(router).publish({ headers, body: {}, ...given });
    await expect(sent).rejects.toMatchObject({ code: 'invalid', message: expect.stringContaining(problem) });
  });

  it.each([
    [Array(MAX_STOPS).fill('x').join(), 'has 33 stops, and the limit is 32'],
    [['y'], 'must send a String'],
  ])("is refused by forward where another producer's later stops are %j", async (later, problem) => {
    const message = { id: 'a', body: '{}', headers: { 'sns-router.next': 'x', 'sns-router.slip': later } };
    await expect(publisherOf(router).forward(message)).rejects.toThrow(problem);
  });

  it('gives up trace context to make room for the id', async () => {
    const own = { ...'abcdefg'.split('') };
    const given = { ...own, traceparent: 't', 'sns-router.next': 'x', 'sns-router.slip': 'y,z' };
    await publisherOf(router).forward({ id: 'a', body: '{}', headers: given });
    const [message] = await aws.messages(router.queue('y'));
    expect(message.headers).toEqual({ ...own, 'sns-router.next': 'y', 'sns-router.slip': 'z' });
  });
});

describe('a slip whose stops are topics', () => {
  it('runs more stops than the hop limit, and is still parked where routers form a cycle', async () => {
    const own = await startLocal();
    onTestFinished(() => own.close());
    const shop = new Stack(new App(), 'Shop');
    const [team, inbox] = [new Topic(shop, 'Team'), new Queue(shop, 'Inbox')];
    team.addSubscription(new SqsSubscription(inbox, { rawMessageDelivery: true }));
    // By a parameter, synth cannot see that the stop "cycle" leads back to the router's own topic.
    const back = Topic.fromTopicArn(shop, 'Back', new CfnParameter(shop, 'BackArn').valueAsString);
    const table = defineRoutes({ headers: { type: 'string' }, routes: [{ name: 'steps', slip: ['step', 'cycle'] }] });
    const router = new ContentRouter(shop, 'Router', {
      routes: table,
      topic: new Topic(shop, 'Own', { topicName: 'own' }),
      destinations: { step: { topic: team }, cycle: { topic: back } },
    });
    const topicArn = 'arn:aws:sns:us-east-1:000000000000:own';
    await own.deploy(shop, { parameters: { BackArn: topicArn } });
    const publisher = createPublisher({ routes: table, topicArn, sns: new SNSClient(own.clientConfig) });
    const ids = [];
    own.attach(inbox, sqsHandler({ handler: (message) => ids.push(message.id) && publisher.forward(message) }));
    await publisher.publish({ body: {}, slip: [...Array(12).fill('step'), 'cycle'] });
    await own.idle();
    expect(new Set(ids).size).toBe(12);
    expect(await own.messages(router.unmatchedQueue)).toMatchObject([
      { reason: expect.stringMatching(/^too-many-hops/), headers: { 'sns-router.next': 'cycle' } },
    ]);
  }, 30_000);
});

it('refuses a slip that an earlier route would take, unless that route says that it means to', async () => {
  const publish = (type, more = {}) => {
    const early = { name: 'early', when: { type: 'refund' }, to: 'rest', ...more };
    const table = defineRoutes({ headers: { type: 'string' }, routes: [early, { name: 'steps', slip: ['x'] }] });
    return publisherOf(routers.standard, { routes: table }).publish({ headers: { type }, body: {}, slip: ['x'] });
  };
  await expect(publish('refund')).rejects.toMatchObject({
    code: 'invalid',
    message: expect.stringContaining('"early" would take'),
  });
  await Promise.all([publish('other'), publish('refund', { continue: false }), publish('refund', { continue: true })]);
  await aws.idle();
  expect(await aws.messages(routers.standard.queue('x'))).toHaveLength(3);
});
