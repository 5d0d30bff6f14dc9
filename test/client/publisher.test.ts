import { setTimeout as sleep } from 'node:timers/promises';
import { Topic } from 'aws-cdk-lib/aws-sns';
import * as v from 'valibot';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { seeded, times } from '../../bench/measure';
import { defineRoutes } from '../../lib';
import { createPublisher } from '../../lib/client';
import { gate } from '../support/queues';
import { testRouter } from '../support/router';

const TABLE = {
  headers: { type: { type: 'string', values: ['placed', 'canceled'] }, amount: 'number', source: 'string' },
  routes: [
    { name: 'large', when: { amount: { gte: 100 } }, to: 'review' },
    { name: 'rest', when: { type: { exists: true } }, to: 'orders' },
  ],
};
const placed = { type: 'placed' };

async function setUp(options = {}, props = {}) {
  const router = await testRouter(TABLE, props, { consumed: [] });
  const sns = options.topicArn ? router.sns : router.producerSns;
  const table = options.headers ? {} : { routes: defineRoutes(TABLE) };
  const publisher = createPublisher({ ...table, topicArn: router.topicArn, sns, ...options });
  const calls = () => router.events('call').filter(({ service }) => service === 'sns').length;
  const bodies = async (name) => (await router.received(name)).map(({ Body }) => Body);
  return { ...router, ...publisher, calls, bodies };
}

describe('what is sent', () => {
  it('has its headers, its undeclared attributes, a JSON body and an id', async () => {
    const { publish, received } = await setUp();
    const attributes = { tags: ['a', 1], blob: Uint8Array.of(0, 255), absent: undefined };
    const headers = { ...placed, amount: 250.5, traceId: 'abc' };
    const { id, messageId } = await publish({ headers, attributes, body: { note: '😀\uffff\u0000' } });
    const [message] = await received('review');
    expect(JSON.parse(message.Body)).toEqual({ note: '😀\uffff\u0000' });
    expect(message.MessageAttributes).toMatchObject({
      type: { DataType: 'String', StringValue: 'placed' },
      amount: { DataType: 'Number', StringValue: '250.5' },
      traceId: { StringValue: 'abc' },
      tags: { DataType: 'String.Array', StringValue: '["a",1]' },
      blob: { BinaryValue: Uint8Array.of(0, 255) },
      'sns-router.id': { StringValue: id },
    });
    expect(Object.keys(message.MessageAttributes)).toHaveLength(6);
    expect(messageId).not.toBe(id);
    expect((await publish({ headers: placed, body: 'x' })).id).not.toBe(id);
    expect((await publish({ headers: placed, body: 'x', id: 'mine' })).id).toBe('mine');
  });

  it('needs only the headers of the table, and lifts them from the body', async () => {
    const headersOf = (order) => ({ type: order.kind, amount: order.total });
    const { publish, bodies } = await setUp({ headers: TABLE.headers, headersOf });
    await publish({ body: { kind: 'placed', total: 500 } });
    await publish({ body: { kind: 'placed', total: 501 }, headers: { amount: 1, type: undefined } });
    expect(await bodies('review')).toEqual(['{"kind":"placed","total":500}']);
    expect(await bodies('orders')).toEqual(['{"kind":"placed","total":501}']);
    await expect(publish({ body: { kind: 'plaecd' } })).rejects.toThrow('Did you mean "placed"?');
    await expect(publish({ body: null })).rejects.toThrow('headersOf threw');
  });

  it('can be a CloudEvent, whose source and id together are its id', async () => {
    const { publishEvent, publish, received } = await setUp({ headersOf: (data) => ({ amount: data.total }) });
    const event = { specversion: '1.0', id: '"7"', source: '/shop#a', type: 'placed', other: 1, data: { total: 500 } };
    const { id } = await publishEvent(event);
    const [{ Body, MessageAttributes }] = await received('review');
    expect(JSON.parse(Body)).toEqual(event);
    expect(Object.keys(MessageAttributes).sort()).toEqual(['amount', 'sns-router.id', 'source', 'type']);
    expect(id).toBe('/shop#a#%227%22');
    expect((await publishEvent({ ...event, source: '/shop', id: 'a#"7"' })).id).not.toBe(id);
    await expect(publishEvent({ ...event, source: '' })).rejects.toThrow("The event's source");
    await expect(publishEvent({ ...event, specversion: '0.3' })).rejects.toThrow('specversion');
    await expect(publish(event)).rejects.toThrow('Give it to publishEvent');
  });
});

