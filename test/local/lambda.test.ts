import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Lambda } from '@aws-sdk/client-lambda';
import { PublishCommand } from '@aws-sdk/client-sns';
import { SendMessageBatchCommand, SendMessageCommand } from '@aws-sdk/client-sqs';
import {
  Duration,
  aws_kms as kms,
  aws_sns as snsCdk,
  aws_lambda_event_sources as sources,
  aws_sqs as sqsCdk,
  aws_sns_subscriptions as subscriptions,
} from 'aws-cdk-lib';
import { expect, onTestFinished, test } from 'vitest';
import { gate } from '../support/queues';
import { deployStack, receiveAll, testRuntime } from '../support/runtime';
import { inlineFunction } from './stacks';

const FORWARD = `
  const { SQSClient, SendMessageCommand } = require('@aws-sdk/client-sqs');
  const sqs = new SQSClient({});
  exports.handler = async ({ Records }) => {
    for (const { body } of Records) await sqs.send(new SendMessageCommand({ QueueUrl: process.env.OUT, MessageBody: body }));
  };`;

function pipeline(stack, { granted = true } = {}) {
  const encryptionMasterKey = new kms.Key(stack, 'Key');
  const topic = new snsCdk.Topic(stack, 'Topic', { enforceSSL: true });
  const dead = new sqsCdk.Queue(stack, 'Dead');
  const deadLetterQueue = { queue: dead, maxReceiveCount: 2 };
  const input = new sqsCdk.Queue(stack, 'In', { enforceSSL: true, encryptionMasterKey, deadLetterQueue });
  const out = new sqsCdk.Queue(stack, 'Out');
  topic.addSubscription(new subscriptions.SqsSubscription(input, { rawMessageDelivery: true }));
  const fn = inlineFunction(stack, FORWARD, { environment: { OUT: out.queueUrl } });
  fn.addEventSource(new sources.SqsEventSource(input));
  if (granted) out.grantSendMessages(fn);
  return { topic, out, dead };
}

test('carries a message from a topic through a function to a queue, and says who sent each hop', async () => {
  const { runtime, sns, sqs, events } = await testRuntime();
  const stack = await deployStack(runtime, pipeline);
  await sns.send(new PublishCommand({ TopicArn: stack.valueOf(stack.topic.topicArn), Message: 'a+b &\r\n🎉' }));
  await runtime.idle();
  expect(await receiveAll(sqs, stack.valueOf(stack.out.queueUrl))).toMatchObject([{ Body: 'a+b &\r\n🎉' }]);
  expect(events('enqueued').map((event) => event.sender)).toEqual(['sns', 'function']);
  expect(events('denied')).toEqual([]);
});

test('denies a function what its role was not granted', async () => {
  const { runtime, sns, sqs, events } = await testRuntime();
  const stack = await deployStack(runtime, (scope) => pipeline(scope, { granted: false }));
  await sns.send(new PublishCommand({ TopicArn: stack.valueOf(stack.topic.topicArn), Message: 'x' }));
  await runtime.idle();
  expect(events('denied')).toMatchObject([{ action: 'sqs:SendMessage' }, { action: 'sqs:SendMessage' }]);
  expect(await receiveAll(sqs, stack.valueOf(stack.dead.queueUrl))).toHaveLength(1);
});

test('repeats a batch whose function was killed after it had sent', async () => {
  const { runtime, sns, sqs } = await testRuntime();
  const stack = await deployStack(runtime, pipeline);
  let kills = 1;
  runtime.faults.killFunction = () => kills-- > 0;
  await sns.send(new PublishCommand({ TopicArn: stack.valueOf(stack.topic.topicArn), Message: 'x' }));
  await runtime.idle();
  expect(await receiveAll(sqs, stack.valueOf(stack.out.queueUrl))).toHaveLength(2);
});

async function fedFunction(code, source = {}, props = {}) {
  const local = await testRuntime();
  const stack = await deployStack(local.runtime, (scope) => {
    const dead = new sqsCdk.Queue(scope, 'Dead');
    const input = new sqsCdk.Queue(scope, 'In', { deadLetterQueue: { queue: dead, maxReceiveCount: 1 } });
    inlineFunction(scope, code, props).addEventSource(new sources.SqsEventSource(input, source));
    return { input, dead };
  });
  return { ...local, QueueUrl: stack.valueOf(stack.input.queueUrl), dead: stack.valueOf(stack.dead.queueUrl) };
}

const SECOND = '({ batchItemFailures: [{ itemIdentifier: Records[1].messageId }] })';

test.each([
  ['a named item', SECOND, true, ['b']],
  ['a report that the mapping did not ask for', SECOND, false, []],
  ['an empty list', '({ batchItemFailures: [] })', true, []],
  ['null', 'null', true, []],
  ['an unknown id', '({ batchItemFailures: [{ itemIdentifier: "x" }] })', true, ['a', 'b']],
  ['a wrong key', '({ batchItemFailures: [{ id: Records[1].messageId }] })', true, ['a', 'b']],
  ['a throw', 'Promise.reject(new Error(""))', true, ['a', 'b']],
  ['a crash', 'process.exit(1)', true, ['a', 'b']],
])('keeps the messages that Lambda keeps after %s', async (_name, result, reportBatchItemFailures, kept) => {
  const code = `exports.handler = async ({ Records }) => ${result};`;
  const { runtime, sqs, QueueUrl, dead } = await fedFunction(code, { reportBatchItemFailures });
  await sqs.send(new SendMessageBatchCommand({ QueueUrl, Entries: ['a', 'b'].map((Id) => ({ Id, MessageBody: Id })) }));
  await runtime.idle();
  expect((await receiveAll(sqs, dead)).map((message) => message.Body)).toEqual(kept);
});

