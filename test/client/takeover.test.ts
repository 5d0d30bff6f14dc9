import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter, IdempotencyTable } from '../../lib/cdk';
import { dynamoDbStore, memoryStore, sqsHandler } from '../../lib/client';
import { sqsEvent } from '../../lib/testing';
import { start } from '../support/consumer';
import { depthOf } from '../support/queues';
import { deployStack, testRuntime } from '../support/runtime';

const byBody = { idOf: ({ body }) => `placed-${body}` };
const bySns = { idOf: ({ id }) => id };

/** The steps of "Taking over a consumer's subscription", with two orders published after each. */
async function takeOver({ oldRaw, newRaw, withIds = false, options = {} }) {
  const { runtime, aws, sqs } = await testRuntime({ maxBatchWindowMs: 0 });
  const deploy = ({ routed, subscribed }) =>
    deployStack(runtime, (stack) => {
      const [topic, old] = [new Topic(stack, 'Orders'), new Queue(stack, 'Old')];
      if (subscribed) topic.addSubscription(new SqsSubscription(old, { rawMessageDelivery: oldRaw }));
      const outcome = routed ? { to: 'shipping' } : { external: true };
      const routes = defineRoutes({
        headers: { type: 'string' },
        routes: [{ name: 'shipping', when: { type: 'placed' }, ...outcome, continue: true }],
      });
      const destinations = routed ? { shipping: { rawMessageDelivery: newRaw, maxReceiveCount: 1 } } : {};
      const router = new ContentRouter(stack, 'Router', { routes, topic, destinations });
      return { topic, old, router, table: new IdempotencyTable(stack, 'Seen') };
    });
  const first = await deploy({ routed: false, subscribed: true });
  const [oldUrl, tableName] = [first.old.queueUrl, first.table.tableName].map(first.valueOf);
  const [dynamodb, shipped] = [new DynamoDBClient(runtime.clientConfig), []];
  const read = (queueUrl, scope) => {
    const idempotency = dynamoDbStore({ tableName, dynamodb, scope });
    const handler = ({ body }) => shipped.push(body);
    return start({ queueUrl, sqs, idempotency, handler, retrySeconds: () => 0, ...options });
  };
  async function order(bodies, ...readUrls) {
    for (const body of bodies)
      await aws.publish(first.topic, { headers: { type: 'placed' }, body, id: withIds ? body : undefined });
    await aws.idle();
    for (const url of readUrls) await expect.poll(() => depthOf(sqs, url), { timeout: 10_000 }).toBe(0);
  }

  const before = read(oldUrl);
  await order('12', oldUrl);
  const second = await deploy({ routed: true, subscribed: true });
  const newUrl = second.valueOf(second.router.queue('shipping').queueUrl);
  await order('34', oldUrl);
  await before.stop();

  const [, { errors }] = [read(oldUrl, oldUrl), read(newUrl, oldUrl)];
  await order('56', oldUrl, newUrl);
  await deploy({ routed: true, subscribed: false });
  await order('78', newUrl);
  return { shipped: shipped.sort().join(''), errors };
}

it.each([
  ["the producer's id, from an envelope and raw", { oldRaw: false, newRaw: true, withIds: true }],
  ['an id in the body, raw and from an envelope', { oldRaw: true, newRaw: false, options: byBody }],
  ["SNS's id, from two envelopes", { oldRaw: false, newRaw: false, options: bySns }],
])('a takeover ships each order once, by %s', { timeout: 30_000 }, async (_, how) => {
  expect(await takeOver(how)).toEqual({ shipped: '12345678', errors: [] });
});

it("a takeover ships nothing twice where the new queue lacks SNS's id, and says why", { timeout: 30_000 }, async () => {
  const { shipped, errors } = await takeOver({ oldRaw: false, newRaw: true, options: bySns });
  expect(shipped).toBe('123456');
  expect(errors[0]).toMatchObject({ code: 'no-id', message: expect.stringContaining('rawMessageDelivery: false') });
});

async function runsOf(idempotency, queues, options = {}, message = { id: 'a' }) {
  const runs = [];
  for (const queue of queues) {
    const Records = sqsEvent([message]).Records.map((record) => ({
      ...record,
      eventSourceARN: `arn:aws:sqs:us-east-1:111111111111:${queue}`,
    }));
    await sqsHandler({ idempotency, handler: () => runs.push(queue), onError() {}, ...options })({ Records });
  }
  return runs;
}

it.each([
  [undefined, ['111111111111/old#a', '111111111111/new#a']],
  ['shipping', ['shipping#a']],
  ['https://sqs.us-east-1.amazonaws.com/111111111111/old', ['111111111111/old#a']],
  ['arn:aws:sqs:us-east-1:111111111111:old', ['111111111111/old#a']],
])('with the scope %s, two queues store %j', async (scope, expected) => {
  const [store, keys] = [memoryStore({ scope }), []];
  const complete = (key, ...rest) => keys.push(key) && store.complete(key, ...rest);
  expect(await runsOf({ ...store, complete }, ['old', 'new'])).toHaveLength(expected.length);
  expect(keys).toEqual(expected);
});

it.each(['', 'a#b', 7, 'x'.repeat(257)])("refuses a scope that could collide with another's keys: %#", (scope) => {
  expect(() => memoryStore({ scope })).toThrow(/^scope is/);
});

it("refuses an idOf that builds on SQS's id, only where ids are remembered", async () => {
  const idOf = ({ id }) => `order-${id}`;
  expect(await runsOf(memoryStore(), ['q'], { idOf }, {})).toEqual([]);
  expect(await runsOf(memoryStore(), ['q'], { idOf })).toEqual(['q']);
  expect(await runsOf(undefined, ['q'], { idOf }, {})).toEqual(['q']);
});

it("takes an id from the body that happens to hold a hand-written event's message id", async () => {
  const record = { messageId: '1', body: '1', attributes: {}, eventSourceARN: 'arn:aws:sqs:us-east-1:1:q' };
  const handler = sqsHandler({ ...byBody, idempotency: memoryStore(), handler() {} });
  expect(await handler({ Records: [record] })).toEqual({ batchItemFailures: [] });
});