it('refuses each mistake with its reason, before anything is sent', async () => {
  const schemas = { placed: z.object({ total: z.number() }), canceled: v.object({ why: v.string() }) };
  const { publish, calls } = await setUp({ schemas });
  const circular = {};
  circular.self = circular;
  const mistakes = [
    [{ headers: { tpye: 'placed' } }, 'Unknown header "tpye". Did you mean "type"?'],
    [{ headers: { type: 'shipped' } }, '"shipped" is not a known value of header "type"'],
    [{ headers: { amount: '5' } }, 'declared "number", but is "5"'],
    [{ attributes: { amount: '5' } }, 'declared "number", but is "5"'],
    [{ headers: { amount: Number.NaN } }, 'SNS has no number NaN'],
    [{ headers: { amount: 1e200 } }, 'SNS has no number'],
    [{ headers: { source: '' } }, 'not empty'],
    ...['a"b', 'a\\b', 'a\nb', ['a"b']].map((note) => [{ attributes: { note } }, 'hides a message from all filters']),
    [{ attributes: { note: '😀' } }, 'refuses emoji'],
    [{ attributes: { note: true } }, 'cannot carry true'],
    [{ attributes: { 'AWS.x': 'a' } }, 'reserved'],
    [{ attributes: { 'sns-router.id': 'a' } }, 'Give it as id'],
    [{ attributes: Object.fromEntries(times(10, (at) => [`a${at}`, at])) }, '11 attributes with its id'],
    [{ id: 'a"b' }, 'The id cannot be sent'],
    [{ id: 7 }, 'The id is 7'],
    [{ groupId: 'a b' }, 'groupId is "a b"'],
    [{ body: 'x'.repeat(262_144) }, 'the topic takes 262144'],
    [{ body: '' }, 'empty or missing'],
    [{ body: undefined }, 'empty or missing'],
    [{ body: 'a\u0000' }, 'SQS forbids'],
    [{ body: circular }, 'cannot be written as JSON'],
    [{ headers: placed, body: { total: '1' } }, 'schema of "placed". body.total:'],
    [{ headers: { type: 'canceled' }, body: {} }, 'schema of "canceled". body.why:'],
  ];
  for (const [message, reason] of mistakes) {
    const error = await publish({ body: 'x', ...message }).catch((error) => error);
    expect(error).toMatchObject({ name: 'PublishError', code: 'invalid', message: expect.stringContaining(reason) });
  }
  expect(calls()).toBe(0);
  await publish({ headers: placed, body: { total: 1 } });
  expect(calls()).toBe(1);
});

it('refuses a set-up that could not work', () => {
  const good = { headers: TABLE.headers, topicArn: 'arn:aws:sns:us-east-1:000000000000:t' };
  expect(() => createPublisher({ ...good, topicArn: undefined })).toThrow('topicArn is undefined');
  expect(() => createPublisher({ ...good, headers: { type: 'text' } })).toThrow('not a header type');
  expect(() => createPublisher({ ...good, schemas: { plcaed: z.any() } })).toThrow('Did you mean "placed"?');
  expect(() => createPublisher({ ...good, maxAttempts: 0 })).toThrow('from 1 to 100');
});

