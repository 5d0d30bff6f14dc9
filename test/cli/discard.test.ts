import { appendFileSync, chmodSync, existsSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { tempFile } from '../support/command';
import { attributesOf, envelopeOf } from '../support/messages';
import { operatedRouter, REFUNDS, tableWith } from '../support/stack-command';

const newFile = () => join(dirname(tempFile('other', '')), 'saved.jsonl');
const linesOf = (file) =>
  readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

async function parkedContents(router) {
  await router.runtime.idle();
  const lines = (await router.run('peek', '--limit', '100')).stdout.trim().split('\n');
  return lines
    .map((line) => JSON.parse(line))
    .map(({ groupId, envelope: { Message, Subject, MessageAttributes } }) => ({
      Message,
      Subject,
      MessageAttributes,
      groupId,
    }))
    .sort((a, b) => (a.Message < b.Message ? -1 : 1));
}

it.each([false, true])(
  'saves messages so that publishing the file gives them again, whole (FIFO: %s)',
  async (fifo) => {
    const router = await operatedRouter(tableWith(), { fifo });
    const odd = {
      ...attributesOf({ type: 'junk', amount: '12', 'sns-router.id': 'same', note: 'a "quote"' }),
      big: { DataType: 'Number.java.lang.Long', StringValue: '9007199254740993' },
      blob: { DataType: 'Binary', BinaryValue: Uint8Array.of(0, 255) },
      tags: { DataType: 'String.Array', StringValue: '["a", 1, null]' },
    };
    const messages = [
      [odd, ' {"n": 12345678901234567890}\r\n😀', { Subject: 'Hello' }],
      [attributesOf({ type: 'junk', 'sns-router.id': 'same', ...[...'abcdefghijk'] }), 'many'],
      [{}, 'bare \u0000\uffff'],
    ];
    for (const [at, [attributes, body, more]] of messages.entries()) {
      const order = { MessageGroupId: `group-${at}`, ...(fifo && { MessageDeduplicationId: at ? `d${at}` : 'same' }) };
      await router.send(attributes, body, { ...(more as object), ...order });
    }
    const before = await parkedContents(router);
    const file = newFile();
    expect(await router.json('discard', '--save', file)).toMatchObject({ status: 0, discarded: 3, file });
    expect([await router.depth(router.url('unmatched')), statSync(file).mode & 0o777]).toEqual([[0, 0], 0o600]);
    expect(await router.json('publish', '--file', file)).toMatchObject({ status: 0, published: 3 });
    expect(await parkedContents(router)).toEqual(before);
  },
);

it('discards only what is chosen, nothing in a dry run, and says what it did not find', async () => {
  const router = await operatedRouter(tableWith());
  await router.park('junk', 12);
  await router.publish({ type: 'junk', amount: 'x' }, 'malformed');
  await router.publish({ type: 'other', 'sns-router.id': 'one' }, 'one');
  await router.runtime.idle();
  const file = newFile();
  const discard = (...args) => router.json('discard', '--save', file, ...args);
  expect(await discard('--type', 'junk', '--dry-run')).toMatchObject({ status: 0, discarded: 13, skipped: 1 });
  expect([existsSync(file), await router.depth(router.url('unmatched'))]).toEqual([false, [14, 0]]);
  expect(await discard('--reason', 'wrong-type')).toMatchObject({ status: 0, discarded: 1 });
  expect((await discard('--reason', 'no-rout')).stderr).toContain('Did you mean "no-route"?');
  expect(await discard('--id', 'one', '--id', 'two')).toMatchObject({ status: 1, discarded: 1, notFound: ['two'] });
  expect(linesOf(file).map(({ body }) => body)).toEqual(['malformed', 'one']);
  expect(await router.depth(router.url('unmatched'))).toEqual([12, 0]);
});

it("saves the dead letters of a destination and of the fallback, and a retired queue's messages, as they were published", async () => {
  const router = await operatedRouter(tableWith(REFUNDS), { destinations: { orders: { rawMessageDelivery: false } } });
  const put = (QueueUrl, body, MessageAttributes = undefined) => {
    const MessageBody = JSON.stringify(envelopeOf(attributesOf({ type: 'placed' }), { body }));
    return router.sqs.send(new SendMessageCommand({ QueueUrl, MessageBody, MessageAttributes }));
  };
  await put(router.deadLettersOf('orders'), 'failed');
  await put(router.manifest.fallbackSubscriptionDlq, 'undelivered', attributesOf({ ErrorCode: 'AccessDenied' }));
  await router.publish({ type: 'refunded' }, 'retired');
  await router.runtime.idle();
  await router.runtime.runSchedules();
  await router.redeploy(tableWith());
  const file = newFile();
  for (const from of [['--destination', 'orders'], ['--fallback'], ['--retired']])
    expect(await router.json('discard', '--save', file, ...from)).toMatchObject({ status: 0, discarded: 1 });
  expect(linesOf(file).map(({ body, messageAttributes }) => [body, Object.keys(messageAttributes)])).toEqual([
    ['failed', ['type']],
    ['undelivered', ['type']],
    ['retired', ['type']],
  ]);
});

it('adds to what a killed run saved, and its torn line and its repeats do no harm', async () => {
  const router = await operatedRouter(tableWith());
  const file = newFile();
  await router.park('placed', 2);
  await router.run('discard', '--save', file);
  const [line] = readFileSync(file, 'utf8').split('\n');
  const cuts = Array.from({ length: line.length - 1 }, (_, at) => line.slice(0, at + 1));
  appendFileSync(file, [line, '\0\0', ...cuts].join('\n'));
  chmodSync(file, 0o644);
  const earlier = readFileSync(file, 'utf8');

  await router.publish({ type: 'junk' });
  await router.runtime.idle();
  expect(await router.json('discard', '--save', file)).toMatchObject({ status: 0, discarded: 1 });
  expect([readFileSync(file, 'utf8').startsWith(earlier), statSync(file).mode & 0o777]).toEqual([true, 0o600]);
  expect(await router.json('publish', '--file', file)).toMatchObject({
    status: 0,
    published: 3,
    stderr: expect.stringContaining('only in part: line 4, 5'),
  });

  for (const [spoiled, problem] of [
    [line.replace('"String"', 'String'), 'It is not JSON'],
    [line.replace('"Type"', '"type"'), 'The attribute "type" cannot be sent'],
    [line.replace('"body"', '"headers":{},"body"'), '"headers" is not part of a saved message'],
  ]) {
    writeFileSync(file, `${line}\n${spoiled}\n`);
    expect(await router.run('publish', '--file', file)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(`line 2: ${problem}`),
    });
  }
});

