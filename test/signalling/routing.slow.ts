import { Duration } from 'aws-cdk-lib';
import { Key } from 'aws-cdk-lib/aws-kms';
import { describe, expect, it } from 'vitest';
import { receiveAll } from '../support/runtime';
import { sharedSignalling, testSignalling } from '../support/signalling';

const sharedServer = sharedSignalling();

describe('a frame', () => {
  it('goes to one user and not through the router, with its payload untouched', async () => {
    const server = await sharedServer();
    const [a, b, c] = await server.room('room:r', 'a', 'b', 'c');
    const published = server.events('published').length;
    const payload = { sdp: 'v=0\r\n"\\ \u0000 \ud800 \uffff 👋', to: 'broadcast', nested: [null, 1.5] };
    expect(await a.ask({ id: 'one', type: 'offer', to: 'user:b', payload })).toEqual({ type: 'ack', id: 'one' });
    expect(await b.settled()).toEqual([
      { id: 'one', type: 'offer', from: 'user:a', to: 'user:b', payload, position: expect.any(Number) },
    ]);
    expect([await a.settled(), await c.settled(), server.events('published').length]).toEqual([[], [], published]);
  });

  it.each([false, true])('goes to the members of a room, with echo %s', async (echo) => {
    const server = await (echo ? testSignalling({ echo }) : sharedServer());
    const sockets = [...(await server.room('room:é👋', 'a', 'b', 'c')), ...(await server.room('room:other', 'd'))];
    const payload = '\u0000\ud800\uffff';
    await sockets[0].ask({ to: 'room:é👋', payload });
    await server.runtime.idle();
    for (const socket of sockets) await socket.settled();
    expect(sockets.map((socket) => socket.payloads())).toEqual([echo ? [payload] : [], [payload], [payload], []]);
  });

  it('is broadcast once to each who shares a room', async () => {
    const server = await sharedServer();
    const [a, both] = await server.room('room:1', 'a', 'both');
    const [second] = await server.room('room:2', 'second');
    const [stranger] = await server.room('room:3', 'stranger');
    for (const socket of [a, both]) await socket.ask({ type: 'join', to: 'room:2' });
    await a.ask({ to: 'broadcast', payload: 1 });
    await server.runtime.idle();
    const sockets = [a, both, second, stranger];
    for (const socket of sockets) await socket.settled();
    expect(sockets.map((socket) => socket.payloads())).toEqual([[], [1], [1], []]);
  });

  it('that matches no route is parked, counted by type and answered, once however often it is sent', async () => {
    const { runtime, sqs, signalling, resolve, room } = await sharedServer();
    const [a, b] = await room('room:r', 'a', 'b');
    const cases = [
      [{ id: '1', type: 'wave', to: 'user:b' }, 'The type "wave" is not declared.'],
      [{ id: '2', type: 'offer', to: 'b' }, '"to" is "b". Give user:ID, room:ID or broadcast.'],
      [{ id: '3', type: 'join', to: 'broadcast' }, '"to" is "broadcast". A join takes room:ID.'],
      [{ id: '4', type: 'ack', to: 'room:r' }, 'The type "ack" is not declared.'],
    ];
    for (const [frame, message] of [...cases, ...cases]) {
      expect(await a.ask(frame)).toEqual({ type: 'error', id: frame.id, code: 'unroutable', message });
    }
    await runtime.idle();
    const parked = await receiveAll(sqs, resolve(signalling.router.unmatchedQueue.queueUrl));
    expect(parked.map(({ Body }) => JSON.parse(Body))).toEqual(cases.map(([frame]) => ({ ...frame, from: 'user:a' })));
    const counts = cases.map(([{ type }]) =>
      runtime.metrics.sum('SnsRouter', 'Unroutable', { Router: 'test', Type: type }),
    );
    expect([counts, await b.settled()]).toEqual([[1, 1, 1, 1], []]);
  });
});

it('names what is wrong with a bad frame, and carries on', async () => {
  const server = await sharedServer();
  const [a, b] = await server.room('room:r', 'a', 'b');
  const good = { id: 'x', type: 'chat', to: 'user:b' };
  const withPayload = (text) => `{"id":"x","type":"chat","to":"user:b","payload":${text}}`;
  for (const [frame, code, message] of [
    ['{"id":', 'invalid-frame', 'not JSON'],
    ['[]', 'invalid-frame', 'a JSON object'],
    ['null', 'invalid-frame', 'a JSON object'],
    [{ ...good, id: undefined }, 'invalid-frame', '"id" is missing'],
    [{ ...good, id: 7 }, 'invalid-frame', '"id" is 7'],
    [{ ...good, type: undefined }, 'invalid-frame', '"type" is missing'],
    [{ ...good, to: undefined }, 'invalid-frame', '"to" is missing'],
    [{ ...good, to: 'user:' }, 'invalid-frame', 'the id in "to"'],
    [{ ...good, to: 'room:\ud800' }, 'invalid-frame', 'the id in "to"'],
    [{ ...good, to: `room:${'é'.repeat(65)}` }, 'invalid-frame', '1 to 128 bytes'],
    [{ ...good, seq: 1 }, 'invalid-frame', '"stream" is missing'],
    [{ ...good, stream: 's', seq: 1.5 }, 'invalid-frame', '"seq" is 1.5'],
    [{ type: 'received' }, 'invalid-frame', '"position" is missing'],
    [{ ...good, payload: 'é'.repeat(15_000) }, 'too-large', 'the limit is 30000'],
    [withPayload(`[${Array(5000).fill('1e20')}]`), 'too-large', 'the limit is 30000'],
    [withPayload('['.repeat(14_000) + ']'.repeat(14_000)), 'invalid-frame', 'nested'],
    [withPayload('['.repeat(65) + ']'.repeat(65)), 'invalid-frame', 'nested'],
  ]) {
    const answer = await a.exchange(frame, ({ type }) => type === 'error' || type === 'ack');
    expect(answer).toMatchObject({ code, message: expect.stringContaining(message) });
  }
  const largest = 'x'.repeat(30_000 - withPayload('""').length);
  expect(await a.ask({ ...good, payload: largest })).toMatchObject({ type: 'ack' });
  expect((await b.settled()).map(({ payload }) => payload)).toEqual([largest]);
  await expect.poll(() => [server.refused('invalid-frame'), server.refused('too-large')]).toEqual([15, 2]);
});

it('lets strangers write to each other only where that is switched on', async () => {
  const { plain } = await testSignalling({ requireSharedRoom: false });
  const [a, b] = [await plain('a'), await plain('b')];
  expect(await a.ask({ to: 'user:b', payload: 1 })).toMatchObject({ type: 'ack' });
  expect(await a.ask({ to: 'user:nobody' })).toMatchObject({ code: 'unknown-user' });
  expect(await b.settled()).toMatchObject([{ payload: 1 }]);
});

it('works with a customer key on everything', async () => {
  const server = await testSignalling((stack) => ({
    encryptionKey: new Key(stack, 'Key'),
    gracePeriod: Duration.seconds(0),
  }));
  const [a, b] = await server.room('room:r', 'a', 'b');
  for (const to of ['user:a', 'room:r']) await b.ask({ to, payload: to });
  await server.runtime.idle();
  server.cut('b');
  await expect.poll(a.delivered).toMatchObject([{ payload: 'user:a' }, { payload: 'room:r' }, { type: 'leave' }]);
});