describe('batches', () => {
  it('are shared by concurrent calls, and split by count and by bytes', async () => {
    const { publish, calls, bodies } = await setUp();
    await Promise.all(times(200, (at) => publish({ headers: placed, body: at })));
    expect(calls()).toBe(20);
    await Promise.all(times(6, () => publish({ headers: placed, body: 'x'.repeat(100_000) })));
    expect(calls()).toBe(23);
    expect(await bodies('orders')).toHaveLength(206);
  });

  it('retry what failed or was throttled, and send the rest once', async () => {
    const { publish, flush, runtime, bodies } = await setUp({ maxAttempts: 20 });
    const random = seeded(1);
    runtime.faults.failEntry = ({ service }) => service === 'sns' && random(4) === 0;
    runtime.faults.call = ({ service }) => (service === 'sns' && random(6) === 0 ? 'throttle' : undefined);
    for (let at = 0; at < 100; at++) void publish({ headers: placed, body: at });
    await flush();
    expect((await bodies('orders')).map(Number).sort((a, b) => a - b)).toEqual(times(100, (at) => at));
  });

  it('tell each caller the fate of its own message', async () => {
    const { publish, runtime, bodies } = await setUp({ maxAttempts: 1, maxMessageBytes: 500_000 });
    runtime.faults.failEntry = ({ service }, { Id }) => service === 'sns' && Id === '1';
    const fates = (...some) =>
      Promise.all(
        some.map((body) =>
          publish({ headers: placed, body }).then(
            () => 'sent',
            ({ code }) => code,
          ),
        ),
      );
    expect(await fates('a', 'b', 'c')).toEqual(['sent', 'unconfirmed', 'sent']);
    // The topic takes less than the publisher was told, and refuses the whole call.
    expect(await fates('d', 'x'.repeat(300_000), 'e')).toEqual(['sent', 'refused', 'sent']);
    expect((await bodies('orders')).sort()).toEqual(['a', 'c', 'd', 'e']);
  });

  it('are not retried on a topic that does not exist', async () => {
    const { publish, calls } = await setUp({ topicArn: 'arn:aws:sns:us-east-1:000000000000:gone' });
    await expect(publish({ body: 'x', id: 'a' })).rejects.toMatchObject({ code: 'refused', id: 'a' });
    expect(calls()).toBe(1);
  });

  it('hold no more than their limit', async () => {
    const { publish } = await setUp({ maxPendingBytes: 50_000 });
    const send = () => publish({ headers: placed, body: 'x'.repeat(20_000) });
    const results = await Promise.allSettled([send(), send(), send()]);
    expect(results.map(({ reason }) => reason?.code)).toEqual([undefined, undefined, 'overloaded']);
    await send();
  });
});

describe('on a FIFO topic', () => {
  it('a group keeps its order through failures, lost replies and a slow schema, with no duplicate', async () => {
    const random = seeded(2);
    const schemas = { placed: z.any().refine(() => sleep(random(20), true)) };
    const { publish, runtime, received, calls } = await setUp({ schemas, maxAttempts: 20 }, { fifo: true });
    runtime.faults.failEntry = ({ service }) => service === 'sns' && random(8) === 0;
    runtime.faults.call = ({ service }) => (service === 'sns' && random(10) === 0 ? 'lose-reply' : undefined);
    await Promise.all(times(200, (at) => publish({ headers: placed, body: at, groupId: `g${at % 20}` })));
    const messages = await received('orders');
    for (let group = 0; group < 20; group++) {
      const own = messages.filter(({ Attributes }) => Attributes.MessageGroupId === `g${group}`);
      expect(own.map(({ Body }) => Number(Body))).toEqual(times(10, (at) => at * 20 + group));
    }
    expect(calls()).toBeLessThan(200);
  });

  it('the id deduplicates, and the body does not', async () => {
    const { publish, bodies } = await setUp({}, { fifo: true });
    await expect(publish({ headers: placed, body: 'x' })).rejects.toThrow('Give a groupId');
    for (const id of ['a', 'é b', 'a', 'é b']) await publish({ headers: placed, body: 'x', groupId: 'g', id });
    expect(await bodies('orders')).toEqual(['x', 'x']);
  });

  it.each([
    ['a wrong header', { headers: { type: 'plaecd' } }, 'invalid'],
    ['a wrong slip', { slip: [] }, 'invalid'],
    ['a body that does not fit its schema', { body: 7 }, 'invalid'],
    ['too much that waits', { body: 'x'.repeat(10_000) }, 'overloaded'],
  ])('nothing overtakes a message that is refused for %s, until its caller knows', async (_, mistake, code) => {
    const { publish, bodies } = await setUp({ schemas: { placed: z.string() }, maxPendingBytes: 9000 }, { fifo: true });
    const send = (body, more) => publish({ headers: placed, groupId: 'g', body, ...more });
    const results = await Promise.allSettled([send('1'), send('2', mistake), send('3'), send('o', { groupId: 'o' })]);
    expect(results.map(({ reason }) => reason?.code)).toEqual([undefined, code, 'group-failed', undefined]);
    await send('2', { id: 7 }).catch(() => send('2'));
    await send('3');
    expect((await bodies('orders')).filter((body) => body !== 'o')).toEqual(['1', '2', '3']);
  });

  it('nothing overtakes a message that failed for good', async () => {
    const { publish, runtime, bodies } = await setUp({ maxAttempts: 1 }, { fifo: true });
    let failures = 1;
    runtime.faults.failEntry = () => failures-- > 0;
    const results = await Promise.allSettled(
      ['a', 'a', 'b'].map((groupId, at) => publish({ headers: placed, body: at, groupId })),
    );
    expect(results.map(({ reason }) => reason?.code)).toEqual(['unconfirmed', 'group-failed', undefined]);
    expect(await bodies('orders')).toEqual(['2']);
  });
});