it('does not count as discarded what it saved and could not delete', async () => {
  const router = await operatedRouter(tableWith());
  await router.park('junk', 3);
  router.runtime.faults.call = ({ action }) => (action === 'DeleteMessageBatch' ? 'deny' : undefined);
  expect(await router.json('discard', '--save', newFile())).toMatchObject({ status: 2, discarded: 0, undeleted: 3 });
});

it('deletes nothing unless the file is written and flushed', async () => {
  const router = await operatedRouter(tableWith());
  await router.park('junk', 25);
  const [table, full] = [readFileSync(router.file, 'utf8'), tempFile('full.jsonl', '')];
  truncateSync(full, 128 * 2 ** 20);
  for (const file of [join(newFile(), 'missing'), dirname(full), router.file, full, '-'])
    expect(await router.run('discard', '--save', file)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('Cannot save to'),
    });
  expect(await router.run('discard')).toMatchObject({ status: 2, stderr: expect.stringContaining('--save') });
  expect(readFileSync(router.file, 'utf8')).toBe(table);

  const handle = await open(full);
  // The first is that of the folder.
  const sync = vi
    .spyOn(Object.getPrototypeOf(handle), 'sync')
    .mockResolvedValueOnce(undefined)
    .mockRejectedValue(new Error('ENOSPC'));
  onTestFinished(() => sync.mockRestore());
  await handle.close();
  expect(await router.json('discard', '--save', newFile())).toMatchObject({
    status: 2,
    discarded: 0,
    stderr: expect.stringContaining('ENOSPC'),
  });
  expect(await router.depth(router.url('unmatched'))).toEqual([25, 0]);
});
