// The CDK CLI deploys the example to moto, moto's filters route, and the deployed code serves the fallback queues.

import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import { afterAll, beforeAll, expect, test } from 'vitest';
import orders from '../../examples/orders/routes';
import tracking from '../../examples/orders/tracking-routes';
import { TRAFFIC } from '../../examples/orders/traffic';
import { readDirectory } from '../../lib/aws/parameters';
import { attributesOf } from '../support/messages';
import { receiveAll } from '../support/runtime';
import { deployToMoto } from './moto-stack';
import { scratch, startMoto } from './tools';

const folder = scratch();
let moto: Awaited<ReturnType<typeof startMoto>>;
let stack: Awaited<ReturnType<typeof deployToMoto>>;

beforeAll(async () => {
  moto = await startMoto();
  stack = await deployToMoto(moto, folder, 'SnsRouterOrders');
});
afterAll(() => moto?.close());

/** Publishes one message for each set of headers, and finds the queues that SNS and the router Lambda put it in. */
async function route(router, headerSets) {
  const [sns, sqs, ssm] = [SNS, SQS, SSM].map((Client) => new Client(moto.clientConfig));
  const { topicArn, directory, unmatched } = stack.manifests.find(({ routerName }) => routerName === router);
  const queues = [...(await readDirectory(ssm, directory)), ['unmatched', { url: unmatched }]];
  const results = headerSets.map((headers) => ({ headers, sns: [], function: [] }));
  for (const [at, headers] of headerSets.entries())
    await sns.publish({ TopicArn: topicArn, Message: `${at} é🎉`, MessageAttributes: attributesOf(headers) });

  async function collect(sender) {
    for (const [name, { url }] of queues) {
      for (const { Body, MessageAttributes = {} } of await receiveAll(sqs, url)) {
        const at = Number.parseInt(Body, 10);
        const { 'sns-router.unmatched': _note, ...attributes } = MessageAttributes;
        expect({ Body, attributes }).toEqual({ Body: `${at} é🎉`, attributes: attributesOf(headerSets[at]) });
        results[at][sender].push(name);
      }
    }
  }
  await collect('sns');
  const lines = await stack.runFunctions();
  await collect('function');
  return { results, logged: lines.map((line) => JSON.parse(line)) };
}

const reached = (result) => [...result.sns, ...result.function].sort();

/** Every combination of the values. `undefined` leaves the header out. */
const grid = (values) =>
  Object.entries(values).reduce(
    (sets, [name, each]) =>
      sets.flatMap((set) => each.map((value) => (value === undefined ? set : { ...set, [name]: value }))),
    // With no attribute at all, moto's filters differ from SNS's.
    [{ source: 'test' }],
  );

test.each([
  [
    'orders',
    orders,
    grid({
      type: [undefined, 'order.placed', 'order.canceled', 'order.shipped', 'order.other', 'system.ping', 'other'],
      amount: [undefined, -1, 9999.99, 10_000],
      customer: [undefined, 'c-1', 'trial-7', 'trial-x'],
    }),
  ],
  [
    'tracking',
    tracking,
    grid({
      type: [undefined, 'parcel.scanned', 'parcel.delivered', 'parcel.lost', 'other'],
      hoursLate: [undefined, 0, 23.5, 24, 100],
    }),
  ],
])('delivers each well-formed message of %s once to each queue that the table names', async (router, routes, sets) => {
  const { results } = await route(router, sets);
  expect(results.map((result) => [result.headers, reached(result)])).toEqual(
    sets.map((headers) => {
      const { outcome, to } = routes.match(headers);
      return [headers, (outcome === 'unmatched' ? [...to, 'unmatched'] : to).toSorted()];
    }),
  );
  // The router Lambda delivers only where the regex decides.
  const forwarded = results.filter((result) => result.function.some((name) => name !== 'unmatched'));
  expect([...new Set(forwarded.map(({ headers }) => headers.customer))]).toEqual(
    router === 'orders' ? ['trial-7', 'trial-x'] : [],
  );
});

test.each([
  ['orders', ['(none)', '7', 'invoice.issued', 'order.created']],
  ['tracking', ['parcel.weighed']],
])("puts the demo's traffic for %s where the demo says, and counts the unroutable by type", async (router, types) => {
  const kinds = TRAFFIC.filter((kind) => kind.router === router);
  const { results, logged } = await route(
    router,
    kinds.map(({ headers }) => headers),
  );
  // moto's filters see a message with a quote, which SNS's do not, so the safety net delivers it again.
  const once = (result) => (result.headers.note ? result.function.sort() : reached(result));
  expect(results.map((result) => [result.headers, once(result)])).toEqual(
    kinds.map(({ headers, expected }) => [headers, expected]),
  );
  expect(logged.flatMap(({ Unroutable, Type }) => (Unroutable ? Type : [])).sort()).toEqual(types);
});
