import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { expect, it } from 'vitest';
import { times } from '../../bench/measure';
import { dynamoDbStore } from '../../lib/client';
import { holdNext, testPool } from '../support/pool';
import { gate } from '../support/queues';

it('leaves a request with its worker although a heartbeat hangs', async () => {
  const { requester, serve, runtime, errors } = await testPool();
  holdNext(runtime, 'ChangeMessageVisibilityBatch', gate);
  let runs = 0;
  for (const _ of times(2, String)) serve('echo', (_, { signal }) => sleep(7500, ++runs, { signal }));
  expect([await requester().request('echo', 0), runs, errors]).toEqual([1, 1, []]);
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

it('a repeat waits for a handler that outlasts several leases, and uses up no receives', async () => {
  const { requester, serve, deadLetters, errors } = await testPool(() => ({ maxReceiveCount: 1 }));
  let runs = 0;
  for (const _ of [1, 2]) serve('echo', () => sleep(10_000, ++runs), { leaseSeconds: 3 });
  const replies = times(3, () => requester().request('echo', 'a', { id: 'job' }));
  expect(await Promise.all(replies)).toEqual([1, 1, 1]);
  expect({ runs, errors, dead: await deadLetters() }).toEqual({ runs: 1, errors: [], dead: 0 });
});

it('a killed worker leaves its request to another, on its second receive', async () => {
  const { requester, serve, forkWorker } = await testPool(() => ({ maxReceiveCount: 2 }));
  const child = forkWorker();
  const reply = requester().request('echo', 'hang');
  await once(child, 'message');
  serve('echo', () => 'rescued');
  child.kill('SIGKILL');
  expect(await reply).toBe('rescued');
});

it('killed workers leave a poison request to the DLQ', async () => {
  const { requester, forkWorker, deadLetters } = await testPool(() => ({ maxReceiveCount: 2 }));
  const { request } = requester();
  request('echo', 'poison', { timeout: 600_000 }).catch(() => {});
  for (const _ of [1, 2]) expect(await once(forkWorker(), 'exit')).toEqual([null, 'SIGKILL']);
  forkWorker();
  await expect.poll(deadLetters).toBe(1);
  expect(await request('echo', 'fine')).toBe('fine');
});
