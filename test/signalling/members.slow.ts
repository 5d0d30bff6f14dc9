import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { WebSocket } from 'ws';
import { gate } from '../support/queues';
import { heldBack, losing, pairOn, sharedSignalling, tokenFor, upTo } from '../support/signalling';

const sharedServer = sharedSignalling({ buffer: { frames: 8 } });
const senders = (frames) => frames.map(({ from }) => from);

/** To its client, the server is one that knows neither `revision` nor `refresh`. */
class ToOlderServer extends WebSocket {
  send(text) {
    super.send(JSON.stringify({ ...JSON.parse(text), refresh: undefined }));
  }
  emit(name, ...rest) {
    if (name === 'message') rest[0] = JSON.stringify({ ...JSON.parse(String(rest[0])), revision: undefined });
    return super.emit(name, ...rest);
  }
}

/** Resolves once the client has had all that the server has for it. */
async function caughtUp({ runtime }, client, user) {
  await runtime.idle();
  await client.send('chat', `user:${user}`, 'last');
  await expect.poll(() => client.payloads().at(-1)).toBe('last');
}

describe.each([
  ["today's server", WebSocket],
  ['an older server', ToOlderServer],
])('with %s, the member list', (_, Socket) => {
  it('has no ghost from the buffer of the page before a reload', async () => {
    const server = await sharedServer();
    const [old] = await server.room('room:r', 'ann');
    const ben = await server.plain('ben');
    await ben.ask({ type: 'join', to: 'room:r' });
    await expect.poll(old.delivered).toHaveLength(1);
    server.cut('ann');
    await expect.poll(ben.delivered).toMatchObject([{ type: 'leave' }]);
    await ben.ask({ type: 'leave', to: 'room:r' });

    const ann = server.app('ann', { WebSocket: Socket });
    expect(ann.members('room:r')).toBeUndefined();
    expect(await ann.join('room:r')).toEqual([]);
    await caughtUp(server, ann, 'ann');
    expect([ann.seen.join, ann.members('room:r')]).toEqual([[], []]);
    await ben.ask({ type: 'join', to: 'room:r' });
    await expect.poll(() => [senders(ann.seen.join), ann.members('room:r')]).toEqual([['user:ben'], ['user:ben']]);
    await ann.leave('room:r');
    expect(ann.members('room:r')).toBeUndefined();
  });

  it('is corrected after an absence, with a leave for each who went', async () => {
    const held = heldBack('b');
    const { a, b, cut, app } = await pairOn(await sharedServer(), { token: held.token, WebSocket: Socket });
    held.until = gate();
    cut('b');
    await expect.poll(() => a.members('room:r')).toEqual([]);
    await expect.poll(() => a.seen.leave).toHaveLength(1);
    await a.leave('room:r');
    await app('c').join('room:r');
    held.until.open();
    await expect.poll(() => b.seen.rejoined).toEqual([{ room: 'room:r', members: ['user:c'] }]);
    expect([senders(b.seen.leave), b.members('room:r')]).toEqual([['user:a'], ['user:c']]);
  });

  it('is corrected when a leave found the buffer full', async () => {
    const server = await sharedServer();
    const [stays] = await server.room('room:r', 'stays');
    const { a, b } = await pairOn(server, { WebSocket: withoutReceipts(Socket) });
    for (const payload of upTo(8)) await a.send('chat', 'user:b', payload);
    await a.leave('room:r');
    await expect.poll(() => [senders(b.seen.leave), b.members('room:r')]).toEqual([['user:a'], ['user:stays']]);
    await server.runtime.idle();
    const joins = (await stays.settled()).filter(({ type, from }) => type === 'join' && from === 'user:b');
    expect(joins).toHaveLength(Socket === WebSocket ? 1 : 2);
  });
});

const withoutReceipts = (Socket) =>
  class extends Socket {
    send(text) {
      if (!text.includes('"received"')) super.send(text);
    }
  };

