import { expect, it } from 'vitest';
import { gate } from '../support/queues';
import { heldBack, pair, upTo } from '../support/signalling';

it("keeps a sender's next stream behind a gap in the last, and holds only so many frames", async () => {
  const { b, plain } = await pair({ rateLimit: { frames: 5000 } }, { gapMs: 600_000 });
  const c = await plain('c');
  await c.ask({ type: 'join', to: 'room:r' });
  const send = (stream, seq) => c.ask({ to: 'user:b', stream, seq, payload: stream + seq });
  for (const [stream, seq] of [
    ['x', 2],
    ['y', 1],
    ['x', 1],
  ])
    await send(stream, seq);
  await expect.poll(b.payloads).toEqual(['x1', 'x2', 'y1']);
  for (const at of upTo(201)) await send('z', 2 + at);
  await expect.poll(() => b.payloads().slice(3)).toEqual(upTo(201).map((at) => `z${2 + at}`));
});

it('a client comes back with a fresh token, sends what waited, and gets what it missed over several replays', async () => {
  const held = heldBack('b');
  // Its connect must not time out while the token is held back.
  const { a, b, cut } = await pair({ rateLimit: { frames: 5000 } }, { ...held, answerMs: 120_000 });
  held.until = gate();
  cut('b', { halfOpen: true });
  await expect.poll(() => b.state).toBe('connecting');
  const waiting = b.send('chat', 'user:a', 'waited');
  for (const ten of upTo(21)) await Promise.all(upTo(10).map((at) => a.send('chat', 'user:b', ten * 10 + at)));
  held.until.open();
  await waiting;
  await expect.poll(() => [a.payloads(), b.payloads()]).toEqual([['waited'], upTo(210)]);
  expect([b.seen.state, b.seen.error]).toEqual([['open', 'connecting', 'open'], []]);
});
