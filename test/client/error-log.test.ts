// A consumer records why a message failed, and `peek` and `trace` show that with the dead letter.

import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { SQSClient } from '@aws-sdk/client-sqs';
import { Duration } from 'aws-cdk-lib';
import { AccountRootPrincipal, Role } from 'aws-cdk-lib/aws-iam';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { buildSync } from 'esbuild';
import { expect, it, onTestFinished, vi } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { memoryStore, sqsHandler } from '../../lib/client';
import { sqsEvent } from '../../lib/testing';
import { runCommand, tempFile } from '../support/command';
import { setUp, start, withId } from '../support/consumer';
import { testPool } from '../support/pool';
import { depthOf, sendAll } from '../support/queues';
import { deployStack, testRuntime } from '../support/runtime';

const CLIENT = JSON.stringify(join(__dirname, '../../dist/client'));
const routes = defineRoutes({
  headers: { type: 'string' },
  routes: [{ name: 'all', when: {}, to: ['work', 'other'] }],
});
const QUIET = { debug() {}, info() {}, warn() {}, error() {} };
const fail = (text) => () => Promise.reject(new Error(text));

/** By the id of each dead letter. */
async function errorsIn({ endpoint }, destination = 'work') {
  const args = ['--destination', destination, '--limit', '1000', '--stack', 'Test', '--endpoint', endpoint];
  const lines = (await runCommand(['peek', ...args])).stdout.split('\n').slice(0, -1);
  return Object.fromEntries(lines.map((line) => JSON.parse(line)).map(({ id, handlerError }) => [id, handlerError]));
}

async function untilDead(local, count, consumer) {
  await expect.poll(() => depthOf(local.sqs, local.dlq), { timeout: 15_000 }).toBe(count);
  await consumer.stop();
}

async function deployed(build, props = () => ({})) {
  const local = await testRuntime();
  const built = await deployStack(local.runtime, (stack) => {
    const router = new ContentRouter(stack, 'Router', { routes, ...props(stack) });
    return { router, ...build(stack, router) };
  });
  const send = (...ids) =>
    sendAll(
      local.sqs,
      built.valueOf(built.router.queue('work').queueUrl),
      ids.map((id) => withId(id)),
    );
  return { ...local, ...built, send };
}

function consumerFunction(stack, seconds = 10) {
  const file = tempFile(
    'index.js',
    `exports.handler = require(${CLIENT}).sqsHandler({ handler({ body }, { receiveCount }) {
      if (body === 'hangs') return new Promise(() => {});
      if (body === 'poison') throw new RangeError('try ' + receiveCount);
    } });`,
  );
  const code = Code.fromAsset(dirname(file));
  const timeout = Duration.seconds(seconds);
  return new LambdaFunction(stack, 'Consumer', {
    runtime: Runtime.NODEJS_24_X,
    handler: 'index.handler',
    code,
    timeout,
  });
}

it.each([false, true])('records the last error of consume, cut short, and of parse (store: %s)', async (hasStore) => {
  const local = await setUp();
  await local.send(withId('throws', '1'), withId('long', '2'), withId('garbled', '{'), withId('fine', '3'));
  const consumer = local.start({
    idempotency: hasStore ? memoryStore() : undefined,
    parse: JSON.parse,
    retrySeconds: () => 0,
    handler({ id }, { receiveCount }) {
      if (id !== 'fine') throw new Error(id === 'long' ? '€'.repeat(500_000) : `try ${receiveCount}`);
    },
  });
  await untilDead(local, 3, consumer);
  const { long, ...others } = await errorsIn(local.runtime);
  expect(others).toEqual({
    throws: { code: 'handler', message: 'try 3', receiveCount: 3, at: expect.stringMatching(/Z$/) },
    garbled: expect.objectContaining({ message: expect.stringMatching(/^SyntaxError: /) }),
  });
  expect(long.message).toMatch(/^€{333}.?\.\.\.$/);
  expect(local.calls(/ListQueueTags/)).toBe(1);
});

