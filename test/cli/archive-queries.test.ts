// What `find` finds and how it prints that, and `diff --since`.

import { Writable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { Duration } from 'aws-cdk-lib';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { attributesParser } from '../../lib/operations/archive/attributes';
import { archivedLine, archiveObject } from '../support/archive';
import { runCommand, tempFile } from '../support/command';
import { deployed, PLAIN, routerApp, tableOf } from '../support/deployed-app';
import { attributesOf, envelopeOf } from '../support/messages';
import { operatedRouter, REFUNDS, tableWith } from '../support/stack-command';

const { run } = require('../../dist/cli/main.js');
const { stopWork } = require('../../dist/cli/terminal/progress.js');
const ARCHIVE = { archive: { retention: Duration.days(30) } };

async function archivedRouter(table, messages = {}) {
  const router = await operatedRouter(table, ARCHIVE);
  for (const [id, [headers, body]] of Object.entries(messages))
    await router.publish({ ...headers, 'sns-router.id': id }, body);
  await router.runtime.idle();
  const s3 = new S3Client({ ...router.runtime.clientConfig, forcePathStyle: true });
  return {
    ...router,
    store: (lines, more = {}) =>
      s3.send(new PutObjectCommand({ ...archiveObject(router.manifest.archive, lines), ...more })),
    findWith: (streams, ...words) =>
      run(['find', ...words, '--stack', 'Test', '--endpoint', router.runtime.endpoint], streams),
    diff: (next, ...flags) => router.json('diff', tempFile('next.json', next), '--since', '7d', ...flags),
  };
}

it('finds a value at any path of the body, and an attribute of that name', async () => {
  const router = await archivedRouter(tableWith(), {
    number: [{}, '{"orderId":4.711e3,"paid":true}'],
    string: [{ type: 'placed' }, '{"orderId":"4711","paid":false}'],
    other: [{}, '{"orderId":47110,"note":{"orderId":4711}}'],
    lines: [{}, '{"lines":[{"sku":"a"},{"sku":["b","c/d"]}],"id":9007199254740993}'],
    attribute: [{ 'body.orderId': '4711' }, 'no JSON'],
  });
  const found = async (...words) => (await router.json('find', ...words)).messages.map(({ id }) => id).sort();
  expect(await found('body.orderId=4711')).toEqual(['attribute', 'number', 'string']);
  expect(await found('body.orderId=4711', 'type=placed')).toEqual(['string']);
  expect(await found('body.paid=true')).toEqual(['number']);
  for (const word of ['body.lines.sku=c/d', 'body.lines[].sku=a', 'body.id=9007199254740993'])
    expect(await found(word)).toEqual(['lines']);
  for (const word of ['body.id=9007199254740992', 'body.note=[object Object]']) expect(await found(word)).toEqual([]);
});

it('finds an id or a value however a line spells it, and reports a line that is cut short', async () => {
  const router = await archivedRouter(tableWith());
  const now = Date.now();
  const lines = ['abc', 'é/"', 'last'].map((id, at) => archivedLine(id, now + at));
  lines[1].envelope = lines[1].envelope.replace('placed', 'pl\\u0061ced');
  const text = lines.map((line) => JSON.stringify(line).replaceAll('abc', '\\u0061bc')).join('\n');
  await router.store(lines, { Body: gzipSync(text) });
  const found = async (...words) => (await router.json('find', ...words)).messages.map(({ id }) => id);
  expect(await found('type=placed')).toEqual(['abc', 'é/"', 'last']);
  for (const { id } of lines) expect(await found('--id', id, '--id', 'other')).toEqual([id]);

  await router.store(lines, { Body: gzipSync(JSON.stringify(lines[0]).slice(0, 12)) });
  expect(await router.json('find', '--id', 'last')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('is damaged'),
  });
});

