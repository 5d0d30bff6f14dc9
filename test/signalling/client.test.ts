import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildSync } from 'esbuild';
import { describe, expect, it } from 'vitest';
import { WebSocket } from 'ws';
import { connect } from '../../lib/signalling';
import { gate } from '../support/queues';
import {
  heldBack,
  losing,
  pairOn,
  plain,
  sharedSignalling,
  testSignalling,
  tokenFor,
  upTo,
} from '../support/signalling';

const sharedServer = sharedSignalling();

describe('order', () => {
  it('is that of the sender, although the frames arrive backwards', async () => {
    const server = await sharedServer();
    class Backwards extends WebSocket {
      held = [];
      async send(text) {
        if (!text.includes('"chat"')) return super.send(text);
        if (this.held.push(text) !== 5) return;
        for (const frame of this.held.toReversed()) await sleep(50).then(() => super.send(frame));
      }
    }
    const [a, b] = [server.app('a', { WebSocket: Backwards }), server.app('b', { gapMs: 30_000 })];
    for (const app of [a, b]) await app.join('room:r');
    await Promise.all(upTo(5).map((payload) => a.send('chat', 'user:b', payload)));
    await expect.poll(() => b.seen.chat).toMatchObject(upTo(5).map((payload) => ({ payload, late: false })));
  });

  it('skips a gap after a wait, and marks as late what then fills it', async () => {
    const { b, plain } = await pairOn(await sharedServer(), { gapMs: 300 });
    const c = await plain('c');
    await c.ask({ type: 'join', to: 'room:r' });
    const send = (seq) => c.ask({ to: 'user:b', stream: 's', seq, payload: seq });
    for (const seq of [1, 3, 4]) await send(seq);
    await expect.poll(b.payloads).toEqual([1, 3, 4]);
    for (const seq of [2, 5]) await send(seq);
    await expect.poll(b.payloads).toEqual([1, 3, 4, 2, 5]);
    expect(b.seen.chat.map(({ late }) => late)).toEqual([false, false, false, true, false]);
  });

  it('holds between a join, a message and a leave that are not awaited', async () => {
    const { b, app } = await pairOn(await sharedServer());
    const c = app('c');
    await Promise.all([c.join('room:r'), c.send('chat', 'room:r', 1), c.leave('room:r')]);
    await expect.poll(() => b.seen.leave).toMatchObject([{ from: 'user:c' }]);
    expect(b.payloads()).toEqual([1]);
  });
});

