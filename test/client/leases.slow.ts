import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { memoryStore } from '../../lib/client';
import { setUp, withId } from '../support/consumer';
import { depthOf, gate } from '../support/queues';

it('leases are renewed for a slow handler and what waits behind it goes to another consumer', async () => {
  const { send, start, emptied } = await setUp();
  await send('slow', 'behind');
  const seen = [];
  const handler = ({ body }, { receiveCount }) => seen.push([body, receiveCount]) && sleep(body === 'slow' ? 4500 : 0);
  const { errors } = start({ concurrency: 1, leaseSeconds: 2, handler });
  await expect.poll(() => seen).toHaveLength(1);
  start({ handler });
  await emptied();
  expect({ seen, errors }).toEqual({
    seen: [
      ['slow', 1],
      ['behind', 2],
    ],
    errors: [],
  });
});

it('a duplicate of a message in progress waits, keeps its receives, and runs if the first fails', async () => {
  const { send, start, emptied, sqs, queueUrl, dlq } = await setUp();
  await send(withId('a'), withId('a'), withId('b'));
  const seen = [];
  const failure = gate();
  start({
    idempotency: memoryStore(),
    concurrency: 2,
    leaseSeconds: 2,
    retrySeconds: () => 2,
    async handler({ id }, { receiveCount }) {
      if (seen.push([id, receiveCount]) === 1) throw await failure;
    },
  });
  await sleep(3000);
  expect(await depthOf(sqs, queueUrl)).toBe(2);
  failure.open(new Error('failed'));
  await emptied();
  expect(seen).toEqual([
    ['a', 1],
    ['b', 1],
    ['a', 1],
  ]);
  expect(await depthOf(sqs, dlq)).toBe(0);
});

it('slow handlers cost a prefetched message one receive, and not one for each that runs before it', async () => {
  const { send, start } = await setUp();
  await send('a', 'b', 'c');
  const counts = [];
  start({
    concurrency: 1,
    leaseSeconds: 2,
    handler: (_, { receiveCount }) => counts.push(receiveCount) && sleep(2800),
  });
  await expect.poll(() => counts, { timeout: 20_000 }).toEqual([1, 2, 2]);
});
