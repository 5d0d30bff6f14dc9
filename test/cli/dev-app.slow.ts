import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseEnv } from 'node:util';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { expect, it } from 'vitest';
import { eventFormatter } from '../../lib/cli/dev/events';
import { runCommand, startCommand, tempFile } from '../support/command';
import { receiveAll } from '../support/runtime';

const APP = `
  const { App, CfnParameter, Stack, NestedStack, aws_lambda: lambda, aws_efs: efs } = require(${JSON.stringify(require.resolve('aws-cdk-lib'))});
  const { defineRoutes } = require(${JSON.stringify(join(__dirname, '../../dist'))});
  const { ContentRouter } = require(${JSON.stringify(join(__dirname, '../../dist/cdk'))});
  const app = new App();
  console.log('the app speaks');
  const router = (scope, routerName, ...routes) =>
    new ContentRouter(scope, 'Router', { routerName, routes: defineRoutes({ headers: { type: 'string' }, routes }) });
  const env = { account: '111122223333', region: 'eu-west-1' };
  const stack = new Stack(app, 'Orders', { env });
  const orders = router(stack, 'orders',
    { name: 'theirs', when: { type: 'b' }, external: true },
    { name: 'a', when: { type: 'a' }, to: [app.node.getContext('queue'), 'audit'] });
  const GREETING = new CfnParameter(stack, 'Greeting').valueAsString;
  new efs.CfnFileSystem(stack, 'Files');
  const code = lambda.Code.fromInline('exports.handler = async (event) => console.log(process.env.GREETING, event.Records.length)');
  const consumer = new lambda.Function(stack, 'Consumer', { runtime: lambda.Runtime.NODEJS_22_X, handler: 'index.handler', code, environment: { GREETING } });
  orders.grantConsume('audit', consumer);
  consumer.addEventSourceMapping('Source', { eventSourceArn: orders.queue('audit').queueArn });
  router(new NestedStack(new Stack(app, 'Billing'), 'Inner'), 'billing', { name: 'a', when: { type: 'a' }, to: 'audit' });`;

it('runs every stack of an app, shows each router, and serves the other commands', async () => {
  const cwd = dirname(tempFile('app.js', APP));
  writeFileSync(join(cwd, 'cdk.json'), JSON.stringify({ context: { queue: 'review' } }));
  const dev = startCommand(['dev', '--app', 'node app.js', '--parameters', 'Greeting=got', '--port', '0', '--json'], {
    cwd,
  });
  await expect.poll(() => dev.jsonLines().length, { timeout: 60_000 }).toBe(1);
  const [{ endpoint, env, routers, skipped }] = dev.jsonLines();
  await expect.poll(() => dev.output.stderr).toContain('does not watch an app');
  expect(routers.map(({ routerName }) => routerName)).toEqual(['orders', 'billing']);
  expect(skipped).toMatchObject([{ name: 'Orders/Files', type: 'AWS::EFS::FileSystem' }]);
  expect(dev.output.stderr).toContain('the app speaks');
  const command = (...args) => runCommand([...args, '--endpoint', endpoint]);

  await command('publish', 'type=a', '--router', 'orders');
  await command('publish', 'type=b', '--stack', 'Orders');
  await command('publish', 'type=b', '--router', 'billing');
  await expect.poll(dev.jsonLines).toEqual(
    expect.arrayContaining([
      {
        event: 'delivered',
        to: 'review',
        by: 'sns',
        headers: expect.objectContaining({ type: 'a' }),
        router: 'orders',
      },
      { event: 'external', route: 'theirs', headers: expect.objectContaining({ type: 'b' }), router: 'orders' },
      expect.objectContaining({ event: 'unmatched', router: 'billing' }),
      expect.objectContaining({ event: 'log', line: expect.stringContaining('got 1') }),
    ]),
  );
  expect((await command('status')).stdout).toMatch(/billing.*orders/s);

  const sqs = new SQS({ endpoint });
  expect((await sqs.getQueueUrl({ QueueName: 'review' })).QueueUrl).toBe(env.QUEUE_URL_ORDERS_REVIEW);
  await expect(sqs.getQueueUrl({ QueueName: 'audit' })).rejects.toThrow(/Several routers have "audit"/);
});

it('prints a .env file that holds on the next start, delivers envelopes, and labels a redrive', async () => {
  const source = (type) =>
    `export const prod = { headers: { type: 'string' }, routes: [{ name: 'r', when: { type: '${type}' }, to: 'big-orders' }] };`;
  const file = tempFile('routes.ts', source('a'));
  const start = async (port) => {
    const dev = startCommand(['dev', `${file}#prod`, '--port', port, '--enveloped']);
    await expect.poll(() => dev.output.stdout).toContain('Ctrl-C');
    return { ...dev, env: parseEnv(dev.output.stdout.split('\n\n')[1]) };
  };
  const first = await start('0');
  first.child.kill();
  await first.ended;
  const endpoint = first.env.AWS_ENDPOINT_URL;
  const { env, output } = await start(new URL(endpoint).port);
  expect(env).toEqual(first.env);
  expect(output.stderr).toBe('');

  const { Table } = await new DynamoDB({ endpoint }).describeTable({ TableName: env.IDEMPOTENCY_TABLE });
  expect(Table.TableStatus).toBe('ACTIVE');
  const { Attributes } = await new SNS({ endpoint }).getTopicAttributes({ TopicArn: env.TOPIC_ARN });
  expect(Attributes).toMatchObject({ TopicArn: env.TOPIC_ARN, SubscriptionsConfirmed: '2' });

  const command = (...args) => runCommand([...args, '--endpoint', endpoint]);
  const [sqs, QueueUrl] = [new SQS({ endpoint }), env.QUEUE_URL_BIG_ORDERS];
  await command('publish', 'type=a');
  await sqs.purgeQueue({ QueueUrl });
  await command('publish', 'type=b');
  await expect.poll(() => output.stdout).toContain('"b" -> unmatched');
  writeFileSync(file, source('b'));
  await expect.poll(() => output.stdout).toContain('The change is applied');
  await command('redrive', `${file}#prod`);
  await expect.poll(() => output.stdout).toContain('"b" -> big-orders, by redrive');
  const envelopes = (await receiveAll(sqs, QueueUrl)).map(({ Body }) => JSON.parse(Body));
  expect(envelopes).toMatchObject([{ Type: 'Notification', MessageAttributes: { type: { Value: 'b' } } }]);
});

it('prints an alarm once, however often it fires', () => {
  const format = eventFormatter([]);
  const lines = ['ALARM', 'OK', 'ALARM'].flatMap((state) =>
    format({ type: 'alarm', logicalId: 'A', description: 'late', state }),
  );
  expect(lines.map(({ text }) => text)).toEqual(['ALARM  late']);
});

it.each([
  [['--app', 'exit 3'], /failed \(exit 3\)/],
  [['--app', 'exit 0'], /synthesized nothing/],
  [['routes.ts', '--app', 'exit 0'], /either a route table/],
])('exits 2 for dev %j', async (args, message) => {
  expect(await runCommand(['dev', ...args, '--port', '0'])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(message),
  });
});
