// The items and messages of version 1, as docs/formats.md gives them. They may be added to, and never changed.

import { DynamoDBClient, PutItemCommand, ScanCommand } from '@aws-sdk/client-dynamodb';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { marshall, unmarshall } from '@aws-sdk/util-dynamodb';
import { expect, it } from 'vitest';
import { plain, sharedSignalling, tokenFor } from '../support/signalling';

const sharedServer = sharedSignalling();

async function withTables() {
  const server = await sharedServer();
  const dynamodb = new DynamoDBClient(server.runtime.clientConfig);
  const { node } = server.signalling;
  const [seen, state] = ['Seen', 'Table'].map((id) => server.resolve(node.findChild(id).tableName));
  const scan = async (TableName) =>
    (await dynamodb.send(new ScanCommand({ TableName }))).Items.map((i) => unmarshall(i));
  const put = (item) => dynamodb.send(new PutItemCommand({ TableName: state, Item: marshall(item) }));
  return { ...server, seen, state, scan, put };
}

it('opens what version 1 stored', async () => {
  const { put, room, plain, sqs, signalling, resolve, runtime } = await withTables();
  const [until, expires] = [Date.now() + 300_000, Math.floor(Date.now() / 1000) + 3600];
  const frame = (payload) => ({ id: payload, type: 'chat', from: 'user:a', to: 'room:r', payload });
  const session = { v: 1, sk: 'session', connectionId: 'old', connectedAt: 1, rooms: new Set(['r']), expires };
  for (const user of ['b', 'gone'])
    await put({ ...session, pk: `user#${user}`, acked: 41, head: 43, ceiling: 1041, writtenAt: 1 });
  await put({ v: 1, pk: 'room#r', sk: 'members', size: 2, 'user:b': 'old', 'user:gone': 'old', expires });
  const frames = ['read', 'first', 'second'].map((payload) => JSON.stringify(frame(payload)));
  await put({ v: 1, pk: 'user#b', sk: 'frames#0000000000000041', first: 41, frames, until, expires });

  const b = await plain('b');
  expect(await b.resume()).toEqual({
    type: 'resumed',
    after: 41,
    head: 43,
    dropped: 0,
    skipped: [],
    expired: false,
    rooms: ['room:r'],
    since: expect.any(Number),
  });
  const send = (queue, body, fifo) =>
    sqs.send(new SendMessageCommand({ QueueUrl: resolve(queue.queueUrl), MessageBody: JSON.stringify(body), ...fifo }));
  const job = { v: 1, to: 'room:r', recipients: ['b'], frame: frame('third') };
  await send(signalling.router.queue('fan-out'), job, { MessageGroupId: 'g', MessageDeduplicationId: 'd' });
  await send(signalling.node.findChild('Departures'), { v: 1, user: 'gone', connectionId: 'old' });
  await runtime.idle();
  await room('room:r', 'c');
  await b.settled();
  expect(b.payloads()).toEqual(['first', 'second', 'third']);
  expect(b.delivered().slice(3)).toMatchObject([
    { type: 'leave', from: 'user:gone' },
    { type: 'join', from: 'user:c' },
  ]);
});

it('takes an expired session for none, although DynamoDB still has it', async () => {
  const { put, plain, runtime } = await withTables();
  const expires = Math.floor(Date.now() / 1000) - 1;
  await put({
    v: 1,
    pk: 'user#old',
    sk: 'session',
    connectionId: 'c',
    gone: true,
    acked: 1,
    head: 1,
    ceiling: 9,
    expires,
  });
  await put({ v: 1, pk: 'room#r', sk: 'members', size: 1, 'user:old': 'c', expires });
  const a = await plain('a');
  await a.ask({ type: 'join', to: 'room:r' });
  await runtime.idle();
  expect(await a.settled()).toMatchObject([{ type: 'leave', from: 'user:old' }]);
});

it("lets an older client back in once the newer one's session has expired", async () => {
  const { put, url } = await withTables();
  const session = { v: 1, pk: 'user#a', sk: 'session', connectionId: 'newer', acked: 2, head: 2, ceiling: 9 };
  await put({ ...session, connectedAt: 2, since: 2, expires: Math.floor(Date.now() / 1000) - 1 });
  const older = await plain(url, `${await tokenFor('a')}&since=1`);
  expect(await older.resume()).toMatchObject({ since: 1 });
});

it('stores version 1, and every item expires', async () => {
  const { room, scan, seen, state, socketOf, events, runtime } = await withTables();
  const [a, b] = await room('room:r', 'a', 'b');
  await a.ask({ id: 'x', to: 'room:r', payload: 1 });
  await runtime.idle();
  const [{ position }] = await b.settled();
  const frame = { id: 'x', type: 'chat', to: 'room:r', payload: 1, from: 'user:a' };
  const [items, ids] = [await scan(state), await scan(seen)];
  const n = expect.any(Number);
  const ends = { head: position, acked: position - 1, ceiling: position + 999, writtenAt: n };
  for (const item of [
    {
      pk: 'user#b',
      sk: 'session',
      connectionId: socketOf('b'),
      connectedAt: n,
      since: n,
      rooms: new Set(['r']),
      ...ends,
    },
    { pk: 'user#b', sk: `frames#000${position}`, first: position, frames: [JSON.stringify(frame)], until: n },
    { pk: 'room#r', sk: 'members', size: 2, revision: 2, 'user:a': socketOf('a'), 'user:b': socketOf('b') },
    { pk: 'rate#a', sk: expect.stringMatching(/^\d+$/), frames: n, fanOuts: n },
  ]) {
    expect(items).toContainEqual({ v: 1, expires: n, ...item });
  }
  expect(ids).toContainEqual(
    expect.objectContaining({ pk: 'signalling/frames#a x', state: 'done', result: '{"type":"ack","id":"x"}' }),
  );
  const lives = [...items, ...ids].map(({ expires }) => expires - Date.now() / 1000);
  expect(lives.filter((seconds) => !(seconds > 0 && seconds <= 86_401))).toEqual([]);
  expect(JSON.parse(events('published').at(-1).body)).toEqual({ v: 1, to: 'room:r', frame, recipients: ['b'] });
});
