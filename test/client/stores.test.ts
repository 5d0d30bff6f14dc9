import { setTimeout as sleep } from 'node:timers/promises';
import { DynamoDBClient, GetItemCommand, PutItemCommand } from '@aws-sdk/client-dynamodb';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import { describe, expect, it } from 'vitest';
import { times } from '../../bench/measure';
import { IdempotencyTable } from '../../lib/cdk';
import { dynamoDbStore, memoryStore } from '../../lib/client';
import { ErrorReporter } from '../../lib/client/consume/reporter';
import { runOnce } from '../../lib/client/idempotency/run-once';
import { gate } from '../support/queues';
import { deployStack, testRuntime } from '../support/runtime';

/** With no more rights than the construct grants. */
async function table(options) {
  const { runtime } = await testRuntime();
  const {
    table,
    role,
    valueOf: resolve,
  } = await deployStack(runtime, (stack) => {
    const table = new IdempotencyTable(stack, 'Seen', { encryptionKey: new Key(stack, 'Key') });
    const role = new Role(stack, 'Consumer', { assumedBy: new AccountRootPrincipal() });
    table.grantReadWrite(role);
    return { table, role };
  });
  const credentials = runtime.credentialsFor(resolve(role.roleArn));
  const dynamodb = new DynamoDBClient({ ...runtime.clientConfig, credentials });
  const tableName = resolve(table.tableName);
  return { runtime, dynamodb, tableName, store: dynamoDbStore({ tableName, dynamodb, ...options }) };
}

const later = () => Date.now() + 60_000;
const past = () => Date.now() - 1;

describe.each([
  ['memoryStore', async (options) => memoryStore(options)],
  ['dynamoDbStore', async (options) => (await table(options)).store],
])('%s', (_, create) => {
  it('gives a key to one of many, frees it on release, and keeps the result', async () => {
    const store = await create();
    const claims = await Promise.all(times(10, (at) => store.claim('k', `owner${at}`, later())));
    expect(claims.map(({ state }) => state).sort()).toEqual([...times(9, () => 'busy'), 'claimed']);
    await store.release('k', `owner${claims.findIndex(({ state }) => state === 'claimed')}`);
    expect(await store.claim('k', 'next', later())).toEqual({ state: 'claimed' });
    expect(await store.complete('k', 'next', 'result')).toBe(true);
    expect(await store.renew('k', 'next', past())).toBe(false);
    await store.release('k', 'next');
    expect(await store.claim('k', 'last', later())).toEqual({ state: 'done', result: 'result' });
  });

  it('lets a lease lapse, and a worker that overran cannot touch its successor', async () => {
    const store = await create();
    await store.claim('k', 'slow', past());
    expect(await store.claim('k', 'next', later())).toEqual({ state: 'claimed' });
    expect(await store.renew('k', 'slow', later())).toBe(false);
    expect(await store.complete('k', 'slow', 'stale')).toBe(false);
    await store.release('k', 'slow');
    expect(await store.claim('k', 'third', later())).toEqual({ state: 'busy' });
    await store.complete('k', 'next', 'fresh');
    expect(await store.complete('k', 'slow', 'stale')).toBe(false);
    expect(await store.claim('k', 'third', later())).toEqual({ state: 'done', result: 'fresh' });
  });

  it('forgets a completed id on time, although nothing has deleted it', async () => {
    const store = await create({ keepSeconds: 1 });
    await store.claim('k', 'a', later());
    await store.complete('k', 'a');
    await sleep(1050);
    expect(await store.claim('k', 'b', later())).toEqual({ state: 'claimed' });
  });

  it('keeps the claim of a long handler, and takes an id of any length', async () => {
    const once = { store: await create(), reporter: new ErrorReporter('0/q'), leaseSeconds: 2 };
    const [finish, id] = [gate(), 'é'.repeat(5000)];
    const run = (work) => runOnce(once, id, new AbortController(), work);
    const first = run(() => finish);
    await sleep(2200);
    expect(await run(async () => 'second')).toEqual({ state: 'busy' });
    finish.open('first');
    await first;
    expect(await run(async () => 'third')).toEqual({ state: 'done', result: 'first' });
  });
});

it('memoryStore forgets the oldest completed ids past its bound, and never a claim', async () => {
  const store = memoryStore({ maxEntries: 3 });
  await store.claim('running', 'a', later());
  for (let at = 0; at < 10; at++) await store.complete(`k${at}`, 'a');
  const states = await Promise.all(['running', 'k6', 'k7', 'k9'].map((key) => store.claim(key, 'b', later())));
  expect(states.map(({ state }) => state)).toEqual(['busy', 'claimed', 'done', 'done']);
});

describe('dynamoDbStore', () => {
  it('keeps its claim when the reply to it is lost', async () => {
    const { store, runtime } = await table();
    let losses = 1;
    runtime.faults.call = () => (losses-- > 0 ? 'lose-reply' : undefined);
    expect(await store.claim('k', 'a', later())).toEqual({ state: 'claimed' });
  });

  it('reads and writes items of version 1', async () => {
    const { store, dynamodb, tableName: TableName } = await table();
    const item = (key, until) => ({
      pk: { S: key },
      v: { N: '1' },
      state: { S: 'done' },
      owner: { S: 'a' },
      until: { N: String(until) },
      expires: { N: String(Math.ceil(until / 1000)) },
      result: { S: 'r' },
    });
    await dynamodb.send(new PutItemCommand({ TableName, Item: item('000000000000/q#old', later()) }));
    const once = { store, reporter: new ErrorReporter('arn:aws:sqs:us-east-1:000000000000:q'), leaseSeconds: 30 };
    expect(await runOnce(once, 'old', new AbortController(), async () => 'x')).toEqual({ state: 'done', result: 'r' });

    await store.complete('new', 'a', 'r');
    const { Item } = await dynamodb.send(new GetItemCommand({ TableName, Key: { pk: { S: 'new' } } }));
    expect(Item).toEqual(item('new', Number(Item.until.N)));
    expect((Number(Item.until.N) - Date.now()) / 86_400_000).toBeCloseTo(14);
  });
});
