import { describe, expect, it } from 'vitest';
import { gate } from '../support/queues';
import { grace, heldBack, losing, pair, pairOn, sharedSignalling, upTo } from '../support/signalling';

const sharedServer = sharedSignalling();

const othersOf = async (socket) => (await socket.ask({ type: 'join', to: 'room:r' })).members;

/** Holds back the nth such call from now on, and resolves once it has come. */
async function hold(runtime, action, nth, start) {
  const [reached, released] = [gate(), gate()];
  let count = 0;
  runtime.faults.call = (call) => {
    if (call.action !== action || ++count !== nth) return;
    reached.open();
    return released;
  };
  start();
  await reached;
  return () => released.open();
}

describe('no ghost stays in a room', () => {
  // A join updates the rate, the session and the room.
  it.each([2, 3])('when its user reconnects before update %d of a join', async (nth) => {
    const server = await sharedServer();
    const [a] = await server.room('room:r', 'a');
    const old = await server.plain('b');
    const join = { id: 'j', type: 'join', to: 'room:r' };
    const release = await hold(server.runtime, 'UpdateItem', nth, () => old.send(join));
    const b = await server.plain('b');
    release();
    await server.runtime.idle();
    expect(await othersOf(a)).toEqual([]);
    expect(await b.ask(join)).toMatchObject({ members: ['user:a'] });
    expect([await othersOf(a), (await b.resume()).rooms]).toEqual([['user:b'], ['room:r']]);
    await b.ask({ type: 'leave', to: 'room:r' });
    expect(await othersOf(a)).toEqual([]);
  });

  it('when a connect fails half-way, and its user never returns', async () => {
    const server = await sharedServer();
    const [a] = await server.room('room:r', 'a', 'b');
    let updates = 0;
    server.runtime.faults.call = ({ action, functionName }) =>
      functionName.includes('Sockets') && action === 'UpdateItem' && ++updates > 1 ? 'throttle' : undefined;
    await expect(server.plain('b')).rejects.toThrow('502');
    await expect.poll(a.delivered).toMatchObject([{ type: 'leave', from: 'user:b' }]);
  });

  it('when its page reloads, and joins another', async () => {
    const { a, b, app } = await pair(grace(30));
    b.close();
    await app('b').join('room:other');
    await expect.poll(() => a.seen.leave).toMatchObject([{ from: 'user:b', to: 'room:r' }]);
  });
});

it('tells the members once of a departure that runs twice', async () => {
  const { a, cut, runtime } = await pairOn(await sharedServer());
  await runtime.idle();
  // After it has told them, a departure updates the session.
  let [published, kills] = [false, 0];
  runtime.faults.call = ({ service, action }) => {
    published ||= service === 'sns';
    return published && action === 'UpdateItem' && kills++ === 0 ? 'kill' : undefined;
  };
  cut('b');
  await expect.poll(() => a.seen.leave).not.toEqual([]);
  await runtime.idle();
  await a.send('chat', 'user:a', 'last');
  await expect.poll(a.payloads).toEqual(['last']);
  expect(a.seen.leave).toHaveLength(1);
});

it('really joins when the answer to a join was lost, and the membership has lapsed since', async () => {
  const server = await sharedServer();
  const [a] = await server.room('room:r', 'a');
  let deaf = true;
  const held = heldBack('b');
  const b = server.app('b', { token: held.token, WebSocket: losing((text) => deaf && text.includes('"ack"')) });
  const joined = b.join('room:r');
  await expect.poll(a.delivered).toHaveLength(1);
  held.until = gate();
  server.cut('b');
  await expect.poll(() => a.delivered().at(-1).type).toBe('leave');
  deaf = false;
  held.until.open();
  await joined;
  expect(await othersOf(a)).toEqual(['user:b']);
});

it('frees the buffer although an acknowledgement was lost', async () => {
  let lost = 0;
  const options = { keepAliveMs: 2000, WebSocket: losing((text) => text.includes('"received"') && lost++ === 0) };
  const { a } = await pair({ buffer: { frames: 1 } }, options);
  await a.send('chat', 'user:b', 1);
  await expect.poll(() => a.send('chat', 'user:b', 2).catch(({ code }) => code), { interval: 500 }).toBeUndefined();
  expect(lost).toBeGreaterThan(1);
});

it('tells a client that a leave found its buffer full', async () => {
  const held = heldBack('b');
  const { a, b, cut, refused } = await pair({ buffer: { frames: 3 } }, held);
  held.until = gate();
  cut('b');
  for (const payload of upTo(3)) await a.send('chat', 'user:b', payload);
  await a.leave('room:r');
  await expect.poll(() => refused('buffer-full')).toBe(1);
  held.until.open();
  await expect.poll(() => [b.payloads(), b.seen.error]).toMatchObject([[0, 1, 2], [{ code: 'missed' }]]);
});

it('reports no loss for a frame that was only slow to be stored', async () => {
  const { b, room, runtime } = await pairOn(await sharedServer());
  const [c] = await room('room:r', 'c');
  // The first put claims the frame's id, and the second stores it.
  const slow = { id: 'slow', type: 'chat', to: 'user:b', payload: 'slow' };
  const release = await hold(runtime, 'PutItem', 2, () => c.send(slow));
  await c.ask({ to: 'user:b', payload: 'quick' });
  await expect.poll(b.payloads).toEqual(['quick']);
  release();
  await expect.poll(b.payloads).toEqual(['quick', 'slow']);
  expect(b.seen.error).toEqual([]);
});
