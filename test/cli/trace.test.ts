import { PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { Duration } from 'aws-cdk-lib';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { createPublisher, sqsHandler } from '../../lib/client';
import { hopId } from '../../lib/formats/hop-id';
import { familyOf } from '../../lib/operations/trace/family';
import { archivedLine, archiveObject } from '../support/archive';
import { withId } from '../support/consumer';
import { attributesOf, envelopeOf } from '../support/messages';
import { sendAll } from '../support/queues';
import { operatedRouter, REFUNDS, tableWith } from '../support/stack-command';

const ARCHIVE = { archive: { retention: Duration.days(30) } };
const DAY = 86_400_000;
const story = ({ steps }) =>
  steps.map(({ id, state, destination }) => [id.replace(/~\w+/g, '~'), state, destination].join(' ').trim());
const codes = ({ gaps }) => gaps.map(({ code }) => code);

async function tracedRouter(...args) {
  const router = await operatedRouter(...args);
  const queueAt = (url) => [...router.runtime.queues.values()].find(({ name }) => url.endsWith(`/${name}`));
  return {
    ...router,
    trace: async (...words) => {
      await router.runtime.idle();
      return router.json('trace', ...words);
    },
    handle: (name, handler) => router.runtime.attach(queueAt(router.url(name)), sqsHandler({ handler, onError() {} })),
    put: (url, ...ids) =>
      sendAll(
        router.sqs,
        url,
        ids.map((id) => withId(id)),
      ),
    receives: () => router.events('call').filter(({ action }) => action === 'ReceiveMessage').length,
  };
}

it('tells the same story of nested parts from any id in it, and leaves out ids that only look like parts', async () => {
  const table = {
    headers: { type: 'string' },
    routes: [
      { name: 'boxes', when: { type: 'order' }, split: 'body.boxes', set: { type: 'box' } },
      { name: 'lines', when: { type: 'box' }, split: 'body.lines', set: { type: 'line' } },
      { name: 'pick', when: { type: 'line' }, to: 'picking' },
    ],
  };
  const router = await tracedRouter(table, ARCHIVE);
  router.handle('picking', ({ body }) => (body === '2' ? Promise.reject(new Error('no \u001b[31mstock')) : undefined));
  const body = JSON.stringify({ boxes: [{ lines: [1, 2] }, { lines: [] }] });
  const { MessageId } = await router.publish({ type: 'order', 'sns-router.id': 'o-1' }, body);
  for (const id of ['o-1#7', 'o-10']) await router.publish({ type: 'odd', 'sns-router.id': id });

  const result = await router.trace('o-1');
  expect(result).toMatchObject({ status: 0, id: 'o-1', stderr: '' });
  expect(story(result).sort()).toEqual([
    'o-1 split',
    'o-1#0 split',
    'o-1#0#0 routed picking',
    'o-1#0#1 dead-lettered picking',
    'o-1#0#1 routed picking',
    'o-1#1 parked',
  ]);
  const times = result.steps.map(({ at }) => at);
  expect(times).toEqual(times.toSorted());
  expect(result.steps[0]).toMatchObject({ id: 'o-1', routes: ['boxes'], messageId: MessageId });
  expect(result.steps.filter(({ queue }) => queue).sort((a, b) => a.id.localeCompare(b.id))).toMatchObject([
    { error: 'no \u001b[31mstock', queue: { kind: 'dlq', url: router.deadLettersOf('picking') } },
    { reason: expect.stringMatching(/^cannot-split/), queue: { kind: 'unmatched' } },
  ]);
  const partId = result.steps.find(({ id }) => id === 'o-1#0#0').messageId;
  for (const id of [MessageId, 'o-1#0#1', partId]) expect((await router.trace(id)).steps).toEqual(result.steps);
  expect(story(await router.trace('o-1#7'))).toEqual(['o-1#7 parked']);

  const { stdout } = await router.run('trace', 'o-1');
  expect(stdout).toContain('error: no \\u001b[31mstock (handler)');
  expect(stdout).toContain('Now: o-1#0#1 in the DLQ of picking.');
  expect(await router.depth(router.url('unmatched'))).toEqual([3, 0]);
  expect(await router.depth(router.deadLettersOf('picking'))).toEqual([1, 0]);
});

it.each([true, false])('follows a slip to the stop that failed (archive: %s)', async (hasArchive) => {
  const table = { headers: { type: 'string' }, routes: [{ name: 'steps', slip: ['price', 'pay', 'ship'] }] };
  const router = await tracedRouter(table, hasArchive ? ARCHIVE : {});
  const { publish, forward } = createPublisher({
    routes: defineRoutes(table),
    topicArn: router.topicArn,
    sns: router.sns,
  });
  for (const stop of ['price', 'pay']) router.handle(stop, (message) => forward(message));
  router.handle('ship', () => Promise.reject(new Error('no address')));
  for (const id of ['r-1', 'r-2']) await publish({ id, body: 'x', slip: ['price', 'pay', 'ship'] });

  const result = await router.trace('r-1');
  const routed = hasArchive ? ['r-1 routed price', 'r-1~ routed pay', 'r-1~ routed ship'] : [];
  expect(story(result)).toEqual([...routed, 'r-1~ dead-lettered ship']);
  expect(result.steps.at(-1).error).toBe('no address');
  expect(result.steps.some(({ doubt }) => doubt)).toBe(false);
  expect(codes(result)).toEqual(hasArchive ? ['range', 'held', 'consumers'] : ['no-archive', 'consumers']);
  expect((await router.trace(hopId('r-1', ['pay', 'ship']))).steps).toEqual(result.steps);
});

describe('where two long ids give their hops the same start', () => {
  const [a, b] = ['a', 'b'].map((end) => 'x'.repeat(100) + end);
  const sighting = (id, next) => ({ id, envelope: envelopeOf(attributesOf({ 'sns-router.next': next })) });
  const [hopA, hopB] = [a, b].map((id) => sighting(hopId(id, ['pay']), 'pay'));

  it('tells them apart by the messages before them', () => {
    const first = sighting(a, 'price');
    expect([...familyOf(a, [first, sighting(b, 'price'), hopA, hopB])]).toEqual([
      [first, true],
      [hopA, true],
    ]);
  });

  it('doubts a hop that has none', () => expect([...familyOf(a, [hopB])]).toEqual([[hopB, false]]));
});

it("finds a message in the fallback's, a subscription's and retired dead-letter queues, and receives from no other", async () => {
  const router = await tracedRouter(tableWith(REFUNDS));
  const [refunds, { manifest }] = [router.directory.get('refunds'), router];
  await router.runtime.runChecks();
  await router.redeploy(tableWith());
  await router.runtime.idle();
  const envelope = JSON.stringify(envelopeOf(attributesOf({ 'sns-router.id': 'o-1' })));
  await sendAll(router.sqs, manifest.fallbackDlq, [{ MessageBody: envelope }]);
  const MessageAttributes = attributesOf({ 'sns-router.id': 'o-1', ErrorCode: 'Denied', ErrorMessage: 'Not allowed' });
  await sendAll(router.sqs, router.directory.get('orders').subscriptionDlq, [{ MessageBody: 'x', MessageAttributes }]);
  for (const url of [refunds.dlq, refunds.url, router.url('orders')]) await router.put(url, 'o-1');
  const received = new Set();
  router.runtime.faults.call = ({ action }, input) =>
    void (action === 'ReceiveMessage' && received.add(input.QueueUrl));

  const result = await router.trace('o-1');
  expect(story(result)).toEqual(['o-1 dead-lettered (fallback)', 'o-1 dead-lettered orders', 'o-1 retired refunds']);
  expect(result.steps[1]).toMatchObject({ error: 'Not allowed', errorCode: 'Denied' });
  expect(result.gaps[0]).toMatchObject({
    code: 'unsafe',
    queueUrl: refunds.url,
    detail: expect.stringContaining('holds 1'),
  });
  expect(received).toEqual(new Set(result.steps.map(({ queue }) => queue.url)));
});

it('gives a shared DLQ its messages by the queue that each came from', async () => {
  const props = (stack) => {
    const queueProps = { deadLetterQueue: { queue: new Queue(stack, 'Dead'), maxReceiveCount: 1 } };
    return { destinations: { orders: { queueProps }, refunds: { queueProps } } };
  };
  const router = await tracedRouter(tableWith(REFUNDS), props);
  router.handle('refunds', () => Promise.reject(new Error('late')));
  await router.publish({ type: 'refunded', 'sns-router.id': 'o-1' });
  expect((await router.trace('o-1')).steps).toMatchObject([{ destination: 'refunds', error: 'late' }]);
});

it('keeps the errors of a destination that is renamed', async () => {
  const router = await tracedRouter(tableWith(REFUNDS));
  router.handle('refunds', () => Promise.reject(new Error('late')));
  await router.publish({ type: 'refunded', 'sns-router.id': 'o-1' });
  await router.runtime.idle();
  await router.redeploy(tableWith({ ...REFUNDS, to: 'returns' }), {
    destinations: { returns: { renamedFrom: 'refunds' } },
  });
  expect((await router.trace('o-1')).steps).toMatchObject([{ destination: 'returns', error: 'late' }]);
});

it("finds a raw dead letter that has lost SNS's id by its content, and says that it is not certain", async () => {
  const router = await tracedRouter(tableWith(), ARCHIVE);
  router.handle('orders', () => Promise.reject(new Error('no')));
  const { MessageId } = await router.publish({ type: 'placed' }, 'one');
  await router.publish({ type: 'placed' }, 'two');
  expect((await router.trace(MessageId)).steps).toMatchObject([
    { id: MessageId, state: 'routed' },
    { id: MessageId, state: 'dead-lettered', error: 'no', doubt: expect.stringContaining('same body') },
  ]);
});

it('shows what it can read when a source is denied, and exits 2', async () => {
  const router = await tracedRouter(tableWith(), ARCHIVE);
  await router.publish({ type: 'odd', 'sns-router.id': 'o-1' });
  await router.put(router.deadLettersOf('orders'), 'o-1');
  await router.runtime.idle();
  const both = ['o-1 dead-lettered orders', 'o-1 parked'];
  for (const [denies, left] of [
    [({ service }) => service === 's3' || service === 'dynamodb', both],
    [({ service }) => service === 'ssm', ['o-1 parked']],
    [({ action }, { QueueUrl }) => action === 'ReceiveMessage' && QueueUrl === router.manifest.unmatched, both],
  ]) {
    router.runtime.faults.call = (call, input) => (!call.functionName && denies(call, input) ? 'deny' : undefined);
    const result = await router.trace('o-1');
    expect([result.status, story(result).sort()]).toEqual([2, left]);
    expect(result.gaps[0]).toMatchObject({ code: 'failed', detail: expect.stringContaining('was denied') });
  }
});

it('says that a message was parked once it has left the unmatched queue', async () => {
  const router = await tracedRouter(tableWith(), ARCHIVE);
  await router.publish({ type: 'odd', 'sns-router.id': 'o-1' });
  await router.received('unmatched');
  expect(story(await router.trace('o-1'))).toEqual(['o-1 was-parked']);
});

it('says what a FIFO queue hides, and what there is, when it finds nothing', async () => {
  const router = await tracedRouter(tableWith(), { fifo: true });
  const entries = Array.from({ length: 15 }, (_, at) => ({
    ...withId(`order-${at}`),
    MessageGroupId: 'g',
    MessageDeduplicationId: `${at}`,
  }));
  await sendAll(router.sqs, router.deadLettersOf('orders'), entries);
  const result = await router.trace('Order-3');
  expect(result).toMatchObject({ status: 1, steps: [], looked: { queues: { count: 5, messages: 10 } } });
  expect(result.gaps[0].detail).toMatch(/DLQ of orders has about 5 more.*FIFO/);
  expect(result.stderr).toMatch(/"Order-3" was not found. It read 10 messages.*ids are "order-3"/);
});

it('reads a day of the archive, then two weeks, or the range that it is given', async () => {
  const router = await tracedRouter(tableWith(), ARCHIVE);
  const s3 = new S3Client({ ...router.runtime.clientConfig, forcePathStyle: true });
  for (const days of [0.5, 5, 20]) {
    const lines = [archivedLine(`d${days}`, Date.now() - days * DAY)];
    await s3.send(new PutObjectCommand(archiveObject(router.manifest.archive, lines)));
  }
  const outcome = async (...words) => {
    const { steps, looked } = await router.trace(...words);
    return [steps.length, looked.archive.messages];
  };
  expect(await outcome('d0.5')).toEqual([1, 1]);
  expect(await outcome('d5')).toEqual([1, 2]);
  expect(await outcome('d20')).toEqual([0, 2]);
  expect(await outcome('d20', '--since', '30d')).toEqual([1, 3]);
  expect(await outcome('d20', '--until', '10d')).toEqual([1, 1]);
  expect(router.receives()).toBe(0);
});