test('cuts a long window short, and a batch at 6 MB', async () => {
  const code = 'exports.handler = async ({ Records }) => console.log(Records.length);';
  const { runtime, sqs, QueueUrl, events } = await fedFunction(code, {
    batchSize: 100,
    maxBatchingWindow: Duration.minutes(5),
  });
  const send = () => sqs.send(new SendMessageCommand({ QueueUrl, MessageBody: 'x'.repeat(1_000_000) }));
  await Promise.all(Array.from({ length: 8 }, send));
  await runtime.idle();
  const sizes = events('log').map(({ line }) => Number(line));
  expect(sizes.reduce((sum, size) => sum + size)).toBe(8);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(6);
});

test('ends an invocation at its timeout, and serves the next one', async () => {
  const { runtime } = await testRuntime();
  const code = 'exports.handler = async ({ spin }) => { while (spin); return "done"; };';
  const stack = await deployStack(runtime, (scope) => ({
    fn: inlineFunction(scope, code, { timeout: Duration.seconds(2) }),
  }));
  const name = stack.valueOf(stack.fn.functionName);
  await expect(runtime.invoke(name, { spin: true })).rejects.toThrow('timed out');
  expect(await runtime.invoke(name, {})).toBe('done');
  expect(runtime.metrics.sum('AWS/Lambda', 'Errors', { FunctionName: name })).toBe(1);
});

test('runs concurrent calls in a few processes, and leaves none after close', async () => {
  const { runtime } = await testRuntime();
  const stack = await deployStack(runtime, (scope) => ({
    fn: inlineFunction(scope, 'exports.handler = async () => process.pid;'),
  }));
  const calls = Array.from({ length: 12 }, () => runtime.invoke(stack.valueOf(stack.fn.functionName)));
  const pids = new Set(await Promise.all(calls));
  expect(pids.size).toBe(4);
  await runtime.close();
  for (const pid of pids) expect(() => process.kill(pid, 0)).toThrow('ESRCH');
});

test('refuses a maximum concurrency of 1', async () => {
  const { runtime } = await testRuntime();
  const build = (scope) => {
    const queue = new sqsCdk.Queue(scope, 'In');
    const fn = inlineFunction(scope, '//');
    queue.grantConsumeMessages(fn);
    const { node } = fn.addEventSourceMapping('Source', { eventSourceArn: queue.queueArn });
    node.defaultChild.addPropertyOverride('ScalingConfig.MaximumConcurrency', 1);
  };
  await expect(deployStack(runtime, build)).rejects.toThrow('from 2 to 1000');
});

test('refuses an environment over 4 KB', async () => {
  const { runtime } = await testRuntime();
  const build = (scope) => void inlineFunction(scope, '//', { environment: { BIG: 'x'.repeat(4100) } });
  await expect(deployStack(runtime, build)).rejects.toThrow('4 KB');
});

test('ends a function that is stuck in a loop when the runtime is killed', async () => {
  const directory = mkdtempSync(join(tmpdir(), 'sns-router-test-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  writeFileSync(join(directory, 'index.js'), 'exports.handler = async () => { console.log(process.pid); for (;;); };');
  const program = `new (require('./lib/local/lambda/instance.ts').Instance)(process.argv[1], { _HANDLER: 'index.handler', LAMBDA_TASK_ROOT: process.argv[1] }, console).invoke('{}', '', 50)`;
  const parent = spawn(process.execPath, ['--require', 'tsx/cjs', '-e', program, directory]);
  const pid = Number(String(await once(parent.stdout, 'data')));
  const running = () => /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)]).stdout.toString());
  onTestFinished(() => void (running() && process.kill(pid, 'SIGKILL')));
  expect(running()).toBe(true);
  parent.kill('SIGKILL');
  await expect.poll(running).toBe(false);
});

test('accepts an invocation of the type Event before the function has ended', async () => {
  const { runtime, events } = await testRuntime();
  const stack = await deployStack(runtime, (scope) => ({
    fn: inlineFunction(scope, FORWARD, {
      environment: { OUT: new sqsCdk.Queue(scope, 'Out').queueUrl },
      timeout: Duration.seconds(20),
      retryAttempts: 0,
    }),
  }));
  const held = gate();
  runtime.faults.call = ({ functionName }) => functionName && held;
  const { StatusCode } = await new Lambda(runtime.clientConfig).invoke({
    FunctionName: stack.valueOf(stack.fn.functionName),
    InvocationType: 'Event',
    Payload: JSON.stringify({ Records: [{ body: 'x' }] }),
  });
  expect([StatusCode, events('invoked')]).toEqual([202, []]);
  held.open();
  await runtime.idle();
  expect(events('invoked')).toHaveLength(1);
});