describe('a client that is cut off', () => {
  it('keeps trying while its token is refused, and shows the token in no error', async () => {
    const { app } = await sharedServer();
    const tokens = [() => Promise.reject(new Error('offline')), () => 'secret-but-wrong', () => tokenFor('a')];
    const a = app('a', { token: () => tokens.shift()() });
    await a.join('room:r');
    expect(a.seen.error.map(({ code, cause }) => [code, cause?.message])).toEqual([
      ['connect-failed', 'offline'],
      ['connect-failed', undefined],
    ]);
    expect(a.seen.error[1].stack).not.toContain('secret');
  });

  it('stays away once its user has connected elsewhere', async () => {
    const { b, app, events } = await pairOn(await sharedServer());
    await app('b').join('room:r');
    await expect.poll(() => b.state).toBe('closed');
    expect([b.seen.error.map(({ code }) => code), events('connected').length]).toEqual([['replaced'], 3]);
  });

  it('does not come back in place of a newer client of its user', async () => {
    const held = heldBack('b');
    const { a, b: older, app, cut } = await pairOn(await sharedServer(), held);
    held.until = gate();
    cut('b');
    const newer = app('b');
    await newer.join('room:r');
    held.until.open();
    await expect.poll(() => older.seen.error.map(({ code }) => code)).toEqual(['replaced']);
    await a.send('chat', 'user:b', 1);
    await expect.poll(newer.payloads).toEqual([1]);
    expect([older.state, newer.seen.state]).toEqual(['closed', ['open']]);

    cut('b');
    await expect.poll(() => newer.seen.state).toEqual(['open', 'connecting', 'open']);
  });

  it.each(['99999999999999999999', '-1', '', 'soon'])(
    'is replaced by a socket with since=%s, which shuts nobody out',
    async (since) => {
      const { b, app, url } = await pairOn(await sharedServer());
      await plain(url, `${await tokenFor('b')}&since=${since}`);
      await expect.poll(() => b.state).toBe('closed');
      expect(await app('b').join('room:r')).toEqual(['user:a']);
    },
  );

  it('follows a server that moves, and hears a join there that overtakes the answer to its own', async () => {
    const [first, second] = [await sharedServer(), await testSignalling()];
    let [url, answersLost, lost] = [first.url, false, 0];
    const WebSocket = losing((text) => answersLost && text.includes('"ack"') && ++lost);
    const { b } = await pairOn(first, { url: async () => url, WebSocket, answerMs: 3000 });
    [url, answersLost] = [second.url, true];
    first.cut('b');
    await expect.poll(() => lost).toBeGreaterThan(0);
    // The room is new, so this join has a revision that b knows from the old room.
    await second.room('room:r', 'c');
    answersLost = false;
    await expect.poll(() => b.seen.rejoined).toEqual([{ room: 'room:r', members: ['user:c'] }]);
    expect([b.seen.join, b.seen.leave]).toMatchObject([[{ from: 'user:c' }], [{ from: 'user:a' }]]);
  });

  it('gives a bad URL from a function as the cause, and asks again', async () => {
    const { app, url } = await sharedServer();
    const urls = ['https://x.test', url];
    const a = app('a', { url: () => urls.shift() });
    await a.join('room:r');
    expect(a.seen.error).toMatchObject([
      { code: 'connect-failed', cause: { message: expect.stringContaining('wss://') } },
    ]);
  });
});

it('rejects with the cause', async () => {
  const { a } = await pairOn(await sharedServer());
  const codeOf = (promise) => promise.catch(({ code }) => code);
  expect(await codeOf(a.send('chat', 'room:other', 1))).toBe('not-a-member');
  expect(await codeOf(a.send('wave', 'user:b', 1))).toBe('unroutable');
  expect(await codeOf(a.send('ping', 'user:b', 1))).toBe('unroutable');
  expect(await codeOf(a.send('chat', 'user:b', 'x'.repeat(30_000)))).toBe('too-large');
  const many = [a.leave('room:r'), ...upTo(1000).map(() => a.send('chat', 'user:b', 1))].map(codeOf);
  a.close();
  expect(await Promise.all(many)).toEqual([...Array(1000).fill('closed'), 'overloaded']);
  expect(await codeOf(a.join('room:r'))).toBe('closed');
  expect(() => connect({ url: 'https://x.test', token: () => '' })).toThrow('wss://');
  expect(() => connect({ url: 'wss://x.test', token: 'fixed' })).toThrow('must be a function');
});

it.each([
  ['keepAliveMs', Infinity],
  ['answerMs', 0],
  ['gapMs', Number.NaN],
])('refuses %s: %d, whose timer would fire at once', (name, value) => {
  const options = { url: 'ws://127.0.0.1:9', token: () => '', WebSocket, [name]: value };
  expect(() => connect(options).close()).toThrow(`${name} is ${value}. Give milliseconds`);
});

it('bundles for a browser from our own files alone, in the size that the docs say', () => {
  const build = { entryPoints: ['sns-router/signalling'], bundle: true, minify: true, write: false, metafile: true };
  const { metafile, outputFiles } = buildSync({ ...build, platform: 'browser' });
  expect(Object.keys(metafile.inputs).filter((file) => !file.startsWith('dist/'))).toEqual([]);
  expect(readFileSync('docs/signalling.md', 'utf8')).toContain(
    ` ${Math.round(outputFiles[0].contents.length / 1000)} KB `,
  );
});
