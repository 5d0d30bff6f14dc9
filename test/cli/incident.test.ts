import { writeFileSync } from 'node:fs';
import { SQSClient } from '@aws-sdk/client-sqs';
import { expect, it } from 'vitest';
import { runCommand, startCommand, tempFile } from '../support/command';
import { attributesOf } from '../support/messages';
import { receiveAll } from '../support/runtime';
import { REFUNDS, tableWith } from '../support/stack-command';

it('recovers a message of an unknown type, unchanged, with the commands alone', async () => {
  const [before, file] = [tempFile('before.json', tableWith()), tempFile('routes.json', tableWith())];
  const dev = startCommand(['dev', file, '--port', '0', '--json']);
  const shown = (event) => dev.jsonLines().find((line) => line.event === event);
  await expect.poll(() => shown(undefined)).toBeDefined();
  const { endpoint } = shown(undefined);
  // As on a machine that has never seen AWS.
  const env = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined, AWS_REGION: undefined };
  const run = (...args) => runCommand([...args, '--endpoint', endpoint], { env });
  const body = '{ "refund": 1.50, "note": "Zoë 🎁" }';

  expect((await run('publish', 'type=refunded', 'amount=1.5', '--body', body, '--id', 'r-1')).status).toBe(0);
  await expect.poll(() => shown('unmatched')).toBeDefined();
  expect(await run('status')).toMatchObject({ status: 1, stdout: expect.stringContaining('1 message unmatched') });
  expect(await run('unmatched')).toMatchObject({ status: 1, stdout: expect.stringMatching(/1 +"refunded" +no-route/) });

  writeFileSync(file, JSON.stringify(tableWith(REFUNDS)));
  const diff = await runCommand(['diff', before, file]);
  expect(diff).toMatchObject({ status: 1, stdout: expect.stringContaining('type=refunded') });
  expect(diff.stdout).toContain('refunds');
  await expect.poll(() => shown('updated')).toBeDefined();

  expect(await run('redrive', file)).toMatchObject({ status: 0, stdout: '1 message redriven:\n  1  to refunds\n' });
  const received = await receiveAll(new SQSClient({ endpoint }), shown('updated').queues.refunds);
  expect(received.map(({ Body, MessageAttributes }) => [Body, MessageAttributes])).toEqual([
    [body, attributesOf({ type: 'refunded', amount: 1.5, 'sns-router.id': 'r-1' })],
  ]);
  expect((await run('status')).status).toBe(0);
});

it.each(['status', 'unmatched', 'redrive', 'publish', 'probe'])('%s --help has an example', async (name) => {
  const stdout = expect.stringMatching(new RegExp(`--json[^]*Examples?:\n  sns-router ${name} `));
  expect(await runCommand([name, '--help'])).toMatchObject({ status: 0, stdout });
});
