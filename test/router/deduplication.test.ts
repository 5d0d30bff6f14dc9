// SNS remembers a deduplication id for five minutes from the publish, and a queue for five minutes from our send.

import { expect, it, onTestFinished, vi } from 'vitest';
import { attributesOf } from '../support/messages';
import { testRouter } from '../support/router';

const TABLE = {
  headers: { type: 'string' },
  routes: [
    { name: 'native', when: { type: 'door' }, to: 'bySns' },
    { name: 'coded', when: { type: { regex: '^ga+te$' } }, to: 'byLambda' },
  ],
};
const LABELLED = { timestamp: { DataType: 'Number.java.lang.Long', StringValue: '1' } };
const bodies = (messages) => messages.map(({ Body }) => Body).sort();

/** Publishes as if `seconds` ago, which the router Lambda cannot tell from a backlog. */
function publishAt(router, seconds, body, attributes) {
  onTestFinished(() => void vi.useRealTimers());
  vi.setSystemTime(Date.now() - seconds * 1000);
  router.runtime.topics.get(router.topicArn).publish({ body, attributes, groupId: 'g', deduplicationId: 'opened' });
  vi.useRealTimers();
}

it.each([
  ['routes', 'byLambda', attributesOf({ type: 'gate' }), attributesOf({ type: 'gate' })],
  ['rescues', 'bySns', attributesOf({ type: 'door', note: '"' }), attributesOf({ type: 'door' })],
  [
    'repeats',
    'bySns',
    { ...attributesOf({ type: 'door' }), ...LABELLED },
    { ...attributesOf({ type: 'door' }), ...LABELLED },
  ],
])('loses no later message with the same id to one that it %s late', async (_, queue, first, second) => {
  const router = await testRouter(TABLE, { fifo: true });
  publishAt(router, 360, 'first', first);
  await router.runtime.idle();
  publishAt(router, 0, 'second', second);
  expect([...new Set(bodies(await router.received(queue)))]).toEqual(['first', 'second']);
});

it("lets the queue discard a prompt repeat of SNS's own delivery", async () => {
  const router = await testRouter(TABLE, { fifo: true });
  publishAt(router, 0, 'once', { ...attributesOf({ type: 'door' }), ...LABELLED });
  const received = await router.received('bySns');
  expect([router.count('Repeated'), received.map(({ Attributes }) => Attributes.MessageDeduplicationId)]).toEqual([
    1,
    ['opened'],
  ]);
});
