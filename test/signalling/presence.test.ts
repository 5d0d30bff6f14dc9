import { once } from 'node:events';
import { expect, it } from 'vitest';
import { gate } from '../support/queues';
import { grace, sharedSignalling, testSignalling, told } from '../support/signalling';

const sharedServer = sharedSignalling();

it('answers a join and a leave with the members, and tells them', async () => {
  const server = await sharedServer();
  const [a] = await server.room('room:r', 'a');
  const b = await server.plain('b');
  expect(await b.ask({ type: 'join', to: 'room:r', payload: { name: 'B' } })).toMatchObject({ members: ['user:a'] });
  expect(await b.ask({ type: 'leave', to: 'room:r' })).toMatchObject({ members: ['user:a'] });
  expect(await b.ask({ to: 'room:r' })).toMatchObject({ code: 'not-a-member' });
  await a.ask({ to: 'room:r' });
  await server.runtime.idle();
  expect(await a.settled()).toMatchObject([
    { type: 'join', from: 'user:b', to: 'room:r', payload: { name: 'B' } },
    { type: 'leave', from: 'user:b', to: 'room:r' },
  ]);
  expect(await b.settled()).toEqual([]);
});

it('finds out at the next frame that a $disconnect was lost', async () => {
  const server = await sharedServer();
  const [a] = await server.room('room:r', 'a', 'gone');
  server.runtime.faults.disconnect = () => 'lose';
  server.cut('gone');
  await a.ask({ to: 'room:r' });
  await expect.poll(() => told(a)).toEqual(['leave user:gone']);
});

it("replaces a user's older connection, whose late $disconnect removes nothing", async () => {
  const server = await sharedServer();
  const [a, older] = await server.room('room:r', 'a', 'b');
  const late = gate();
  server.runtime.faults.disconnect = () => late;
  const closed = once(older.socket, 'close');
  const newer = await server.plain('b');
  await closed;
  expect(older.frames).toMatchObject([{ type: 'error', code: 'replaced' }]);

  const invoked = server.events('invoked').length;
  late.open();
  await expect.poll(() => server.events('invoked').length).toBeGreaterThan(invoked);
  await server.runtime.idle();
  await a.ask({ to: 'room:r', payload: 1 });
  await expect.poll(newer.payloads).toEqual([1]);
  expect(await a.settled()).toEqual([]);
});

it('lets no more into a room than it holds, however many come at once', async () => {
  const server = await testSignalling({ maxRoomSize: 3 });
  const sockets = await Promise.all([...'abcdefgh'].map((user) => server.plain(user)));
  const answers = await Promise.all(sockets.map((socket) => socket.ask({ type: 'join', to: 'room:r' })));
  expect(answers.map(({ code = 'in' }) => code).sort()).toEqual([
    ...Array(3).fill('in'),
    ...Array(5).fill('room-full'),
  ]);
  const member = sockets[answers.findIndex(({ members }) => members)];
  expect((await member.ask({ type: 'join', to: 'room:r' })).members).toHaveLength(2);
});

it('frees the places of those who vanished from a full and quiet room', async () => {
  const server = await testSignalling({ maxRoomSize: 2, ...grace(0) });
  await server.room('room:r', 'a', 'gone');
  server.runtime.faults.disconnect = () => 'lose';
  server.cut('gone');
  const c = await server.plain('c');
  expect(await c.ask({ type: 'join', to: 'room:r' })).toMatchObject({ code: 'room-full' });
  await server.runtime.idle();
  expect(await c.ask({ type: 'join', to: 'room:r' })).toMatchObject({ members: ['user:a'] });
});

it('keeps a user to 20 rooms', async () => {
  const a = await (await sharedServer()).plain('a');
  for (let room = 0; room < 20; room++) await a.ask({ type: 'join', to: `room:${room}` });
  expect(await a.ask({ type: 'join', to: 'room:more' })).toMatchObject({ code: 'too-many-rooms' });
  await a.ask({ type: 'leave', to: 'room:0' });
  expect(await a.ask({ type: 'join', to: 'room:more' })).toMatchObject({ type: 'ack' });
});
