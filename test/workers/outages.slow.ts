import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { times } from '../../bench/measure';
import { holdNext, testPool } from '../support/pool';
import { gate } from '../support/queues';

it('hands on a request that arrives while a worker stops, without using up its receives', async () => {
  const { requester, serve, deadLetters } = await testPool();
  const client = requester();
  const first = serve('echo', (body) => sleep(30, body), { concurrency: 10 });
  // Steady traffic opens several polls.
  await Promise.all(
    times(8, async () => {
      for (let round = 0; round < 15; round++) await client.request('echo', round);
    }),
  );
  const [stopped, last] = [first.stop(), client.request('echo', 'last')];
  await stopped;
  serve('echo', (body) => body);
  expect([await last, await deadLetters()]).toEqual(['last', 0]);
});

it('stores a reply although the table fails at first, so that a repeat does not run', async () => {
  const { requester, serve, runtime, errors } = await testPool();
  let runs = 0;
  const failedToStore = () => errors.some(({ message }) => message.includes('Could not complete'));
  runtime.faults.call = ({ action }) => (action === 'PutItem' && runs > 0 && !failedToStore() ? 'throttle' : undefined);
  serve('echo', () => ++runs, { leaseSeconds: 60 });
  const client = requester();
  for (const _ of times(2, String)) expect(await client.request('echo', 0, { id: 'x' })).toBe(1);
  expect(failedToStore()).toBe(true);
});

it('does not start a request that expires while it is claimed', async () => {
  const { requester, serve, runtime, counts } = await testPool();
  const [client, started] = [requester(), []];
  serve('echo', (body) => started.push(body));
  await client.request('echo', 'first');
  holdNext(runtime, 'PutItem', () => sleep(1500));
  await expect(client.request('echo', 'expired', { timeout: 1000 })).rejects.toMatchObject({ code: 'timeout' });
  await expect.poll(() => counts).toEqual(['ExpiredRequests echo']);
  expect(started).toEqual(['first']);
});

it('answers with whatever a handler throws', async () => {
  const { requester, serve } = await testPool();
  const thrown = [
    Object.assign(new Error('x'), { message: null }),
    Object.create(null),
    { code: 'E', message: 'no stock' },
  ];
  serve('echo', (at) => Promise.reject(thrown[at]));
  const client = requester();
  const errors = await Promise.all(thrown.map((_, at) => client.request('echo', at).catch((error) => error)));
  expect(errors).toMatchObject([
    { code: 'failed' },
    { code: 'failed' },
    { remote: { code: 'E', message: 'no stock' } },
  ]);
});

it('aborts a handler at the deadline and frees its slot, and keeps its late reply for a repeat', async () => {
  const { requester, serve, errors } = await testPool();
  const [{ request }, finish, signals] = [requester(), gate(), []];
  serve('echo', (body, { signal }) => (body === 'hang' ? signals.push(signal) && finish : body));
  await request('echo', 'warm');
  await expect(request('echo', 'hang', { id: 'x', timeout: 1000 })).rejects.toMatchObject({ code: 'timeout' });
  expect(await request('echo', 'next')).toBe('next');
  const repeat = request('echo', 'hang', { id: 'x' });
  finish.open('late');
  expect(await repeat).toBe('late');
  expect([signals.map(({ aborted }) => aborted), errors]).toMatchObject([[true], [{ code: 'timeout', id: 'x' }]]);
});
