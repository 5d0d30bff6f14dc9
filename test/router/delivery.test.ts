// The synthesized template and the bundled function, on the local runtime, through the real SDK.

import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { loadRoutes } from '../../lib/routes/routes-file';
import { TABLE } from '../support/delivery-table';
import { attributesOf } from '../support/messages';
import { testRouter } from '../support/router';

const text = (StringValue, DataType = 'String') => ({ DataType, StringValue });
const filler = (count) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`a${at}`, text('x')]));
const bodies = (messages) => messages.map(({ Body }) => Body);
const noteOf = (message) => JSON.parse(message.MessageAttributes['sns-router.unmatched'].StringValue);

describe('a well-formed message', () => {
  it.each([true, false])('takes one path, and is parked or counted if it has none (net: %s)', async (safetyNet) => {
    const router = await testRouter(TABLE, { safetyNet });
    for (const type of ['native', 'coded', 'ping', 'theirs', 'novel']) await router.publish({ type }, type);
    for (const name of ['native', 'coded']) expect(bodies(await router.received(name))).toEqual([name]);
    expect(bodies(await router.received('unmatched'))).toEqual(['novel']);
    const senders = router.events('enqueued').filter(({ body }) => body === 'native' || body === 'coded');
    expect(senders.map(({ body, sender }) => `${body} ${sender}`).sort()).toEqual(['coded function', 'native sns']);
    expect(['Dropped', 'Rescued', 'Repeated', 'Unroutable'].map((name) => router.count(name))).toEqual([1, 0, 0, 1]);
    expect(router.count('Unroutable', 'novel')).toBe(1);
    expect(router.events('denied')).toEqual([]);
  });

  it('arrives the same by either path, whatever its body', async () => {
    const router = await testRouter(TABLE);
    const others = {
      amount: text('1.5', 'Number'),
      blob: { DataType: 'Binary', BinaryValue: Uint8Array.of(0, 255) },
      tags: text('["a",1]', 'String.Array'),
    };
    const sent = [
      '😀 naïve \u2028',
      'not { JSON',
      '{ "a" :\r\n 1.0 }',
      ...['x', '"', '\\'].map((unit) => unit.repeat(256 * 1024 - 100)),
    ];
    for (const type of ['native', 'coded', 'novel']) {
      for (const body of sent) await router.send({ ...others, type: text(type) }, body, { MessageGroupId: 'tenant' });
      const received = await router.received(type === 'novel' ? 'unmatched' : type);
      expect(bodies(received).sort()).toEqual(sent.toSorted());
      for (const { MessageAttributes, Attributes } of received) {
        const { 'sns-router.unmatched': _, ...own } = MessageAttributes;
        expect(own).toEqual({ ...others, type: text(type) });
        expect(Attributes.MessageGroupId).toBe('tenant');
      }
    }
  });

  it('keeps its envelope and trace header for a destination without raw delivery', async () => {
    const enveloped = { rawMessageDelivery: false };
    const router = await testRouter(TABLE, { destinations: { native: enveloped, coded: enveloped } });
    const trace = 'Root=1-5759e988-bd862e3fe1be46a994272793';
    router.sns.middlewareStack.add(
      (next) => (args) => {
        args.request.headers['x-amzn-trace-id'] = trace;
        return next(args);
      },
      { step: 'build' },
    );
    for (const type of ['native', 'coded']) {
      const { MessageId } = await router.send({ type: text(type), ...filler(10) }, 'a\x01b', { Subject: 'Hello' });
      const [message, ...more] = await router.received(type);
      expect(JSON.parse(message.Body)).toMatchObject({
        MessageId,
        Message: 'a\x01b',
        Subject: 'Hello',
        TopicArn: router.topicArn,
      });
      expect([message.MessageAttributes, message.Attributes.AWSTraceHeader, more]).toEqual([undefined, trace, []]);
    }
    expect(await router.received('unmatched')).toEqual([]);
  });

  it('is routed by a test function from the routes file, and parked if that throws', async () => {
    const folder = mkdtempSync(join(tmpdir(), 'routes-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, 'even.ts'), 'export const even = (n: number) => BigInt(n) % 2n === 0n;');
    const routesFile = join(folder, 'routes.ts');
    writeFileSync(
      routesFile,
      `import { defineRoutes } from 'sns-router'; import { even } from './even';
       export default defineRoutes({ headers: { type: 'string', amount: 'number' }, routes: [
         { name: 'even', when: { type: { regex: '^n' } }, test: (h) => even(h.amount!), to: 'even' }, { name: 'odd', when: {}, to: 'odd' } ] });`,
    );
    const router = await testRouter(loadRoutes(routesFile).definition, { routesFile, safetyNet: false });
    for (const amount of [2, 3, 0.5]) await router.publish({ type: 'n', amount }, String(amount));
    expect([bodies(await router.received('even')), bodies(await router.received('odd'))]).toEqual([['2'], ['3']]);
    expect((await router.received('unmatched')).map(noteOf)).toMatchObject([
      { reason: expect.stringMatching(/^test-threw: .*"even"/) },
    ]);
  });
});

describe('a malformed message', () => {
  it('is parked with the reason if a declared header has another type', async () => {
    const router = await testRouter(TABLE);
    const cases = {
      'wrong-type 1': { amount: text('5') },
      'wrong-type 2': { type: text('["coded"]', 'String.Array') },
      'wrong-type 3': { type: { DataType: 'Binary', BinaryValue: Uint8Array.of(1) } },
      'wrong-type 4': { amount: text('[1]', 'String.Array') },
      'inexact-number 1': { amount: text('9007199254740993', 'Number') },
    };
    for (const [body, attributes] of Object.entries(cases))
      await router.send({ type: text('coded'), ...attributes }, body);
    const parked = await router.received('unmatched');
    expect(bodies(parked).sort()).toEqual(Object.keys(cases).sort());
    for (const message of parked) expect(noteOf(message).reason.split(':')[0]).toBe(message.Body.split(' ')[0]);
    expect(await router.received('coded')).toEqual([]);
  });

  it.each(['native', 'coded'])('is parked whole if SQS would refuse it, on the %s path', async (type) => {
    const router = await testRouter(TABLE);
    await router.send({ type: text(type), ...filler(10) }, 'eleven');
    await router.send({ type: text(type) }, 'a\x00\uffff');
    await router.send({ type: text(type), ...filler(9) }, 'ten');
    expect(bodies(await router.received(type))).toEqual(['ten']);
    const parked = (await router.received('unmatched')).map((message) => ({
      ...JSON.parse(message.Body),
      ...noteOf(message),
    }));
    expect(parked.toSorted((a, b) => a.reason.localeCompare(b.reason))).toMatchObject([
      { form: 'envelope', reason: expect.stringMatching(/^forbidden-characters/), Message: 'a\x00\uffff' },
      {
        form: 'envelope',
        reason: expect.stringMatching(/^too-many-attributes/),
        MessageAttributes: { a9: { Value: 'x' } },
      },
    ]);
  });

  it('is rescued if filters cannot see it', async () => {
    const router = await testRouter(TABLE);
    await router.send(undefined, 'bare');
    await router.send({ blob: { DataType: 'Binary', BinaryValue: Uint8Array.of(1) } }, 'binary');
    const notes = { quote: text('"'), backslash: text('\\'), tab: text('a\tb'), broken: text('[1', 'String.Array') };
    for (const [body, note] of Object.entries(notes)) await router.send({ type: text('native'), note }, body);
    await router.send({ type: text('native', 'String.label'), amount: text('5', 'Number.java.lang.Long') }, 'custom');
    expect(bodies(await router.received('untyped')).sort()).toEqual(['bare', 'binary']);
    expect(bodies(await router.received('native')).sort()).toEqual(['backslash', 'broken', 'custom', 'quote', 'tab']);
    expect(['Rescued', 'Repeated', 'Unroutable'].map((name) => router.count(name))).toEqual([6, 1, 0]);
  });

  it('is parked, and does not block its batch, if it is no envelope or its queue refuses it', async () => {
    const router = await testRouter(TABLE, { destinations: { coded: { queueProps: { maxMessageSizeBytes: 1024 } } } });
    await router.publish({ type: 'ping' });
    const QueueUrl = router.events('enqueued')[0].queueUrl;
    await Promise.all([
      router.sqs.send(
        new SendMessageCommand({ QueueUrl, MessageBody: 'stray', MessageAttributes: attributesOf({ type: 'x' }) }),
      ),
      ...['small', 'x'.repeat(2000), 'small'].map((body) => router.publish({ type: 'coded' }, body)),
    ]);
    expect(bodies(await router.received('coded'))).toEqual(['small', 'small']);
    const parked = (await router.received('unmatched')).map((message) => [
      message.Body.length,
      noteOf(message).reason.split(':')[0],
    ]);
    expect(Object.fromEntries(parked)).toEqual({ 5: 'not-from-sns', 2000: 'refused' });
  });
});

describe('when sends fail', () => {
  it('loses nothing to failed entries in a 200, or to a function killed before it acknowledges', async () => {
    const router = await testRouter(TABLE);
    let [entries, kills] = [0, 0];
    router.runtime.faults.failEntry = ({ functionName }) =>
      functionName !== undefined && entries++ < 40 && entries % 5 > 0;
    router.runtime.faults.killFunction = () => kills++ === 1;
    const sent = Array.from({ length: 20 }, (_, at) => `m${at}`);
    await Promise.all(sent.map((body) => router.publish({ type: 'coded' }, body)));
    expect(new Set(bodies(await router.received('coded')))).toEqual(new Set(sent));
    expect(Math.min(entries - 20, kills - 1)).toBeGreaterThan(0);
  });

  it('keeps the order of each FIFO group, and passes on its group id', async () => {
    const router = await testRouter(TABLE, { fifo: true });
    let entries = 0;
    router.runtime.faults.failEntry = ({ functionName }) =>
      functionName !== undefined && [2, 3, 4, 5, 6, 7, 20].includes(entries++);
    for (let at = 0; at < 30; at++) {
      await router.publish({ type: 'coded' }, String(at), {
        MessageGroupId: `g${at % 2}`,
        MessageDeduplicationId: `d${at}`,
      });
    }
    await router.publish({ type: 'novel' }, 'lost', { MessageGroupId: 'g0', MessageDeduplicationId: 'n' });
    const received = await router.received('coded');
    for (const group of [0, 1]) {
      const own = received.filter(({ Attributes }) => Attributes.MessageGroupId === `g${group}`);
      expect(own.map(({ Body }) => Body)).toEqual(Array.from({ length: 15 }, (_, at) => `${2 * at + group}`));
    }
    expect(router.url('unmatched')).not.toMatch(/\.fifo$/);
    expect(await router.received('unmatched')).toMatchObject([{ Body: 'lost', Attributes: { MessageGroupId: 'g0' } }]);
  });
});
