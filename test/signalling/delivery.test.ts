import { setTimeout as sleep } from 'node:timers/promises';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { Duration } from 'aws-cdk-lib';
import { describe, expect, it } from 'vitest';
import { WebSocket } from 'ws';
import { depthOf } from '../support/queues';
import { testSignalling, upTo } from '../support/signalling';

describe('deduplication', () => {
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

  it('frees the id of a frame that could not be forwarded', async () => {
    const server = await testSignalling();
    const [a, b] = await server.room('room:r', 'a', 'b');
    server.runtime.faults.call = ({ service }) => (service === 'sns' ? 'throttle' : undefined);
    const frame = { id: 'x', to: 'room:r', payload: 1 };
    expect(await a.ask(frame)).toMatchObject({ code: 'try-again', retryAfterMs: 1000 });
    delete server.runtime.faults.call;
    expect(await a.ask(frame)).toMatchObject({ type: 'ack' });
    await expect.poll(b.payloads).toEqual([1]);
    expect(server.runtime.alarms().filter(({ state }) => state === 'ALARM')).toMatchObject([
      { description: expect.stringContaining('#signalling-errors') },
    ]);
  });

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
});

describe('the buffer', () => {
  it('replays what went to a half-open socket, in order, from the position acknowledged', async () => {
    const server = await testSignalling();
    const [a, b] = await server.room('room:r', 'a', 'b');
    for (const payload of upTo(2)) await a.ask({ to: 'user:b', payload });
    b.send({ type: 'received', position: (await b.settled())[0].position });
    await b.settled();
    await server.runtime.idle();
    server.cut('b', { halfOpen: true });
    await a.ask({ to: 'user:b', payload: 2 });
    for (const payload of [3, 4, 5]) await a.ask({ to: 'room:r', payload });
    await server.runtime.idle();

    const again = await server.plain('b');
    const { after, head } = await again.resume();
    expect([again.payloads(), head - after]).toEqual([[1, 2, 3, 4, 5], 5]);
    again.frames.length = 0;
    await again.resume(head - 2);
    expect(again.payloads()).toEqual([4, 5]);
  });

  it('tells a sender who has no room left, and takes frames again once they are acknowledged', async () => {
    const server = await testSignalling({ buffer: { frames: 3 } });
    const [a, b, c] = await server.room('room:r', 'a', 'b', 'c');
    for (const payload of upTo(3)) await a.ask({ to: 'user:b', payload });
    expect(await a.ask({ id: 'direct', to: 'user:b', payload: 3 })).toMatchObject({ code: 'buffer-full' });
    await a.ask({ id: 'shared', to: 'room:r', payload: 4 });
    await expect
      .poll(a.delivered)
      .toMatchObject([{ type: 'error', id: 'shared', code: 'buffer-full', users: ['user:b'] }]);
    await Promise.all([b.settled(), c.settled()]);
    expect([b.payloads(), c.payloads()]).toEqual([[0, 1, 2], [4]]);
    await b.acknowledgeAll();
    expect(await a.ask({ id: 'direct', to: 'user:b', payload: 3 })).toMatchObject({ type: 'ack' });
    await expect.poll(() => server.refused('buffer-full')).toBe(2);
  });

  it('gives up old frames, says so, and uses their room', async () => {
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
});

describe('the fan-out queue', () => {
  it('shows an app a frame once, although its batch ran twice', async () => {
    const server = await testSignalling();
    const [a, b] = [server.app('a'), server.app('b')];
    const [raw] = await server.room('room:r', 'raw');
    for (const app of [a, b]) await app.join('room:r');
    await server.runtime.idle();
    let kills = 1;
    server.runtime.faults.killFunction = (name) => name.includes('Queues') && kills-- > 0;
    for (const payload of [1, 2]) {
      await a.send('chat', 'room:r', payload);
      await server.runtime.idle();
    }
    await expect.poll(raw.payloads).toEqual([1, 1, 2]);
    await expect.poll(b.payloads).toEqual([1, 2]);
  });

  it('dead-letters what is no job', async () => {
    const { sqs, signalling, resolve } = await testSignalling();
    const { queueUrl, deadLetterQueue } = signalling.router.queue('fan-out');
    const message = { MessageBody: 'null', MessageGroupId: 'g', MessageDeduplicationId: 'd' };
    await sqs.send(new SendMessageCommand({ QueueUrl: resolve(queueUrl), ...message }));
    await expect.poll(() => depthOf(sqs, resolve(deadLetterQueue.queue.queueUrl))).toBe(1);
  });
});
