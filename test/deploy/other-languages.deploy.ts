// The Python of docs/other-languages.md, as printed, with boto3 against the local runtime.

import { readFileSync } from 'node:fs';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { consume, memoryStore } from '../../lib/client';
import { depthOf } from '../support/queues';
import { testRouter } from '../support/router';
import { run } from './tools';

const page = readFileSync('docs/other-languages.md', 'utf8');
const [producer, consumer] = [...page.matchAll(/^```python\n(.*?)^```$/gms)].map(([, code]) => code);
const producerWithoutId = producer.replace(/^.*"sns-router\.id".*\n/m, '');

async function setUp(rawMessageDelivery = true) {
  const routes = [{ name: 'small', when: { type: 'order.placed', amount: { lt: 100 } }, to: 'orders' }];
  const router = await testRouter(
    { headers: { type: 'string', amount: 'number' }, routes },
    { destinations: { orders: { rawMessageDelivery, maxReceiveCount: 2 } } },
  );
  const { sqs } = router;
  const queueUrl = router.url('orders');
  const python = (code, env = {}) =>
    run('python3', ['-c', code], {
      AWS_ENDPOINT_URL: router.runtime.clientConfig.endpoint,
      AWS_ACCESS_KEY_ID: 'test',
      AWS_SECRET_ACCESS_KEY: 'test',
      AWS_DEFAULT_REGION: 'us-east-1',
      AWS_EC2_METADATA_DISABLED: 'true',
      TOPIC_ARN: router.topicArn,
      QUEUE_URL: queueUrl,
      ...env,
    });
  /** Runs the idempotent consumer until the queue is empty. */
  async function drain(options = {}) {
    const [handled, errors] = [[], []];
    const running = consume({
      sqs,
      queueUrl,
      idempotency: memoryStore(),
      parse: JSON.parse,
      retrySeconds: () => 0,
      handler: ({ id }) => void handled.push(id),
      onError: (error) => errors.push(error),
      ...options,
    });
    onTestFinished(() => running.stop());
    await vi.waitFor(async () => expect(await depthOf(sqs, queueUrl)).toBe(0), 30_000);
    await running.stop();
    return { handled, errors, deadLetters: await depthOf(sqs, router.deadLettersOf('orders')) };
  }
  return { router, queueUrl, python, drain };
}

it.each([true, false])('routes from the Python producer to the Python consumer, with raw delivery %s', async (raw) => {
  const { router, queueUrl, python } = await setUp(raw);
  await python(producer);
  expect(await python(consumer, { ENVELOPED: raw ? '' : '1' })).toBe('placed-1042 order.placed 40\n');
  expect(await router.received('unmatched')).toEqual([]);
  expect(await depthOf(router.sqs, queueUrl)).toBe(0);
});

it.each([true, false])('keeps a message with no id, and names each way out, with raw delivery %s', async (raw) => {
  const { python, drain } = await setUp(raw);
  await python(producerWithoutId);
  const { errors, ...rest } = await drain();
  expect(rest).toEqual({ handled: [], deadLetters: 1 });
  expect(errors.map(({ code }) => code)).toEqual(['no-id', 'no-id']);
  expect(errors[0].message).toMatch(/sns-router\.id.*idOf.*rawMessageDelivery: false.*other-languages\.md#ids/);
  expect(page).toContain('\n## Ids\n');
});

it.each([
  ['sns-router.id', producer, {}],
  ['an idOf that reads the body', producerWithoutId, { idOf: ({ body }) => `placed-${body.number}` }],
])("handles a producer's retry once with %s", async (_, code, options) => {
  const { router, queueUrl, python, drain } = await setUp();
  await python(code + code);
  expect(await depthOf(router.sqs, queueUrl)).toBe(2);
  expect(await drain(options)).toEqual({ handled: ['placed-1042'], errors: [], deadLetters: 0 });
});

it("handles a repeated envelope once by SNS's message id", async () => {
  const { router, queueUrl, python, drain } = await setUp(false);
  await python(producerWithoutId);
  const [{ Body }] = await router.received('orders');
  for (const MessageBody of [Body, Body])
    await router.sqs.send(new SendMessageCommand({ QueueUrl: queueUrl, MessageBody }));
  const handled = [JSON.parse(Body).MessageId];
  expect(await drain({ idOf: ({ id }) => id })).toEqual({ handled, errors: [], deadLetters: 0 });
});