it('records a timeout, for a FIFO queue with a customer key too', async () => {
  const local = await deployed(
    (stack, router) => {
      const role = new Role(stack, 'Reader', { assumedBy: new AccountRootPrincipal() });
      router.queue('work').grantConsumeMessages(role);
      return { role };
    },
    (stack) => ({ fifo: true, encryptionKey: new Key(stack, 'Key'), destinations: { work: { maxReceiveCount: 1 } } }),
  );
  const { runtime, valueOf: resolve } = local;
  const queue = local.router.queue('work');
  await local.aws.publish(local.router.topic, { id: 'slow', groupId: 'g', body: 'x' });
  const sqs = new SQSClient({
    ...runtime.clientConfig,
    credentials: runtime.credentialsFor(resolve(local.role.roleArn)),
  });
  const consumer = start({
    queueUrl: resolve(queue.queueUrl),
    sqs,
    timeoutSeconds: 1,
    retrySeconds: () => 0,
    handler: () => new Promise(() => {}),
  });
  await untilDead({ ...local, dlq: resolve(queue.deadLetterQueue.queue.queueUrl) }, 1, consumer);
  expect(await errorsIn(runtime)).toMatchObject({ slow: { code: 'timeout', message: expect.stringContaining('1 s') } });
});

it('calls DynamoDB where the SQS client went, though only the URL of the queue says where', async () => {
  const local = await setUp();
  vi.stubEnv('AWS_ENDPOINT_URL_DYNAMODB', 'http://127.0.0.1:0');
  onTestFinished(() => void vi.unstubAllEnvs());
  const { endpoint: _, ...config } = local.runtime.clientConfig;
  await local.send(withId('a'));
  await untilDead(
    local,
    1,
    local.start({ sqs: new SQSClient({ ...config, logger: QUIET }), retrySeconds: () => 0, handler: fail('no') }),
  );
  vi.unstubAllEnvs();
  expect(await errorsIn(local.runtime)).toMatchObject({ a: { message: 'no' } });
});

it.each([
  ['ListQueueTags', 'deny'],
  ['PutItem', 'deny'],
  ['PutItem', 'hang'],
])('handles messages as ever, quietly, and soon stops trying (%s: %s)', async (action, fault) => {
  const local = await setUp();
  local.runtime.faults.call = (call) =>
    call.action === action && !call.functionName ? (fault === 'hang' ? new Promise(() => {}) : fault) : undefined;
  await local.send(...Array.from({ length: 20 }, (_, at) => withId(`m${at}`)));
  const consumer = local.start({ handler: fail('no'), retrySeconds: () => 0 });
  await untilDead(local, 20, consumer);
  expect(consumer.errors.map(({ code }) => code)).toEqual(Array(60).fill('handler'));
  expect(local.calls(new RegExp(action))).toBeLessThanOrEqual(4);
  expect(local.events('denied')).toEqual([]);
  await local.aws.idle();
});

it('writes no more than its allowance when every message fails', async () => {
  const { aws, router, runtime, send, events } = await deployed(
    () => {},
    () => ({ destinations: { work: { maxReceiveCount: 1 } } }),
  );
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  await send(...Array.from({ length: 600 }, (_, at) => `m${at}`));
  aws.attach(router.queue('work'), sqsHandler({ handler: fail('no'), onError() {} }));
  await runtime.idle();
  expect(events('call').filter(({ action, functionName }) => action === 'PutItem' && !functionName)).toHaveLength(500);
});

it.each(['function destination', 'stock event source'])('records the last error in Lambda: %s', async (kind) => {
  const isOwn = kind === 'function destination';
  const local = await deployed(
    (stack, router) => isOwn || consumerFunction(stack).addEventSource(new SqsEventSource(router.queue('work'))),
    (stack) => ({
      destinations: { work: { maxReceiveCount: 2, function: isOwn ? consumerFunction(stack) : undefined } },
    }),
  );
  await local.send('poison', 'fine');
  await local.aws.idle();
  expect(await errorsIn(local.runtime)).toEqual({ poison: expect.objectContaining({ message: 'RangeError: try 2' }) });
});

