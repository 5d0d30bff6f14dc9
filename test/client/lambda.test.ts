import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter, IdempotencyTable } from '../../lib/cdk';
import { createPublisher, sqsHandler } from '../../lib/client';
import { tempFile } from '../support/command';
import { grantedClients, grantRoles } from '../support/granted';
import { deployStack, testRuntime } from '../support/runtime';

const routes = defineRoutes({ headers: { type: 'string' }, routes: [{ name: 'all', when: {}, to: 'work' }] });

/** A function that logs each run, and fails the first run of the body "flaky". */
async function deployed(props) {
  const log = tempFile('runs', '');
  const code = tempFile(
    'index.js',
    `const { appendFileSync, readFileSync } = require('node:fs');
    const { sqsHandler, dynamoDbStore } = require(${JSON.stringify(join(__dirname, '../../dist/client'))});
    exports.handler = sqsHandler({
      idempotency: dynamoDbStore({ tableName: process.env.TABLE }),
      handler(message) {
        const fails = message.body === 'flaky' && !readFileSync(process.env.LOG, 'utf8').includes('flaky');
        appendFileSync(process.env.LOG, JSON.stringify(message) + '\\n');
        if (fails) throw new Error('not yet');
      },
    });`,
  );
  const { runtime, events } = await testRuntime();
  const {
    router,
    roles,
    valueOf: resolve,
  } = await deployStack(runtime, (stack) => {
    const router = new ContentRouter(stack, 'Router', { routes, ...props });
    const table = new IdempotencyTable(stack, 'Seen');
    const lambda = new LambdaFunction(stack, 'Consumer', {
      runtime: Runtime.NODEJS_24_X,
      handler: 'index.handler',
      code: Code.fromAsset(dirname(code)),
      environment: { TABLE: table.tableName, LOG: log },
      events: [new SqsEventSource(router.queue('work'), { reportBatchItemFailures: true })],
    });
    table.grantReadWrite(lambda);
    return { router, roles: grantRoles(stack, router) };
  });
  const { producerSns: sns } = grantedClients(runtime, roles, resolve);
  const { publish } = createPublisher({ routes, topicArn: resolve(router.topic.topicArn), sns });
  const runs = async () => {
    await runtime.idle();
    expect(events('denied')).toEqual([]);
    return readFileSync(log, 'utf8').trim().split('\n').map(JSON.parse);
  };
  return { publish, runs };
}

it.each([true, false])('retries only what failed, and skips duplicates (raw: %s)', async (rawMessageDelivery) => {
  const { publish, runs } = await deployed({ destinations: { work: { rawMessageDelivery } } });
  const headers = { type: 'a', count: 2 };
  await Promise.all(['a', 'flaky', 'b'].map((id) => publish({ id, headers, body: id })));
  await runs();
  await publish({ id: 'a', headers, body: 'a' });
  const sorted = (await runs()).sort((a, b) => a.id.localeCompare(b.id));
  expect(sorted).toEqual(['a', 'b', 'flaky', 'flaky'].map((id) => ({ id, headers, body: id })));
});

it('stops a FIFO group at its first failure', async () => {
  const { publish, runs } = await deployed({ fifo: true });
  await Promise.all(['a', 'flaky', 'b', 'c'].map((body) => publish({ body, groupId: 'g' })));
  expect((await runs()).map(({ body }) => body)).toEqual(['a', 'flaky', 'flaky', 'b', 'c']);
});

it('starts no message just before the timeout, and reports those as failed', async () => {
  const record = (messageId) => ({ messageId, body: 'x', attributes: {}, eventSourceARN: 'arn:aws:sqs:r:0:q' });
  const remaining = [5000, 100];
  const handler = sqsHandler({ concurrency: 1, handler: () => remaining.shift() });
  expect(await handler({ Records: ['a', 'b'].map(record) }, { getRemainingTimeInMillis: () => remaining[0] })).toEqual({
    batchItemFailures: [{ itemIdentifier: 'b' }],
  });
});
