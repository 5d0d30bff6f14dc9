import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { seeded, times } from '../../bench/measure';
import { consume, createPublisher, memoryStore } from '../../lib/client';
import { setUp, start, withId } from '../support/consumer';
import { depthOf, gate, sendAll } from '../support/queues';
import { testRouter } from '../support/router';
import { receiveAll } from '../support/runtime';

describe('the message', () => {
  it('is the same from raw and enveloped delivery, by SNS and by the function', async () => {
    const headers = { type: 'string', amount: 'number' };
    const routes = [
      { name: 'native', when: {}, to: ['raw', 'wrapped'], continue: true },
      { name: 'coded', when: { type: { regex: 'a+' } }, to: ['raw2', 'wrapped2'] },
    ];
    const enveloped = { rawMessageDelivery: false };
    const destinations = { wrapped: enveloped, wrapped2: enveloped };
    const consumed = ['raw', 'wrapped', 'raw2', 'wrapped2'];
    const {
      producerSns: sns,
      consumerSqs: sqs,
      topicArn,
      url,
    } = await testRouter({ headers, routes }, { destinations }, { consumed });
    const seen = [];
    for (const name of consumed) {
      start({ sqs, queueUrl: url(name), handler: (message) => seen.push(message) });
    }
    // A body that is itself an envelope stays a body.
    const body = JSON.stringify({ Type: 'Notification', MessageId: 'm', TopicArn: 't', Timestamp: '', Message: '😀' });
    const sent = { type: 'aa', amount: 1.5, tags: ['x', 2], blob: Buffer.from([0, 255]) };
    const { id } = await createPublisher({ headers, topicArn, sns }).publish({ headers: sent, body });
    await expect.poll(() => seen).toEqual(times(4, () => ({ id, headers: sent, body })));
  });

  it('can come from any producer, and is parsed only on request', async () => {
    const { send, start, emptied, sqs, dlq } = await setUp();
    const big = { DataType: 'Number', StringValue: '9007199254740993' };
    await send({ MessageBody: '{"a":1}', MessageAttributes: { big } }, 'not json');
    const seen = [];
    const { errors } = start({ parse: JSON.parse, retrySeconds: () => 0, handler: (message) => seen.push(message) });
    await emptied();
    expect(seen).toEqual([{ id: expect.any(String), headers: { big: big.StringValue }, body: { a: 1 } }]);
    expect(errors.map(({ code }) => code)).toEqual(['handler', 'handler', 'handler']);
    expect(await receiveAll(sqs, dlq)).toMatchObject([{ Body: 'not json' }]);
  });
});

describe('slots', () => {
  it('are refilled around a message that hangs, and deletes are batched', async () => {
    const { send, start, calls, emptied } = await setUp();
    await send(...times(500, (at) => at));
    const slow = gate();
    let [done, running, peak] = [0, 0, 0];
    start({
      concurrency: 4,
      async handler({ body }) {
        peak = Math.max(peak, ++running);
        await (body === '0' ? slow : sleep(0));
        [running, done] = [running - 1, done + 1];
      },
    });
    await expect.poll(() => done).toBe(499);
    slow.open();
    await emptied();
    expect(peak).toBe(4);
    expect(calls(/^(Receive|Delete|Change)/)).toBeLessThanOrEqual(0.3 * 500);
  });

  it.each([0, 10])('hold at most a prefetch of %i, which stop() releases as it drains', async (prefetch) => {
    const { send, start, sqs, queueUrl } = await setUp();
    await send(...times(30, (at) => at));
    const finish = gate();
    const started = [];
    const { stop } = start({ concurrency: 2, prefetch, handler: ({ body }) => started.push(body) && finish });
    await expect.poll(() => started).toHaveLength(2);
    await sleep(100);
    const left = (await receiveAll(sqs, queueUrl)).length;
    expect(left).toBe(prefetch ? 20 : 28);

    let stopped = false;
    const stopping = stop().then(() => {
      stopped = true;
    });
    await sleep(400);
    expect(stopped).toBe(false);
    finish.open();
    await stopping;
    expect(started).toHaveLength(2);
    expect(await receiveAll(sqs, queueUrl)).toHaveLength(28 - left);
    expect(await depthOf(sqs, queueUrl)).toBe(0);
  });
});

describe('leases', () => {
  it('abort the handler when they run out', async () => {
    const { send, start, runtime, emptied } = await setUp();
    runtime.faults.call = ({ action }) => (action.startsWith('Change') ? 'throttle' : undefined);
    await send('a');
    const { errors } = start({
      leaseSeconds: 2,
      handler: (_, { signal, receiveCount }) => receiveCount === 1 && sleep(30_000, 0, { signal }),
    });
    await emptied();
    await expect.poll(() => errors.map(({ code }) => code)).toEqual(expect.arrayContaining(['sqs', 'lease-lost']));
  });
});