it('finds no faster than its output is read, so that the output does not pile up in memory', async () => {
  const router = await archivedRouter(tableWith());
  const hour = Date.UTC(2026, 2, 1);
  await router.store(Array.from({ length: 500 }, (_, at) => archivedLine(`m${at}`, hour + at)));
  let [text, unread] = ['', 0];
  const stdout = new Writable({
    highWaterMark: 1000,
    write(chunk, _, done) {
      text += chunk;
      unread = Math.max(unread, this.writableLength);
      setImmediate(done);
    },
  });
  expect(await router.findWith({ stdout, stderr: { write() {} } }, 'type=placed', '--json')).toBe(0);
  await new Promise((resolve) => stdout.end(resolve));
  expect(JSON.parse(text).messages).toHaveLength(500);
  expect(unread).toBeLessThan(1500);
});

it.each([[[]], [['--json']]])('shows on a terminal what it would print to a file, after %j', async (flags) => {
  const router = await archivedRouter(tableWith());
  for (const at of [0, 1]) await router.store([archivedLine(`m${at}`, Date.UTC(2026, 2, 1, at))]);
  const { stdout } = await router.run('find', 'type=placed', ...flags);

  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const tick = () => void vi.advanceTimersByTime(250);
  router.runtime.faults.call = tick;
  let written = '';
  const stderr = { isTTY: true, write: (text) => (written += text) };
  const terminal = { isTTY: true, write: (text) => [stderr.write(text), queueMicrotask(tick)] };
  await router.findWith({ stdout: terminal, stderr }, 'type=placed', ...flags);
  expect(written).toContain('0 read, 0 found');
  const screen = written.split('\n').map((line) => line.split('\r\x1b[K').at(-1));
  expect(screen.join('\n')).toBe(stdout);
});

