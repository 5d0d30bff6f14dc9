import { startLocal } from 'sns-router/testing';
import { afterAll, beforeEach, expect, test } from 'vitest';
import { invoices, router, stack } from './shop.mjs';

const aws = await startLocal();
afterAll(() => aws.close());
await aws.deploy(stack);
beforeEach(() => aws.reset());

test.for([40, 75])('bills an order of %i, and parks a typo', { timeout: 30_000 }, async (total) => {
  await aws.publish(router.topic, { headers: { type: 'order.placed' }, body: { total } });
  await aws.publish(router.topic, { headers: { type: 'order.plcaed' }, body: { total } });
  await aws.idle();
  expect(await aws.messages(invoices)).toMatchObject([{ body: `Pay ${total}` }]);
  expect(await aws.messages(router.unmatchedQueue)).toMatchObject([{ headers: { type: 'order.plcaed' } }]);
});
