import { setTimeout as sleep } from 'node:timers/promises';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { expect, it } from 'vitest';
import { times } from '../../bench/measure';
import { dynamoDbStore } from '../../lib/client';
import { testPool } from '../support/pool';
import { gate } from '../support/queues';

/** Holds back the next call of this kind. */
function holdNext(runtime, action, until) {
  let calls = 0;
  runtime.faults.call = (call) => (call.action === action && calls++ === 0 ? until() : undefined);
}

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

it('leaves a request with its worker although a heartbeat hangs', async () => {
  const { requester, serve, runtime, errors } = await testPool();
  holdNext(runtime, 'ChangeMessageVisibilityBatch', gate);
  let runs = 0;
  for (const _ of times(2, String)) serve('echo', (_, { signal }) => sleep(7500, ++runs, { signal }));
  expect([await requester().request('echo', 0), runs, errors]).toEqual([1, 1, []]);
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

it('runs an id once although its claim arrives already lapsed', async () => {
  const { requester, serve, runtime } = await testPool();
  const [client, started] = [requester(), gate()];
  let runs = 0;
  const handler = () => {
    started.open();
    return sleep(1500, ++runs);
  };
  for (const _ of times(2, String)) serve('echo', handler);
  holdNext(runtime, 'PutItem', () => sleep(3200));
  const ask = () => client.request('echo', 0, { id: 'x' });
  expect([...(await Promise.all([ask(), started.then(ask)])), runs]).toEqual([1, 1, 1]);
});

it('gives up a request whose slot a waiting duplicate has taken', async () => {
  const { requester, serve, runtime, address, tableName } = await testPool();
  const queue = JSON.parse(address).queues.echo.split('/').slice(-2).join('/');
  const store = dynamoDbStore({ tableName, dynamodb: new DynamoDBClient(runtime.clientConfig) });
  await store.claim(`${queue}#x`, 'a dead worker', Date.now() + 2500);
  const [client, started, finish] = [requester(), gate(), gate()];
  serve('echo', () => {
    started.open();
    return finish;
  });
  const slow = client.request('echo', 0, { id: 'x' });
  await started;
  serve('echo', () => 'by the idle one');
  const answer = await client.request('echo', 0).catch(({ code }) => code);
  finish.open('slow');
  expect([answer, await slow]).toEqual(['by the idle one', 'slow']);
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
