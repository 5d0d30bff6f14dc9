import { writeFileSync } from 'node:fs';
import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import { SQSClient } from '@aws-sdk/client-sqs';
import { expect, it } from 'vitest';
import { runCommand, startCommand, tempFile } from '../support/command';
import { attributesOf } from '../support/messages';
import { receiveAll } from '../support/runtime';

const tableOf = (...types) => ({
  headers: { type: 'string' },
  routes: types.map((type) => ({ name: type, when: { type }, to: type })),
});

it('shows the path of each message, and applies a saved change without losing what the queues hold', async () => {
  const file = tempFile('routes.json', `\ufeff${JSON.stringify(tableOf('a'))}\r\n`);
  const dev = startCommand(['dev', file, '--port', '0', '--json']);
  await expect.poll(() => dev.jsonLines().length).toBe(1);
  const [first] = dev.jsonLines();
  expect(Object.keys(first)).toEqual([
    'endpoint',
    'console',
    'topicArn',
    'queues',
    'unmatched',
    'routers',
    'env',
    'skipped',
  ]);
  const [sns, sqs] = [new SNSClient({ endpoint: first.endpoint }), new SQSClient({ endpoint: first.endpoint })];
  const publish = (type) =>
    sns.send(
      new PublishCommand({ TopicArn: first.topicArn, Message: type, MessageAttributes: attributesOf({ type }) }),
    );

  await publish('a');
  await publish('b');
  await expect.poll(dev.jsonLines).toEqual(
    expect.arrayContaining([
      { event: 'delivered', to: 'a', by: 'sns', headers: { type: 'a' } },
      { event: 'unmatched', reason: expect.stringMatching(/^no-route/), headers: { type: 'b' } },
      { event: 'metric', name: 'Unroutable', value: 1, type: 'b' },
      { event: 'alarm', description: expect.stringContaining('#unroutable') },
    ]),
  );

  writeFileSync(file, '{ "headers": ');
  await expect.poll(() => dev.output.stderr).toMatch(/JSON.*still in force/s);
  writeFileSync(file, JSON.stringify(tableOf('b', 'a')));
  const updated = () => dev.jsonLines().find(({ event }) => event === 'updated');
  await expect.poll(updated).toBeDefined();
  await publish('b');
  const bodies = async (url) => (await receiveAll(sqs, url)).map(({ Body }) => Body);
  expect([await bodies(first.queues.a), await bodies(first.unmatched), await bodies(updated().queues.b)]).toEqual([
    ['a'],
    ['b'],
    ['b'],
  ]);

  const taken = await runCommand(['dev', file, '--port', new URL(first.endpoint).port]);
  expect(taken).toMatchObject({ status: 2, stderr: expect.stringMatching(/Choose another with --port/) });
  dev.child.kill('SIGINT');
  expect((await dev.ended).status).toBe(0);
});

it('applies a change to a file that the table imports, and shows which headers are numbers', async () => {
  const limits = tempFile('limits.ts', 'export const LARGE = 100;');
  const table = `import { LARGE } from ${JSON.stringify(limits)};
    export default { headers: { type: 'string', amount: 'number' }, routes: [{ name: 'r', when: { amount: { gte: LARGE } }, to: 'q' }] };`;
  const dev = startCommand(['dev', tempFile('routes.ts', table), '--port', '0']);
  await expect.poll(() => dev.output.stdout).toContain('Ctrl-C');
  writeFileSync(limits, 'export const LARGE = 5;');
  await expect.poll(() => dev.output.stdout).toContain('The change is applied');
  const [endpoint] = /http:\S+/.exec(dev.output.stdout);
  const publish = (...headers) => runCommand(['publish', ...headers, '--endpoint', endpoint]);
  expect(await publish('amount=7', 'note=7')).toMatchObject({ status: 0, stderr: '' });
  await expect.poll(() => dev.output.stdout).toMatch(/amount=7 note="7".*-> q, by SNS/s);
  expect(await publish('amout=7')).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('Did you mean "amount"?'),
  });
});

it('shows that a message is split', async () => {
  const table = tableOf('line');
  table.routes.push({ name: 'cut', when: { type: 'basket' }, split: 'body.lines', set: { type: 'line' } });
  const dev = startCommand(['dev', tempFile('routes.json', table), '--port', '0', '--json']);
  await expect.poll(() => dev.jsonLines().length).toBe(1);
  await runCommand(['publish', 'type=basket', '--body', '{"lines":[1]}', '--endpoint', dev.jsonLines()[0].endpoint]);
  await expect.poll(dev.jsonLines).toContainEqual(expect.objectContaining({ event: 'delivered', to: 'line' }));
  expect(dev.jsonLines()).toContainEqual(expect.objectContaining({ event: 'split', route: 'cut' }));
});

it.each([
  ['missing.json', undefined, /no file/],
  ['routes.yaml', 'routes: []', /\.ts, \.js or \.json/],
  ['routes.ts', 'export default {', /routes\.ts:1/],
  ['routes.js', 'export const routes = {};', /no default export/],
  [
    'routes.json',
    { headers: { type: 'string' }, routes: [{ name: 'r', when: { tpye: 'a' }, to: 'q' }] },
    /Did you mean "type"/,
  ],
])('exits 2 for an unreadable %s, with the cause and no stack trace', async (name, contents, message) => {
  const { status, stderr } = await runCommand(['dev', contents ? tempFile(name, contents) : name, '--port', '0']);
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(message) });
  expect(stderr).not.toMatch(/^\s+at /m);
});
