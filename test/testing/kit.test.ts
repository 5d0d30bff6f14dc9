import { SQS } from '@aws-sdk/client-sqs';
import { App, Duration, Stack } from 'aws-cdk-lib';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { afterAll, beforeAll, beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { sqsHandler } from '../../lib/client';
import { type Deployment, type LocalAws, sqsEvent, startLocal } from '../../lib/testing';
import { startKit } from '../support/kit';

const HANDLER = `const { SQS } = require('@aws-sdk/client-sqs');
exports.handler = async ({ Records: [{ body }] }) => {
  console.log('got', body);
  if (body === 'throw') throw new Error('out of stock');
  if (body === 'unknown') await new SQS().listDeadLetterSourceQueues({ QueueUrl: process.env.OUT }).catch(() => {});
  if (body === 'forbidden') await new SQS().sendMessage({ QueueUrl: process.env.SECRET, MessageBody: body }).catch(() => {});
  await new SQS().sendMessage({ QueueUrl: process.env.OUT, MessageBody: body });
};`;

const stack = new Stack(new App(), 'Shop');
const routes = defineRoutes({
  headers: { type: 'string' },
  routes: ['work', 'kept'].map((name) => ({ name, when: { type: name }, to: name })),
});
const router = new ContentRouter(stack, 'Router', { routes });
const [out, secret, enveloped] = ['Out', 'Secret', 'Enveloped'].map((id) => new Queue(stack, id));
const delayed = new Queue(stack, 'Delayed', { deliveryDelay: Duration.minutes(15) });
const plain = new Topic(stack, 'Plain');
for (const queue of [enveloped, delayed]) plain.addSubscription(new SqsSubscription(queue));
const fifo = new Topic(stack, 'Fifo', { fifo: true });
const ordered = new Queue(stack, 'Ordered', { fifo: true });
fifo.addSubscription(new SqsSubscription(ordered));
const worker = new LambdaFunction(stack, 'Worker', {
  runtime: Runtime.NODEJS_22_X,
  handler: 'index.handler',
  code: Code.fromInline(HANDLER),
  timeout: Duration.seconds(20),
  environment: { OUT: out.queueUrl, SECRET: secret.queueUrl },
  events: [new SqsEventSource(router.queue('work'), { maxBatchingWindow: Duration.minutes(5) })],
});
out.grantSendMessages(worker);

let aws: LocalAws;
let resolve: Deployment['resolve'];
let printed = [];
const work = (body) => aws.publish(router.topic, { headers: { type: 'work' }, body });
const bodies = async (queue) => (await aws.messages(queue)).map(({ body }) => body);

beforeAll(async () => {
  aws = await startLocal();
  ({ resolve } = await aws.deploy(stack));
});
beforeEach(async () => {
  printed = [];
  vi.spyOn(console, 'log').mockImplementation((line) => printed.push(line));
  await aws.reset();
});
afterAll(() => aws.close());

it('runs a router and its consumer, and empties the queue that it reads', async () => {
  await work({ total: 40 });
  await aws.idle();
  expect(await bodies(out)).toEqual(['{"total":40}']);
  expect(await bodies(out)).toEqual([]);
  expect(aws.skipped()).toEqual([]);
});

it('reads the same message from raw, enveloped and parked delivery', async () => {
  const sent = (type, more = {}) => ({
    id: 'a',
    body: 'text',
    headers: { type, n: 4, tags: ['x'], bytes: Buffer.from('b'), ...more },
  });
  const many = Object.fromEntries([...'abcdefgh'].map((name) => [name, name]));
  await aws.publish(plain, { ...sent('kept'), subject: 'Hello' });
  for (const message of [sent('kept'), sent('other'), sent('other', many)]) await aws.publish(router.topic, message);
  await aws.idle();
  expect(await aws.messages(router.queue('kept'))).toEqual([sent('kept')]);
  expect(await aws.messages(enveloped)).toEqual([sent('kept')]);
  const reason = expect.any(String);
  const parked = await aws.messages(router.unmatchedQueue);
  expect(parked).toHaveLength(2);
  expect(parked).toEqual(
    expect.arrayContaining([
      { ...sent('other'), reason },
      { ...sent('other', many), reason },
    ]),
  );
});

it('reads metrics and alarms, and forgets them on reset', async () => {
  const state = () => [
    aws.metric(router.metricUnroutable('other')),
    aws.alarms().some(({ state }) => state === 'ALARM'),
  ];
  await aws.publish(router.topic, { headers: { type: 'other' } });
  await aws.idle();
  expect(state()).toEqual([1, true]);
  expect(aws.metric(router.topic.metricNumberOfMessagesPublished())).toBe(1);
  await aws.reset();
  expect(state()).toEqual([0, false]);
  expect(await bodies(router.unmatchedQueue)).toEqual([]);
});

it('takes an id again on a FIFO topic only after a reset', async () => {
  const send = (body) => aws.publish(fifo, { id: 'same', groupId: 'g', body });
  await send('first');
  await send('duplicate');
  expect(await bodies(ordered)).toEqual(['first']);
  await aws.reset();
  await send('again');
  expect(await bodies(ordered)).toEqual(['again']);
});

it("keeps a function's logs and error to itself, and retries at once up to the dead-letter queue", async () => {
  await work('throw');
  await aws.idle();
  expect(await bodies(router.deadLetterQueue('work'))).toEqual(['throw']);
  expect(printed).toEqual([]);
  expect(aws.logs().join('\n')).toMatch(/\[Shop-Worker.*\] got throw/);
  expect(aws.logs().join('\n')).toMatch(/Error: out of stock\n.*at .*index\.js:4/);
  await aws.reset();
  expect(aws.logs()).toEqual([]);
});

it('prints logs as they come, on request', async () => {
  const { aws: own } = await startKit({ printLogs: true });
  await own.deploy(stack);
  await own.publish(router.topic, { headers: { type: 'work' }, body: 'aloud' });
  await own.idle();
  expect(printed).toContainEqual(expect.stringMatching(/got aloud$/));
});

it('fails once for a denied call, with the action and the role, even if the function catches the error', async () => {
  await work('forbidden');
  await expect(aws.idle()).rejects.toThrow(`role ${resolve(worker.role.roleName)} was denied sqs:SendMessage`);
  await aws.idle();
});

it('fails for a call that the runtime lacks', async () => {
  await work('unknown');
  await expect(aws.idle()).rejects.toThrow(/Shop-Worker.*sqs:ListDeadLetterSourceQueues/);
});

it("gives messages to an attached handler in place of the queue's function, until it is detached", async () => {
  const seen = [];
  const detach = aws.attach(router.queue('work'), async ({ Records }) => {
    await new Promise((done) => setTimeout(done, 30));
    seen.push(Records[0].body);
  });
  await work('mine');
  await aws.idle();
  await detach();
  await work('theirs');
  await aws.idle();
  expect([seen, await bodies(out)]).toEqual([['mine'], ['theirs']]);
});

it("does not wait out a queue's delay, and passes on the subject", async () => {
  const subjects = [];
  onTestFinished(aws.attach(delayed, sqsHandler({ handler: (_message, { subject }) => void subjects.push(subject) })));
  await aws.publish(plain, { subject: 'Hello' });
  await aws.idle();
  expect(subjects).toEqual(['Hello']);
});

it('fails with the error of a message that would be retried for ever', async () => {
  onTestFinished(aws.attach(enveloped, () => Promise.reject(new Error('poison'))));
  await aws.publish(plain, {});
  await expect(aws.idle()).rejects.toThrow(/Shop-Enveloped.* has no dead-letter queue\. poison/);
});

it('names the work that does not end, and closes all the same', async () => {
  const own = await startLocal();
  onTestFinished(() => own.close());
  const small = new Stack(new App(), 'Small');
  const queue = new Queue(small, 'Stuck');
  const QueueUrl = (await own.deploy(small)).resolve(queue.queueUrl);
  own.attach(queue, () => new Promise(() => {}));
  vi.stubEnv('AWS_USE_FIPS_ENDPOINT', 'true');
  onTestFinished(() => vi.unstubAllEnvs());
  const sqs = new SQS({ ...own.clientConfig, maxAttempts: 1 });
  await sqs.sendMessage({ QueueUrl, MessageBody: 'x' });
  await expect(own.idle({ timeoutSeconds: 0.05 })).rejects.toThrow(/did not end.*Small-Stuck.* has 1 left/);
  await expect(own.messages(out)).rejects.toThrow('The stack Shop is not deployed');
  await own.close();
  await expect(own.idle()).rejects.toThrow('closed');
  await expect(sqs.listQueues({})).rejects.toThrow(/ECONNRE|hang up/);
});

it.each([true, false])(
  'builds an event that a consumer reads, with rawMessageDelivery %s',
  async (rawMessageDelivery) => {
    const seen = [];
    const event = sqsEvent([{ id: 'a', headers: { type: 't', n: 4 }, body: { total: 40 } }], { rawMessageDelivery });
    await sqsHandler({ handler: (message) => void seen.push(message) })(event);
    expect(seen).toEqual([{ id: 'a', headers: { type: 't', n: 4 }, body: '{"total":40}' }]);
    expect(event.Records[0].body.includes('Notification')).toBe(!rawMessageDelivery);
  },
);

it('says that the timers are fake, where it would otherwise wait for ever', async () => {
  onTestFinished(() => void vi.useRealTimers());
  vi.useFakeTimers();
  await expect(aws.idle()).rejects.toThrow('The timers are fake');
});

it('refuses to publish a header that SNS refuses', async () => {
  await expect(aws.publish(plain, { headers: { mood: '🎉' } })).rejects.toThrow(
    '"mood" holds a character above U+FFFF',
  );
});
