import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { describe, expect, it } from 'vitest';
import { depthOf } from '../support/queues';
import { sharedSignalling, testSignalling, upTo } from '../support/signalling';

const sharedServer = sharedSignalling();

describe('deduplication', () => {
  it('frees the id of a frame that could not be forwarded', async () => {
    const server = await sharedServer();
    const [a, b] = await server.room('room:r', 'a', 'b');
    server.runtime.faults.call = ({ service }) => (service === 'sns' ? 'throttle' : undefined);
    const frame = { id: 'x', to: 'room:r', payload: 1 };
    expect(await a.ask(frame)).toMatchObject({ code: 'try-again', retryAfterMs: 1000 });
    delete server.runtime.faults.call;
    expect(await a.ask(frame)).toMatchObject({ type: 'ack' });
    await expect.poll(b.payloads).toEqual([1]);
    // The stack is shared, and an alarm outlasts its test, so this one comes first.
    expect(server.runtime.alarms().filter(({ state }) => state === 'ALARM')).toMatchObject([
      { description: expect.stringContaining('#signalling-errors') },
    ]);
  });
});

describe('the buffer', () => {
  it('replays what went to a half-open socket, in order, from the position acknowledged', async () => {
    const server = await sharedServer();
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
});

describe('the fan-out queue', () => {
  it('shows an app a frame once, although its batch ran twice', async () => {
    const server = await sharedServer();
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
    const { sqs, signalling, resolve } = await sharedServer();
    const { queueUrl, deadLetterQueue } = signalling.router.queue('fan-out');
    const message = { MessageBody: 'null', MessageGroupId: 'g', MessageDeduplicationId: 'd' };
    await sqs.send(new SendMessageCommand({ QueueUrl: resolve(queueUrl), ...message }));
    await expect.poll(() => depthOf(sqs, resolve(deadLetterQueue.queue.queueUrl))).toBe(1);
  });
});