it('ignores a join from an earlier membership that was still in the queue', async () => {
  const server = await sharedServer();
  const [ann, ben] = [server.app('ann'), await server.plain('ben')];
  await ann.join('room:r');
  const queue = gate();
  server.runtime.faults.call = ({ functionName }) => (functionName?.includes('Queues') ? queue : undefined);
  await ben.ask({ type: 'join', to: 'room:r' });
  await ann.leave('room:r');
  await ben.ask({ type: 'leave', to: 'room:r' });
  await ann.join('room:r');
  queue.open();
  await caughtUp(server, ann, 'ann');
  expect([ann.seen.join, ann.members('room:r')]).toEqual([[], []]);
});

it('counts a join that overtook the answer to its own', async () => {
  const server = await sharedServer();
  const [ben] = await server.room('room:r', 'ben');
  let deaf = true;
  const ann = server.app('ann', { WebSocket: losing((text) => deaf && text.includes('"ack"')) });
  const joined = ann.join('room:r');
  await expect.poll(ben.delivered).toHaveLength(1);
  await server.room('room:r', 'cy');
  deaf = false;
  await joined;
  expect([senders(ann.seen.join), ann.members('room:r')]).toEqual([['user:cy'], ['user:ben', 'user:cy']]);
});

it('gives a new client the waiting messages of the rooms that it joins, and of no other', async () => {
  const server = await sharedServer();
  const [old, ben] = await server.room('room:r', 'ann', 'ben');
  for (const socket of [old, ben]) await socket.ask({ type: 'join', to: 'room:other' });
  for (const to of ['room:other', 'room:r']) await ben.ask({ to, payload: to });
  await server.runtime.idle();
  const ann = server.app('ann');
  await ann.join('room:r');
  await caughtUp(server, ann, 'ann');
  expect([ann.payloads(), ann.seen.join]).toEqual([['room:r', 'last'], []]);
});

describe('after a timeout', () => {
  /** The code with which a call rejects once its minute is over. */
  async function outwait(call) {
    vi.useFakeTimers({ toFake: ['setTimeout', 'Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const code = call().catch((error) => error.code);
    vi.advanceTimersByTime(60_000);
    vi.useRealTimers();
    return code;
  }

  it('a join is repeated when the socket opens', async () => {
    const server = await sharedServer();
    const held = Object.assign(heldBack('b'), { until: gate() });
    const [a, b] = [server.app('a'), server.app('b', { token: held.token })];
    await a.join('room:r');
    expect(await outwait(() => b.join('room:r', 'hello'))).toBe('timeout');
    held.until.open();
    await expect.poll(() => b.seen.rejoined).toEqual([{ room: 'room:r', members: ['user:a'] }]);
    await expect.poll(() => a.seen.join).toMatchObject([{ from: 'user:b', payload: 'hello' }]);
  });

  it('a leave is not undone when the socket opens', async () => {
    const held = heldBack('b');
    const { a, b, cut } = await pairOn(await sharedServer(), held);
    held.until = gate();
    cut('b');
    await expect.poll(() => [b.state, a.seen.leave.length]).toEqual(['connecting', 1]);
    expect(await outwait(() => b.leave('room:r'))).toBe('timeout');
    held.until.open();
    await b.join('room:other');
    expect([b.members('room:r'), await a.join('room:r')]).toEqual([undefined, []]);
  });
});

it('takes a URL of 4,096 characters, and closes with the reason at one more', async () => {
  const { app, url, cut } = await sharedServer();
  const token = await tokenFor('a');
  const padded = (length) => `${url}?pad=`.padEnd(length - `&token=${token}`.length, 'x');
  const longest = app('a', { url: padded(4096), token: () => token });
  await longest.join('room:r');
  cut('a');
  await expect.poll(() => longest.seen.state).toEqual(['open', 'connecting', 'open']);
  const a = app('a', { url: padded(4097), token: () => token });
  const refusal = { code: 'too-large', message: expect.stringMatching(/4097 characters.*4096/) };
  await expect(a.join('room:r')).rejects.toMatchObject(refusal);
  expect([a.state, a.seen.error]).toMatchObject(['closed', [refusal]]);
  await expect(a.join('room:r')).rejects.toMatchObject({ ...refusal, code: 'closed' });
  expect(() => app('a', { url: `${url}#top` })).toThrow('cannot have a #');
});
