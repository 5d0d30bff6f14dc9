import { App, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Key } from 'aws-cdk-lib/aws-kms';
import { expect, it, onTestFinished } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { startLocal } from '../../lib/testing';
import { tempFile } from '../support/command';
import { testRouter } from '../support/router';
import { operatedRouter } from '../support/stack-command';

const SPLIT = {
  name: 'split',
  when: { type: 'order' },
  split: 'body.lines',
  set: { type: 'line', order: { from: 'body.id' } },
};
const LINES = { name: 'lines', when: { type: 'line' }, to: 'lines' };
const tableOf = (...routes) => ({ headers: { type: 'string' }, routes });
const order = (lines) => JSON.stringify({ id: 'o-1', lines });
const upTo = (count) => Array.from({ length: count }, (_, at) => at);
const headersOf = ({ MessageAttributes }) =>
  Object.fromEntries(Object.entries(MessageAttributes).map(([name, { StringValue }]) => [name, StringValue]));
const idsOf = (messages) => messages.map((message) => headersOf(message)['sns-router.id']).sort();
const numbersOf = (messages) => messages.map(({ Body }) => Number(Body));
const reasonsOf = (messages) =>
  messages.map((message) => JSON.parse(headersOf(message)['sns-router.unmatched']).reason);

it.each([true, false])('gives earlier routes the parent, and SNS the parts (safety net: %s)', async (safetyNet) => {
  const copy = { name: 'copy', when: { type: 'order' }, to: 'orders', continue: true };
  const router = await testRouter(tableOf({ name: 'tap', when: {}, to: 'audit', tap: true }, copy, SPLIT, LINES), {
    safetyNet,
  });
  await router.publish({ type: 'order', shop: 'a', 'sns-router.id': 'p' }, order(upTo(4)));
  const parts = (await router.received('lines')).map((part) => [part.Body, headersOf(part)]).sort();
  expect(parts).toEqual(
    upTo(4).map((at) => [
      `${at}`,
      { type: 'line', shop: 'a', order: 'o-1', 'sns-router.id': `p#${at}`, 'sns-router.part': `${at}/4` },
    ]),
  );
  expect(idsOf(await router.received('orders'))).toEqual(['p']);
  expect(idsOf(await router.received('audit'))).toEqual(['p', 'p#0', 'p#1', 'p#2', 'p#3']);

  for (const lines of [[], null, undefined]) await router.publish({ type: 'order' }, order(lines));
  expect(reasonsOf(await router.received('unmatched')).sort()).toEqual([
    'cannot-split: "body.lines" is an empty list',
    'cannot-split: "body.lines" is null, not a list',
    'cannot-split: it has no "body.lines"',
  ]);
  expect(router.count('Unroutable', 'order')).toBe(3);
});

it('publishes 1,000 parts in batches, and the same ones after the router Lambda dies half-way', async () => {
  const router = await testRouter(tableOf(SPLIT, LINES), { safetyNet: false }, { maxVisibilitySeconds: 1 });
  let calls = 0;
  router.runtime.faults.call = ({ action }) => (action.endsWith('PublishBatch') && ++calls === 30 ? 'kill' : undefined);
  const { MessageId } = await router.publish({ type: 'order' }, order(upTo(1000)));
  const ids = idsOf(await router.received('lines'));
  expect(new Set(ids)).toEqual(new Set(upTo(1000).map((at) => `${MessageId}#${at}`)));
  expect(ids.length).toBeGreaterThan(1000);
  expect(calls).toBeLessThanOrEqual(200);
});

