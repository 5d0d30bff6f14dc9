import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { App, Duration, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { sqsHandler } from '../../lib/client';
import { sqsEvent } from '../../lib/testing';
import { resourcesAt } from '../contract/contract';
import { tempFile } from '../support/command';
import { depthOf, gate, sendAll } from '../support/queues';
import { deployStack, testRuntime } from '../support/runtime';

const routesTo = (to) => defineRoutes({ headers: { type: 'string' }, routes: [{ name: 'all', when: {}, to }] });

/**
 * One function on two queues: the construct feeds it `own`, and an event source with the props `source` feeds it `added`.
 * It always fails "poison". At the first receive it fails "flaky".
 */
async function deployed({ source = {}, options = {}, fifo = false } = {}) {
  const log = tempFile('runs', '');
  const code = tempFile(
    'index.js',
    `const { sqsHandler } = require(${JSON.stringify(join(__dirname, '../../dist/client'))});
    exports.handler = sqsHandler({
      ...${JSON.stringify(options)},
      handler({ body }, { receiveCount }) {
        require('node:fs').appendFileSync(process.env.LOG, body + ' ');
        if (body === 'poison' || (body === 'flaky' && receiveCount === 1)) throw new Error('no');
      },
    });`,
  );
  const local = await testRuntime();
  const {
    added,
    own,
    valueOf: resolve,
  } = await deployStack(local.runtime, (stack) => {
    const lambda = new LambdaFunction(stack, 'Consumer', {
      functionName: 'consumer',
      runtime: Runtime.NODEJS_24_X,
      handler: 'index.handler',
      timeout: Duration.seconds(20),
      code: Code.fromAsset(dirname(code)),
      environment: { LOG: log },
    });
    const destinations = { own: { function: lambda, maxReceiveCount: 2 } };
    const router = new ContentRouter(stack, 'Router', { routes: routesTo('own'), destinations });
    const deadLetterQueue = { queue: new Queue(stack, 'Dead', { fifo }), maxReceiveCount: 2 };
    const added = new Queue(stack, 'Added', { fifo, deadLetterQueue });
    lambda.addEventSource(new SqsEventSource(added, source));
    return { added, own: router.queue('own') };
  });

  /** Sends one batch. On a FIFO queue, a body that starts with "other" is in a group of its own. */
  async function outcomeOf(queue, ...bodies) {
    const ids = (body) => ({ MessageGroupId: body.startsWith('other') ? body : 'g', MessageDeduplicationId: body });
    const entries = bodies.map((MessageBody) => ({ MessageBody, ...(fifo && ids(MessageBody)) }));
    await sendAll(local.sqs, resolve(queue.queueUrl), entries);
    await local.aws.idle();
    return {
      runs: readFileSync(log, 'utf8').trim().split(' '),
      dead: (await local.aws.messages(queue.deadLetterQueue.queue)).map(({ body }) => body),
      errors: local
        .events('invoked')
        .flatMap(({ functionName, error }) => (functionName === 'consumer' && error) || []),
    };
  }
  return { ...local, added, own, outcomeOf };
}

describe('on a stock SqsEventSource', () => {
  const alone = { runs: ['a', 'poison', 'b', 'poison'], dead: ['poison'] };

  it.each([{}, { reportBatchItemFailures: true }])(
    'a failed message is retried and dead-lettered alone (%j)',
    async (source) => {
      const { outcomeOf, added } = await deployed({ source });
      const outcome = await outcomeOf(added, 'a', 'poison', 'b');
      expect(outcome).toMatchObject(alone);
      expect(outcome.errors[0]).toMatch(/1 of 3 messages.*reportBatchItemFailures/);
    },
  );

  it('a FIFO group goes on from its first failure, and other groups run once', async () => {
    const { outcomeOf, added } = await deployed({ fifo: true });
    const { runs, dead } = await outcomeOf(added, 'a', 'flaky', 'other', 'b');
    expect(runs.filter((body) => body !== 'other')).toEqual(['a', 'flaky', 'flaky', 'b']);
    expect([runs.length, dead]).toEqual([5, []]);
  });

  it('a failed message is kept although SQS will not delete the others', async () => {
    const { outcomeOf, added, runtime, events } = await deployed();
    runtime.faults.failEntry = ({ action }) => action === 'DeleteMessageBatch';
    expect(await outcomeOf(added, 'a', 'flaky')).toMatchObject({ runs: ['a', 'flaky', 'a', 'flaky'], dead: [] });
    expect(events('log').some(({ line }) => line.includes('Could not delete it, so it may come back'))).toBe(true);
  });

  it('an attached sqsHandler keeps what failed, as it does when it is deployed', async () => {
    const { outcomeOf, added, aws } = await deployed();
    const runs = [];
    const handler = ({ body }) => runs.push(body) && body === 'poison' && Promise.reject(new Error('no'));
    aws.attach(added, sqsHandler({ handler, onError() {} }));
    expect({ ...(await outcomeOf(added, 'a', 'poison', 'b')), runs }).toMatchObject(alone);
  });

  it('a failure is no invocation error once the handler is told that the source reports failures', async () => {
    const reports = { reportBatchItemFailures: true };
    const { outcomeOf, added } = await deployed({ source: reports, options: reports });
    expect(await outcomeOf(added, 'a', 'poison', 'b')).toEqual({ ...alone, errors: [] });
  });
});

describe('a function destination', () => {
  it('fails a message with no invocation error, and no call but to record why', async () => {
    const { outcomeOf, own, events } = await deployed();
    expect(await outcomeOf(own, 'a', 'poison')).toEqual({
      runs: ['a', 'poison', 'poison'],
      dead: ['poison'],
      errors: [],
    });
    const calls = events('call').flatMap(({ functionName, action }) => (functionName === 'consumer' ? action : []));
    expect(calls).toEqual(['ListQueueTags', 'PutItem', 'PutItem']);
  });

  it("takes a bounded part of the function's environment, behind an alias too", () => {
    const stack = new Stack(new App(), 'Shop');
    const code = Code.fromInline('exports.handler = () => {}');
    const lambda = new LambdaFunction(stack, 'Fn', { runtime: Runtime.NODEJS_24_X, handler: 'index.handler', code });
    const [alias, names] = [lambda.addAlias('live'), [...'abcdefgh']];
    const destinations = Object.fromEntries(names.map((name) => [name, { function: alias }]));
    new ContentRouter(stack, 'Router', { routes: routesTo(names), destinations });
    const { Properties } = Template.fromStack(stack).toJSON().Resources[stack.getLogicalId(lambda.node.defaultChild)];
    expect(JSON.stringify(Properties.Environment.Variables).match(/"Arn"/g)).toHaveLength(5);
  });
});

it('deletes what has succeeded before a handler that hangs times the function out', async () => {
  const { runtime, sqs } = await testRuntime();
  const { QueueUrl, arn, sendBatch, receive } = await resourcesAt(runtime.clientConfig).queue();
  await sendBatch(['a', 'hung', 'b'].map((MessageBody) => ({ MessageBody })));
  const Records = (await receive({ MaxNumberOfMessages: 3 })).map(({ MessageId, ReceiptHandle, Body }) => ({
    messageId: MessageId,
    receiptHandle: ReceiptHandle,
    body: Body,
    attributes: {},
    eventSourceARN: arn,
  }));
  vi.stubEnv('_HANDLER', 'index.handler').stubEnv('AWS_ENDPOINT_URL', runtime.endpoint);
  onTestFinished(() => void vi.unstubAllEnvs());
  const hung = gate();
  const handler = sqsHandler({ handler: ({ body }) => body === 'hung' && hung, onError() {} });
  const invocation = handler({ Records }, { getRemainingTimeInMillis: () => 600 });
  await expect.poll(() => depthOf(sqs, QueueUrl)).toBe(1);
  hung.open();
  expect(await invocation).toEqual({ batchItemFailures: [] });
});

it("gives a unit test batchItemFailures, also with a function's name and context", async () => {
  vi.stubEnv('AWS_LAMBDA_FUNCTION_NAME', 'billing');
  onTestFinished(() => void vi.unstubAllEnvs());
  const event = sqsEvent([{ body: '{}' }, { body: 'not JSON' }]);
  const context = { awsRequestId: 'r', functionName: 'billing', getRemainingTimeInMillis: () => 3000 };
  expect(await sqsHandler({ parse: JSON.parse, handler() {}, onError() {} })(event, context)).toStrictEqual({
    batchItemFailures: [{ itemIdentifier: event.Records[1].messageId }],
  });
});

it.each([
  [{ Records: [{ EventSource: 'aws:sns', Sns: { Message: 'x' } }] }, /an SNS event.*\{ function \}/],
  [{ Records: [{ eventSource: 'aws:s3', s3: {} }] }, /an S3 event.*notifications/],
  [{ Records: [{ eventSource: 'aws:kinesis', kinesis: {} }] }, /a Kinesis event/],
  [{ Records: [{ eventSource: 'aws:dynamodb', dynamodb: {} }] }, /a DynamoDB stream event/],
  [{ Records: [{ eventSource: 'aws:\u001b[2J' }] }, /an event from "aws:\\u001b\[2J"/],
  [{ source: 'shop', 'detail-type': 'placed', detail: {} }, /an EventBridge event.*target/],
  [{ httpMethod: 'POST', requestContext: {}, body: '{}' }, /an HTTP request.*API Gateway/],
  [{ version: '2.0', requestContext: { http: {} } }, /an HTTP request/],
  [sqsEvent([{}]).Records, /a list.*EventBridge Pipes/],
  [undefined, /no event.*sqsEvent/],
  [null, /no event/],
  [{}, /no SQS records.*sqsEvent/],
  [{ Records: [...sqsEvent([{}]).Records, null] }, /no SQS records/],
])('names an event that is not from SQS, and runs nothing: %#', async (event, problem) => {
  const runs = [];
  await expect(sqsHandler({ handler: (message) => runs.push(message) })(event)).rejects.toThrow(problem);
  expect(runs).toEqual([]);
});