describe('diff --since', () => {
  it('reads the same attributes as a whole parse does, however the envelope is written', () => {
    const decoy = ',"MessageAttributes":{"type":{"Type":"String","Value":"decoy"}}}';
    const text = fc.oneof(fc.string(), fc.constantFrom('type', 'MessageAttributes', decoy));
    const attributes = fc.option(fc.dictionary(text, fc.record({ Type: fc.constant('String'), Value: text })), {
      nil: undefined,
    });
    const parse = attributesParser(['type']);
    const property = fc.property(text, attributes, fc.boolean(), (Message, MessageAttributes, asSns) => {
      const compact = JSON.stringify({ ...envelopeOf({}), Message, MessageAttributes });
      const written = asSns ? compact.replace(',"MessageAttributes":{', ',\n  "MessageAttributes" : {\n    ') : compact;
      expect(parse(written).MessageAttributes?.type).toEqual(JSON.parse(written).MessageAttributes?.type);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  it('counts the real messages that move, between destinations and the outcomes that have none', async () => {
    const router = await archivedRouter(tableWith(REFUNDS), {
      small: [{ type: 'placed', amount: 1 }],
      large: [{ type: 'placed', amount: 500 }],
      larger: [{ type: 'placed', amount: 900 }],
      malformed: [{ type: 'placed', amount: '500' }],
      refund: [{ type: 'refunded' }],
      basket: [{ type: 'basket' }, '{"lines":[1]}'],
      empty: [{ type: 'basket' }, '{"lines":[]}'],
    });
    const next = tableWith(
      { name: 'refunded', when: { type: 'refunded' }, drop: true },
      { name: 'cut', when: { type: 'basket' }, split: 'body.lines', set: { type: 'placed' } },
    );
    next.routes.unshift({ name: 'large', when: { amount: { gte: 100 } }, to: 'review' });
    const { status, traffic } = await router.diff(next);
    expect([status, traffic]).toEqual([
      1,
      {
        messages: 7,
        moved: [
          { from: ['orders'], to: ['review'], count: 2, sample: 'large' },
          { from: ['refunds'], to: ['(dropped)'], count: 1, sample: 'refund' },
          { from: ['(unmatched)'], to: ['(split)'], count: 1, sample: 'basket' },
        ],
        complete: true,
        notes: [expect.stringContaining('Parts')],
      },
    ]);
    expect((await router.run('diff', tempFile('next.json', next), '--since', '1h')).stdout).toContain(
      '4 of 7 archived messages would move.\n\n- 2 from `orders` to `review`, such as `large`',
    );

    const tapped = tableWith(REFUNDS);
    tapped.routes.unshift({ name: 'audit', when: {}, to: 'audit', tap: true });
    expect((await router.diff(tapped)).traffic.moved).toContainEqual({
      from: ['(unmatched)'],
      to: ['(unmatched)', 'audit'],
      count: 3,
      sample: 'malformed',
    });
    expect(await router.diff(tableWith(REFUNDS))).toMatchObject({ status: 0, traffic: { messages: 7, moved: [] } });
  });

  it('counts a message once however often it is stored, within the range, and runs test functions', async () => {
    const router = await archivedRouter(tableWith());
    const start = Math.floor(Date.now() / 3_600_000 - 50) * 3_600_000;
    const lines = Array.from({ length: 2500 }, (_, at) => archivedLine(`m${at}`, start + at));
    for (const some of [lines, lines.slice(900, 1100), [archivedLine('old', start - 10 * 86_400_000)]])
      await router.store(some);
    const tested = (result) =>
      tempFile(
        'routes.js',
        `export default { headers: { type: 'string' }, routes: [{ name: 'r', when: {}, to: 'q', test: () => ${result} }] };`,
      );
    const { traffic } = await router.json('diff', tested(true), tested(false), '--since', '7d');
    expect(traffic).toMatchObject({
      messages: 2500,
      moved: [{ from: ['q'], to: ['(unmatched)'], count: 2500, sample: 'm0' }],
    });
    expect((await router.diff(tableWith(), '--until', new Date(start + 10).toISOString())).traffic.messages).toBe(10);
  });

  it('says that its count is not whole, and exits 1, after a damaged object or Ctrl-C', async () => {
    const router = await archivedRouter(tableWith(), { a: [{ type: 'placed' }] });
    router.runtime.faults.call = ({ action }) => void (action === 'GetObject' && stopWork());
    const partial = (text, messages) => ({
      status: 1,
      traffic: { messages, complete: false, notes: [expect.stringContaining(text)] },
    });
    expect(await router.diff(tableWith())).toMatchObject(partial('stopped', 0));
    delete router.runtime.faults.call;
    await router.store([archivedLine('b', Date.now() - 1000)], { Body: 'junk' });
    expect(await router.diff(tableWith())).toMatchObject(partial('could not be read whole', 1));
  });

  it('does not count a destination that keeps its queue under a new name, given cdk.out', async () => {
    const shop = await deployed(routerApp(PLAIN, ARCHIVE));
    await shop.sns.publish({ TopicArn: shop.topicArn(), Message: 'x', MessageAttributes: attributesOf({ type: 'x' }) });
    await shop.runtime.idle();
    const trafficOf = async (destinations) => {
      const next = routerApp(tableOf({ b: 'type' }), { ...ARCHIVE, destinations });
      return JSON.parse((await shop.diff(next, '--since', '1h', '--json')).stdout).routers[0].traffic;
    };
    expect(await trafficOf({})).toMatchObject({ messages: 1, moved: [{ from: ['a'], to: ['b'] }] });
    expect(await trafficOf({ b: { renamedFrom: 'a' } })).toMatchObject({ messages: 1, moved: [] });
  });

  it('says what is missing without an archive or a stack', async () => {
    const router = await operatedRouter(tableWith());
    expect(await router.run('diff', router.file, '--since', '7d')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('has no archive'),
    });
    expect(await runCommand(['diff', router.file, router.file, '--since', '7d'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('--stack'),
    });
  });
});
