import { setTimeout as sleep } from 'node:timers/promises';
import { Duration } from 'aws-cdk-lib';
import { expect, it } from 'vitest';
import { WebSocket } from 'ws';
import { gate } from '../support/queues';
import { grace, heldBack, pair, testSignalling, told, upTo } from '../support/signalling';

it.each(['user:b', 'room:r'])(
  'forwards a frame to %s once for each sender and id, until the record expires',
  async (to) => {
    const server = await testSignalling({ deduplicationWindow: Duration.seconds(5) });
    const [a, b, c] = await server.room('room:r', 'a', 'b', 'c');
    const received = () => server.runtime.idle().then(b.settled).then(b.payloads);
    for (const _ of upTo(5)) a.send({ id: 'x', type: 'chat', to, payload: 'a' });
    await server.runtime.idle();
    expect(await a.ask({ id: 'x', to, payload: 'a' })).toEqual({ type: 'ack', id: 'x' });
    await c.ask({ id: 'x', to, payload: 'c' });
    expect(await received()).toEqual(['a', 'c']);
    await sleep(5000);
    await a.ask({ id: 'x', to, payload: 'later' });
    expect(await received()).toEqual(['a', 'c', 'later']);
  },
);

it('loses no frame, and repeats none, at whichever of its calls the function is killed', {
  timeout: 180_000,
}, async () => {
  const server = await testSignalling({ rateLimit: { frames: 5000, fanOuts: 5000 } });
  // Its acknowledgements would add calls that are not the frame's.
  class Quiet extends WebSocket {
    send(text) {
      if (!text.includes('"received"')) super.send(text);
    }
  }
  const [a, b] = [server.app('a', { answerMs: 6000 }), server.app('b', { WebSocket: Quiet })];
  for (const app of [a, b]) await app.join('room:r');
  await server.runtime.idle();
  const sent = [];
  for (const to of ['user:b', 'room:r']) {
    // A frame's path starts with the claim of its id, and each run dies one call later.
    for (let [fatal, killed] = [1, true]; killed; fatal++) {
      let calls = 0;
      killed = false;
      server.runtime.faults.call = ({ functionName, action }) => {
        if (!functionName?.includes('Sockets') || (calls === 0 && action !== 'PutItem') || ++calls !== fatal) return;
        killed = true;
        return 'kill';
      };
      sent.push(`${to} ${fatal}`);
      await a.send('chat', to, sent.at(-1));
      await expect.poll(b.payloads).toEqual(sent);
    }
  }
  await server.runtime.idle();
  expect(b.payloads()).toEqual(sent);
  expect(server.events('invoked').filter(({ error }) => error).length).toBeGreaterThanOrEqual(10);
});

it('the buffer gives up old frames, says so, and uses their room', async () => {
  const server = await testSignalling({ buffer: { frames: 2, time: Duration.seconds(3) } });
  const [a, b] = await server.room('room:r', 'a', 'b');
  await a.ask({ to: 'user:b', payload: 'old' });
  await sleep(3100);
  await a.ask({ to: 'user:b', payload: 'new' });
  await b.settled();
  b.frames.length = 0;
  const { after, skipped } = await b.resume();
  expect([skipped, b.payloads()]).toEqual([[[after + 1, after + 1]], ['new']]);
  expect(await a.ask({ to: 'user:b', payload: 'newer' })).toMatchObject({ type: 'ack' });
});

it('tells of a disconnect that outlasts the grace period, and of no other', async () => {
  const server = await testSignalling(grace(4));
  const [a] = await server.room('room:r', 'a', 'back', 'gone');
  for (const user of ['back', 'gone']) server.cut(user);
  const back = await server.plain('back');
  await expect.poll(() => told(a)).toEqual(['leave user:gone']);
  await server.runtime.idle();
  expect([(await back.resume()).rooms, (await a.settled()).length]).toEqual([['room:r'], 1]);
});

it('limits the rate of each sender, more tightly for rooms, counts bad frames, and says when to retry', async () => {
  const server = await testSignalling({ rateLimit: { frames: 20, fanOuts: 2 } });
  const [a, b] = [await server.plain('a'), await server.plain('b')];
  for (const socket of [a, b]) await socket.ask({ type: 'join', to: 'room:r' });
  // The windows are ten seconds of the clock, so this starts with a fresh one.
  await sleep(10_020 - (Date.now() % 10_000));
  const codeOf = async (socket, to) => (await socket.ask({ to })).code ?? 'ok';
  const codes = [];
  for (const to of ['room:r', 'broadcast', 'room:r', 'user:b']) codes.push(await codeOf(a, to));
  expect(codes).toEqual(['ok', 'ok', 'rate-limited', 'ok']);
  for (let count = 0; count < 16; count++) await a.exchange('nonsense', ({ code }) => code === 'invalid-frame');
  const refusal = await a.ask({ id: 'again', to: 'user:b' });
  expect(refusal).toMatchObject({ code: 'rate-limited', message: 'A user may send 20 frames in 10 seconds.' });
  expect(await codeOf(b, 'room:r')).toBe('ok');
  await sleep(refusal.retryAfterMs);
  expect(await a.ask({ id: 'again', to: 'user:b' })).toEqual({ type: 'ack', id: 'again' });
  await expect.poll(() => server.refused('rate-limited')).toBe(2);
});

it.each(['user:b', 'room:r'])(
  'keeps the order to %s, on the defaults, although the first frame is lost once',
  async (to) => {
    class Lossy extends WebSocket {
      lost = false;
      send(text) {
        if (this.lost || !text.includes('"chat"')) super.send(text);
        else this.lost = true;
      }
    }
    const { b, app } = await pair();
    const c = app('c', { WebSocket: Lossy });
    await c.join('room:r');
    await Promise.all(upTo(3).map((payload) => c.send('chat', to, payload)));
    await expect.poll(() => b.seen.chat).toMatchObject(upTo(3).map((payload) => ({ payload, late: false })));
  },
);

it('a client notices a socket that has gone silent', async () => {
  const sockets = [];
  class Watched extends WebSocket {
    constructor(url) {
      super(url);
      sockets.push(this);
    }
  }
  const { a, b } = await pair({}, { WebSocket: Watched, keepAliveMs: 200, answerMs: 3000 });
  sockets.at(-1).pause();
  await a.send('chat', 'user:b', 1);
  await expect.poll(b.payloads).toEqual([1]);
  await expect.poll(() => b.seen.state.slice(-2)).toEqual(['connecting', 'open']);
});

it('a client joins again after the grace period, and is told that messages expired', async () => {
  const held = heldBack('b');
  const props = { gracePeriod: Duration.seconds(3), buffer: { time: Duration.seconds(2) } };
  const { a, b, cut } = await pair(props, held);
  held.until = gate();
  cut('b');
  await a.send('chat', 'user:b', 'expires');
  await expect.poll(() => a.seen.leave).toHaveLength(1);
  await sleep(1000);
  held.until.open();
  await expect.poll(() => b.seen.rejoined).toEqual([{ room: 'room:r', members: ['user:a'] }]);
  await a.send('chat', 'room:r', 'arrives');
  await expect.poll(b.payloads).toEqual(['arrives']);
  expect(b.seen.error).toMatchObject([{ code: 'missed' }]);
});

it('waits out a rate limit, in order', async () => {
  const { a, b, refused } = await pair({ rateLimit: { fanOuts: 3 } });
  await Promise.all(upTo(7).map((payload) => a.send('chat', 'room:r', payload)));
  await expect.poll(b.payloads).toEqual(upTo(7));
  expect(refused('rate-limited')).toBeGreaterThan(0);
});