describe('failures', () => {
  it('back off by the receive count, name the queue and the message, and end in the DLQ', async () => {
    const { send, start, emptied, sqs, dlq } = await setUp();
    await send(withId('order-1'));
    const [asked, at] = [[], []];
    const { errors } = start({
      retrySeconds: (count) => asked.push(count) && 1,
      handler() {
        at.push(Date.now());
        throw new Error('no stock');
      },
    });
    await emptied();
    expect(asked).toEqual([1, 2, 3]);
    expect(at[2] - at[0]).toBeGreaterThanOrEqual(2000);
    expect(errors[0].message).toBe('Queue 000000000000/work, message "order-1": The handler failed: no stock');
    expect(await receiveAll(sqs, dlq)).toHaveLength(1);
  });

  it('of SQS are reported, and polling goes on even if the listener throws', async () => {
    const { send, start, runtime, emptied } = await setUp();
    await send('a');
    const left = { ReceiveMessage: 3, DeleteMessageBatch: 2 };
    runtime.faults.call = ({ action }) => (left[action]-- > 0 ? 'throttle' : undefined);
    const [seen, codes] = [[], []];
    const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
    onTestFinished(() => logged.mockRestore());
    const onError = ({ code }) => {
      if (codes.push(code) === 1) throw new Error('a broken listener');
    };
    start({ onError, handler: ({ body }) => seen.push(body) });
    await emptied();
    expect({ seen, codes }).toEqual({ seen: ['a'], codes: ['sqs', 'sqs', 'sqs'] });
    expect(logged).toHaveBeenCalledOnce();
  });

  it('in the options are refused at once', () => {
    const good = { queueUrl: 'http://127.0.0.1:0/000000000000/q', handler() {} };
    expect(() => consume({ ...good, queueUrl: 'orders' })).toThrow('queueUrl is "orders"');
    expect(() => consume({ ...good, handler: undefined })).toThrow('Give a function');
    expect(() => consume({ ...good, concurrency: 0 })).toThrow('concurrency is 0');
  });
});

it('runs each FIFO group in order, through failures and across consumers', async () => {
  const { send, start, emptied } = await setUp({ fifo: true });
  await send(...times(120, (at) => ({ MessageBody: String(at), MessageGroupId: `g${at % 4}` })));
  const random = seeded(3);
  const done = { g0: [], g1: [], g2: [], g3: [] };
  const handler = async ({ body }, { groupId }) => {
    await sleep(random(4));
    if (random(8) === 0) throw new Error('flaky');
    done[groupId].push(Number(body));
  };
  for (const _ of [1, 2]) start({ handler, retrySeconds: () => 0 });
  await emptied();
  expect(Object.values(done)).toEqual(times(4, (group) => times(30, (at) => at * 4 + group)));
});

describe('with idempotency', () => {
  it('idOf gives other producers an id, and a message with none fails loudly', async () => {
    const { send, start, emptied, sqs, dlq } = await setUp();
    await send('{"order":"1"}', '{"order":"1"}', '{}', '{"order":2}', withId('own', '{}'));
    const seen = [];
    const options = { idempotency: memoryStore(), parse: JSON.parse, retrySeconds: () => 0 };
    const { errors } = start({ ...options, idOf: ({ body }) => body.order, handler: ({ id }) => seen.push(id) });
    await emptied();
    expect(seen.sort()).toEqual(['1', 'own']);
    expect(errors.map(({ code }) => code)).toEqual(times(6, () => 'no-id'));
    expect(await depthOf(sqs, dlq)).toBe(2);
  });

  it('waits out a store that fails, and takes no more meanwhile', async () => {
    const { send, start, emptied, sqs, dlq } = await setUp();
    await send(...times(30, (at) => withId(`m${at}`)));
    const [store, seen] = [memoryStore(), []];
    let down = true;
    const idempotency = {
      ...store,
      claim: (...claim) => (down ? Promise.reject(new Error('down')) : store.claim(...claim)),
    };
    const { errors } = start({
      idempotency,
      concurrency: 2,
      prefetch: 0,
      retrySeconds: () => 0,
      handler: ({ id }) => seen.push(id),
    });
    await expect.poll(() => errors.length).toBeGreaterThan(8);
    expect(new Set(errors.map(({ code, id }) => `${code} ${id}`))).toEqual(new Set(['store m0', 'store m1']));
    down = false;
    await emptied();
    expect([seen.length, await depthOf(sqs, dlq)]).toEqual([30, 0]);
  });

  it('consumers of different queues do not share keys', async () => {
    const { send, start, sqs, url } = await setUp();
    const other = url('other');
    await send(withId('a'));
    await sendAll(sqs, other, [withId('a')]);
    const [idempotency, seen] = [memoryStore(), []];
    start({ idempotency, handler: () => seen.push('one') });
    start({ idempotency, queueUrl: other, handler: () => seen.push('other') });
    await expect.poll(() => seen.sort()).toEqual(['one', 'other']);
  });
});
