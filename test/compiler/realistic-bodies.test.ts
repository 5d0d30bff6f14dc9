// Three tables as users write them, each with its traffic as pairs of a count and a body.

import { expect, it } from 'vitest';
import { compile } from '../../lib/compiler/compile';
import { passesFilter } from '../../lib/filter/subscription';
import { defineRoutes, tableOf } from '../../lib/routes/define';

const at = (path, type = 'string') => ({ type, from: `body.${path}` });
const route = (name, when) => ({ name, when, to: name });
const s3 = (event, key, size) => ({
  Records: [
    { eventSource: 'aws:s3', eventName: `Object${event}`, s3: { bucket: { name: 'uploads' }, object: { key, size } } },
  ],
});
const ses = (eventType, more) => ({
  eventType,
  mail: { source: 'shop@example.com', destination: ['a@example.org', 'b@example.org'] },
  ...more,
});
const paid = (type, amount, livemode = true) => ({
  id: 'evt_1',
  type,
  livemode,
  data: { object: { amount, currency: 'eur', description: null } },
});
const created = { prefix: 'ObjectCreated:' };

const TABLES = {
  'S3 uploads': {
    headers: {
      type: at('Records.eventName'),
      key: at('Records.s3.object.key'),
      size: at('Records.s3.object.size', 'number'),
    },
    routes: [
      route('thumbnails', { type: created, key: [{ suffix: '.jpg' }, { suffix: '.png' }] }),
      route('transcode', { type: created, key: { suffix: '.mp4' }, size: { gt: 0 } }),
      route('imports', { type: created, key: { prefix: 'imports/', suffix: '.csv' } }),
      route('cleanup', { type: { prefix: 'ObjectRemoved:' } }),
    ],
    traffic: [
      [50, s3('Created:Put', 'photos/my+cat.jpg', 9e5)],
      [15, s3('Created:Post', 'avatars/7.png', 4e4)],
      [10, s3('Created:CompleteMultipartUpload', 'videos/a.mp4', 8e8)],
      [10, s3('Created:Put', 'imports/may.csv', 5e3)],
      [12, s3('Removed:Delete', 'photos/b.jpg')],
      [3, s3('Created:Put', 'notes.txt', 9)],
    ],
  },
  SES: {
    headers: { type: at('eventType'), bounce: at('bounce.bounceType') },
    routes: [
      route('suppress', [{ type: 'Bounce', bounce: 'Permanent' }, { type: 'Complaint' }]),
      route('retry', { type: ['Bounce', 'DeliveryDelay'] }),
      route('engagement', { type: ['Open', 'Click'] }),
      route('log', { type: ['Send', 'Delivery'] }),
    ],
    traffic: [
      [400, ses('Send')],
      [385, ses('Delivery')],
      [150, ses('Open')],
      [40, ses('Click')],
      [6, ses('Bounce', { bounce: { bounceType: 'Permanent' } })],
      [9, ses('Bounce', { bounce: { bounceType: 'Transient' } })],
      [9, ses('DeliveryDelay')],
      [1, ses('Complaint')],
    ],
  },
  'a payment webhook': {
    headers: {
      // A body policy cannot say "invoice.* but invoice.payment_failed". With no values listed, SNS delivers 74 in 100.
      type: {
        ...at('type'),
        values: [
          'payment_intent.succeeded',
          'payment_intent.payment_failed',
          'charge.dispute.created',
          'invoice.created',
          'invoice.paid',
          'invoice.payment_failed',
        ],
      },
      live: at('livemode', 'boolean'),
      amount: at('data.object.amount', 'number'),
    },
    routes: [
      route('sandbox', { live: false }),
      route('review', { type: 'payment_intent.succeeded', amount: { gte: 100_000 } }),
      route('fulfil', { type: 'payment_intent.succeeded' }),
      route('dunning', { type: ['payment_intent.payment_failed', 'invoice.payment_failed'] }),
      route('disputes', { type: { prefix: 'charge.dispute.' } }),
      route('billing', { type: { prefix: 'invoice.' } }),
    ],
    traffic: [
      [55, paid('payment_intent.succeeded', 4200)],
      [3, paid('payment_intent.succeeded', 250_000)],
      [5, paid('payment_intent.succeeded', 100, false)],
      [8, paid('payment_intent.payment_failed', 900)],
      [2, paid('invoice.payment_failed')],
      [1, paid('charge.dispute.created', 4200)],
      [13, paid('invoice.paid')],
      [13, paid('invoice.created')],
    ],
  },
};

it.each(Object.entries(TABLES))(
  'has SNS alone deliver 95 in 100 routable messages of %s',
  (_, { traffic, ...definition }) => {
    const routes = defineRoutes(definition);
    const { destinations } = compile(tableOf(routes));
    let [routable, native] = [0, 0];
    for (const [count, json] of traffic) {
      const message = { body: JSON.stringify(json) };
      const { to } = routes.matchMessage(message);
      const bySns = [...destinations].flatMap(([queue, filter]) =>
        filter.policy && passesFilter(filter, message) ? queue : [],
      );
      expect(to).toEqual(expect.arrayContaining(bySns));
      if (to.length > 0) routable += count;
      if (bySns.length > 0) native += count;
    }
    expect(native / routable).toBeGreaterThanOrEqual(0.95);
  },
);

it('joins a prefix and a suffix into a wildcard only where that means the same', () => {
  const policyOf = (type) =>
    compile(tableOf(defineRoutes({ headers: { type: at('k') }, routes: [route('q', { type })] }))).destinations.get('q')
      .policy;
  expect(policyOf({ prefix: 'in/', suffix: '.csv' })).toEqual({ k: [{ wildcard: 'in/*.csv' }] });
  expect(policyOf({ prefix: 'in.', suffix: '.csv' })).toBeUndefined();
  expect(policyOf({ prefix: 'in*/', suffix: '.csv' })).toBeUndefined();
});