it('fails a message whose group failed while its schema was still at work', async () => {
  const validated = gate();
  const schemas = { canceled: z.string().refine(() => validated) };
  const { publish, runtime, bodies } = await setUp({ schemas, maxAttempts: 1 }, { fifo: true });
  runtime.faults.call = ({ service }) => (service === 'sns' ? 'throttle' : undefined);
  const [first, second] = ['placed', 'canceled'].map((type) =>
    publish({ headers: { type }, groupId: 'g', body: type }).catch(({ code }) => code),
  );
  expect(await first).toBe('unconfirmed');
  delete runtime.faults.call;
  validated.open(true);
  expect([await second, await bodies('orders')]).toEqual(['group-failed', []]);
});

it('does not call a message refused if an earlier attempt may have arrived', async () => {
  const { publish, runtime, producerSns, bodies } = await setUp();
  runtime.faults.call = ({ action }) => {
    if (action !== 'PublishBatch') return;
    const expired = Object.assign(new Error('expired'), { name: 'CredentialsProviderError' });
    producerSns.middlewareStack.add(() => () => Promise.reject(expired));
    return 'lose-reply';
  };
  await expect(publish({ headers: placed, body: 'x' })).rejects.toMatchObject({
    code: 'unconfirmed',
    message: expect.stringContaining('publish it again with the same id'),
  });
  expect(await bodies('orders')).toEqual(['x']);
});

it('refuses a message whose envelope SQS could not hold, and the largest that it sends is delivered and parked', async () => {
  const table = {
    headers: { type: 'string' },
    routes: [{ name: 'docs', when: { type: { regex: '^(ab)+$' } }, to: 'docs' }],
  };
  const router = await testRouter(table, (stack) => {
    const topic = new Topic(stack, 'Large');
    topic.node.defaultChild.maximumMessageSize = 2 ** 20;
    return { topic, destinations: { docs: { rawMessageDelivery: false } } };
  });
  const { topicArn, sns, received } = router;
  const { publish } = createPublisher({ headers: table.headers, topicArn, sns, maxMessageBytes: 2 ** 20 });
  const send = (type, quotes) => publish({ headers: { type }, body: '"'.repeat(quotes) });
  const { code, message } = await send('ab', 600_000).catch((error) => error);
  expect([code, message]).toEqual(['invalid', expect.stringMatching(/envelope.*offload/)]);

  const largest = 600_000 - Math.ceil((Number(/(\d+) bytes/.exec(message)[1]) - 2 ** 20) / 2);
  await expect(send('ab', largest + 1)).rejects.toThrow('envelope');
  await Promise.all([send('ab', largest), send('no', largest)]);
  expect([(await received('docs')).length, (await received('unmatched')).length]).toEqual([1, 1]);
  expect(router.events('delivery-failed')).toEqual([]);
});