it('keeps FIFO parts in order and in their group, once each, while one fails until the parent comes back', async () => {
  const router = await testRouter(tableOf(SPLIT, LINES), { fifo: true }, { maxVisibilitySeconds: 1 });
  let failures = 0;
  router.runtime.faults.failEntry = (_, { Message }) => Message === '12' && ++failures <= 5;
  const publish = (lines, MessageDeduplicationId) =>
    router.publish({ type: 'order', 'sns-router.id': 'same' }, order(lines), {
      MessageGroupId: 'g',
      MessageDeduplicationId,
    });
  await publish(upTo(25), 'first');
  await publish([7, 7, 7], 'second');
  const parts = await router.received('lines');
  const rest = await router.received('lines');
  expect(numbersOf([...parts, ...rest])).toEqual([...upTo(25), 7, 7, 7]);
  expect(new Set(parts.map(({ Attributes }) => Attributes.MessageGroupId))).toEqual(new Set(['g']));
  expect(failures).toBe(6);
});

it('redrives a parked parent into parts once the route exists, and parks only the part that has no route', async () => {
  const headers = { type: 'string', site: { type: 'string', from: 'body.site' } };
  const east = { name: 'east', when: { type: 'line', site: 'east' }, to: 'east' };
  const router = await operatedRouter({ headers, routes: [east] });
  await router.publish(
    { type: 'order', 'sns-router.id': 'p' },
    order([{ site: 'east' }, { site: 'moon' }, { site: 'east' }]),
  );
  await router.runtime.idle();
  const fixed = { headers, routes: [SPLIT, east] };
  await router.redeploy(fixed);
  const file = tempFile('routes.json', fixed);
  expect(await router.json('redrive', file, '--type', 'order')).toMatchObject({ redriven: 1 });
  expect([...new Set(idsOf(await router.received('east')))]).toEqual(['p#0', 'p#2']);
  expect(idsOf(await router.received('unmatched'))).toEqual(['p#1']);
});

it('ends a split whose parts match it again, in the testing kit and on an encrypted topic', async () => {
  const aws = await startLocal();
  onTestFinished(() => aws.close());
  const stack = new Stack(new App(), 'Loop');
  const routes = defineRoutes({
    headers: { type: 'string', kind: { type: 'string', from: 'body.kind' } },
    routes: [
      { name: 'leaves', when: { kind: 'leaf' }, to: 'leaves' },
      { name: 'loop', when: {}, split: 'body' },
    ],
  });
  const router = new ContentRouter(stack, 'Router', { routes, encryptionKey: new Key(stack, 'Key') });
  await aws.deploy(stack);
  await aws.publish(router.topic, { id: 'p', headers: { type: 'a' }, body: [[[[[1]]]]] });
  await aws.idle();
  expect(await aws.messages(router.unmatchedQueue)).toMatchObject([
    { id: 'p#0#0#0', body: '[[1]]', reason: 'cannot-split: it comes of 3 splits already, which is the limit' },
  ]);
});

it('lets only a router that splits publish to its topic', () => {
  const mayPublish = (...routes) => {
    const stack = new Stack();
    new ContentRouter(stack, 'Router', { routes: defineRoutes(tableOf(...routes)) });
    return JSON.stringify(Template.fromStack(stack).findResources('AWS::IAM::Policy')).includes('sns:Publish');
  };
  expect([mayPublish(LINES), mayPublish(SPLIT, LINES)]).toEqual([false, true]);
});

it("does not split again a parent that was parked for another destination's sake", async () => {
  const table = tableOf({ name: 'copy', when: { type: 'order' }, to: 'orders', continue: true }, SPLIT, LINES);
  const router = await operatedRouter(table);
  const traces = Object.fromEntries(upTo(10).map((at) => [`X-B3-${at}`, 'x']));
  await router.publish({ type: 'order', ...traces }, order([1, 2]));
  expect([(await router.received('lines')).length, router.count('Unroutable', 'order')]).toEqual([2, 1]);

  await router.redeploy(table, { destinations: { orders: { rawMessageDelivery: false } } });
  expect(await router.json('redrive', router.file)).toMatchObject({ redriven: 1 });
  expect([(await router.received('orders')).length, await router.received('lines')]).toEqual([1, []]);
});