it("records that a handler ran into the function's timeout", async () => {
  const props = (stack) => ({ destinations: { work: { maxReceiveCount: 1, function: consumerFunction(stack, 6) } } });
  const local = await deployed(() => {}, props);
  await local.send('hangs');
  await local.aws.idle();
  const message = expect.stringContaining("before the function's timeout");
  expect(await errorsIn(local.runtime)).toMatchObject({ hangs: { code: 'timeout', message } });
});

it("records under the kit's attach, and calls nothing when a test calls the same handler itself", async () => {
  const local = await deployed(() => {});
  const handler = sqsHandler({ handler: fail('no'), onError() {} });
  local.aws.attach(local.router.queue('work'), (event) => handler({ Records: [...event.Records] }));
  await local.send('a');
  await local.aws.idle();
  expect(await errorsIn(local.runtime)).toMatchObject({ a: { message: 'no', receiveCount: 5 } });

  const sent = vi.spyOn(SQSClient.prototype, 'send');
  onTestFinished(() => sent.mockRestore());
  expect((await handler(sqsEvent([{ body: 'x' }]))).batchItemFailures).toHaveLength(1);
  expect(sent).not.toHaveBeenCalled();
});

it('records why a worker refused a request', async () => {
  const pool = await testPool(() => ({ maxReceiveCount: 1 }));
  await sendAll(pool.sqs, JSON.parse(pool.address).queues.echo, [withId('stray')]);
  const worker = pool.serve('echo', (body) => body);
  await expect.poll(pool.deadLetters).toBe(1);
  await worker.stop();
  expect((await errorsIn(pool.runtime, 'echo')).stray.message).toContain('is not a reply queue');
});

it("lets a consumer write its own destination's errors, and nothing else in the table", async () => {
  const {
    runtime,
    outputs,
    role,
    valueOf: resolve,
  } = await deployed((stack, router) => {
    const role = new Role(stack, 'Reader', { assumedBy: new AccountRootPrincipal() });
    router.grantConsume('work', role);
    return { role };
  });
  const TableName = JSON.parse(Object.entries(outputs).find(([key]) => key.includes('Manifest'))[1]).stateTable;
  const dynamodb = new DynamoDB({
    ...runtime.clientConfig,
    credentials: runtime.credentialsFor(resolve(role.roleArn)),
  });
  const key = (pk) => ({ pk: { S: pk }, sk: { S: 'timeline' } });
  await dynamodb.putItem({ TableName, Item: key('errors#work') });
  for (const pk of ['heads-1', 'errors#other', 'errors#work2'])
    await expect(dynamodb.putItem({ TableName, Item: key(pk) })).rejects.toThrow('not authorized');
  await expect(dynamodb.getItem({ TableName, Key: key('errors#work') })).rejects.toThrow('not authorized');
});

it.each([
  ['undefined', 'false'],
  ["dynamoDbStore({ tableName: 'seen' })", 'true'],
])('loads the DynamoDB client with a bundled consumer only if it has a store: %s', (store, loaded) => {
  const contents = `import { dynamoDbStore, sqsHandler } from 'sns-router/client';
    sqsHandler({ idempotency: ${store}, handler() {} });
    process.once('beforeExit', () => console.log(Object.keys(require.cache).some((file) => file.includes('client-dynamodb'))));`;
  const options = { bundle: true, write: false, platform: 'node', external: ['@aws-sdk/*'] };
  const [{ text: input }] = buildSync({ stdin: { contents, resolveDir: '.' }, ...options }).outputFiles;
  expect(execFileSync(process.execPath, { input, encoding: 'utf8' }).trim()).toBe(loaded);
});
