import { readFileSync } from 'node:fs';
import { PublishCommand } from '@aws-sdk/client-sns';
import { CfnParameter } from 'aws-cdk-lib';
import { AnyPrincipal, Effect, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, it } from 'vitest';
import { attributesOf } from '../support/messages';
import { receiveAll } from '../support/runtime';
import { operatedRouter, tableWith } from '../support/stack-command';

const TABLE = tableWith({ name: 'out', when: { type: 'out' }, to: ['partner', 'orders'] });
const HOPS = 'sns-router.hops';
const urlOf = ({ directory }, name) => directory.get('orders').url.replace(/[^/]+$/, name);
const take = async (router, name) => {
  await router.runtime.idle();
  return receiveAll(router.sqs, urlOf(router, name));
};
const reasonOf = ({ MessageAttributes }) => JSON.parse(MessageAttributes['sns-router.unmatched'].StringValue).reason;

/** A topic, with a queue that shows the envelopes that it gets. */
function partner(stack, { fifo = undefined, denied = false } = {}) {
  const topic = new Topic(stack, 'Partner', { fifo });
  topic.addSubscription(new SqsSubscription(new Queue(stack, 'Seen', { queueName: fifo ? 'seen.fifo' : 'seen' })));
  const deny = { effect: Effect.DENY, principals: [new AnyPrincipal()], actions: ['sns:Publish'] };
  if (denied) topic.addToResourcePolicy(new PolicyStatement({ ...deny, resources: [topic.topicArn] }));
  return { fifo, destinations: { partner: { topic } } };
}

it("keeps the SNS client out of the router Lambda's main bundle", () => {
  const bundle = (name) => readFileSync(`dist/lambda/router/${name}.js`, 'utf8');
  expect(['index', 'topic'].map((name) => bundle(name).includes('AmazonSimpleNotificationService'))).toEqual([
    false,
    true,
  ]);
});

it('passes a message on to a topic unchanged but for its hop count, with the safety net off too', async () => {
  const router = await operatedRouter(TABLE, (stack) => ({ ...partner(stack), safetyNet: false }));
  const traces = ['a', 'b'].map((digit) => `Root=1-00000000-${digit.repeat(24)}`);
  const MessageAttributes = {
    ...attributesOf({ type: 'out', amount: 5 }),
    bytes: { DataType: 'Binary', BinaryValue: Uint8Array.of(0, 255) },
  };
  for (const trace of traces) {
    const input = { TopicArn: router.topicArn, Message: trace, Subject: 'Hi', MessageGroupId: 'g', MessageAttributes };
    const command = new PublishCommand(input);
    const traced = (next) => (call) => {
      call.request.headers['X-Amzn-Trace-Id'] = trace;
      return next(call);
    };
    command.middlewareStack.add(traced, { step: 'build' });
    await router.sns.send(command);
  }
  const seen = await take(router, 'seen');
  expect(seen.map(({ Attributes }) => Attributes.AWSTraceHeader).sort()).toEqual(traces);
  for (const { Body, Attributes } of seen) {
    expect(Attributes.MessageGroupId).toBe('g');
    expect(JSON.parse(Body)).toMatchObject({ Message: Attributes.AWSTraceHeader, Subject: 'Hi' });
    expect(JSON.parse(Body).MessageAttributes).toEqual({
      type: { Type: 'String', Value: 'out' },
      amount: { Type: 'Number', Value: '5' },
      bytes: { Type: 'Binary', Value: 'AP8=' },
      [HOPS]: { Type: 'Number', Value: '1' },
    });
  }
  expect(await router.received('orders')).toHaveLength(2);
});

it('keeps what a FIFO topic denies in its own dead-letter queue, and redrives it there alone, in order', async () => {
  const router = await operatedRouter(TABLE, (stack) => partner(stack, { fifo: true, denied: true }));
  const publish = async (bodies) => {
    for (const body of bodies)
      await router.publish({ type: 'out', ErrorCode: 'theirs' }, body, {
        MessageGroupId: 'g',
        MessageDeduplicationId: body,
      });
  };
  await publish(['1', '2', '3']);
  expect(await router.received('orders')).toHaveLength(3);
  const status = await router.run('status');
  expect(status).toMatchObject({ status: 1, stdout: expect.stringMatching(/partner +- +- +- +3\n/) });
  expect(status.stdout).not.toContain('not compared');

  await router.redeploy(TABLE, (stack) => partner(stack, { fifo: true }));
  expect(await router.json('redrive', '--destination', 'partner')).toMatchObject({ status: 0, to: { partner: 3 } });
  await publish(['4', '5', '6']);
  const seen = (await take(router, 'seen.fifo')).map(({ Body }) => JSON.parse(Body));
  expect(seen.map(({ Message }) => Message).join('')).toBe('123456');
  expect(Object.keys(seen[0].MessageAttributes)).toEqual(['type', 'ErrorCode', HOPS]);
  expect(await router.received('orders')).toHaveLength(3);
});

it('parks a message that goes round a cycle which synth cannot see', async () => {
  const router = await operatedRouter(TABLE);
  // Its own topic, by an ARN that only the deploy puts together.
  await router.redeploy(TABLE, (stack) => {
    const name = new CfnParameter(stack, 'Name', { default: router.topicArn.split(':').at(-1) }).valueAsString;
    const topic = Topic.fromTopicArn(stack, 'Next', stack.formatArn({ service: 'sns', resource: name }));
    return { destinations: { partner: { topic } } };
  });
  await router.publish({ type: 'out' });
  const parked = await router.received('unmatched');
  expect(parked.map(reasonOf)).toEqual([expect.stringMatching(/^too-many-hops: /)]);
  expect(parked[0].MessageAttributes[HOPS].StringValue).toBe('8');
  expect(await router.received('orders')).toHaveLength(9);
  expect(router.count('Unroutable')).toBe(1);
});

it("repeats a subscriber's dead letter to the other subscribers only when forced", async () => {
  const router = await operatedRouter(TABLE, (stack) => {
    const queues = ['one', 'two'].map((queueName) => new Queue(stack, queueName, { queueName }));
    return {
      destinations: { partner: { group: 'out', subscribers: queues.map((queue) => new SqsSubscription(queue)) } },
    };
  });
  router.runtime.faults.denyQueue = (name) => name === 'two';
  await router.publish({ type: 'out' }, 'text', { Subject: 'Hi' });
  expect(await take(router, 'one')).toHaveLength(1);
  delete router.runtime.faults.denyQueue;

  expect((await router.run('status')).stdout).toMatch(/partner +- +- +1 +0\n/);
  const refused = await router.run('redrive', '--destination', 'partner');
  expect(refused).toMatchObject({ status: 1, stdout: expect.stringContaining('other-subscribers') });
  expect(await take(router, 'one')).toEqual([]);
  expect(await router.json('redrive', '--destination', 'partner', '--force')).toMatchObject({ status: 0, redriven: 1 });
  const [{ Body }] = await take(router, 'two');
  expect(JSON.parse(Body)).toMatchObject({ Message: 'text', Subject: 'Hi' });
  expect(Object.keys(JSON.parse(Body).MessageAttributes)).toEqual(['type']);
});

it('dead-letters only the message that a function fails on, and sends it on once the destination has subscribers', async () => {
  const code = `exports.handler = async ({ Records }) => ({
    batchItemFailures: Records.filter(({ body }) => body === 'bad').map(({ messageId }) => ({ itemIdentifier: messageId })),
  });`;
  const router = await operatedRouter(TABLE, (stack) => {
    const props = { runtime: Runtime.NODEJS_24_X, handler: 'index.handler', code: Code.fromInline(code) };
    return { destinations: { partner: { function: new LambdaFunction(stack, 'Fn', props), maxReceiveCount: 1 } } };
  });
  await Promise.all(['good', 'bad'].map((body) => router.publish({ type: 'out' }, body)));
  await router.runtime.idle();
  expect((await router.run('status')).stdout).toMatch(/partner +0 +0 +1 +0\n/);

  await router.redeploy(TABLE, (stack) => {
    const subscribers = [new SqsSubscription(new Queue(stack, 'Seen', { queueName: 'seen' }))];
    return { destinations: { partner: { subscribers } } };
  });
  await router.publish({ type: 'out' }, 'later');
  expect(await router.json('redrive', '--destination', 'partner')).toMatchObject({ status: 0, redriven: 1 });
  expect((await take(router, 'seen')).map(({ Body }) => JSON.parse(Body).Message).sort()).toEqual(['bad', 'later']);
});

it.each([false, true])(
  'passes on a message with ten attributes unless a cycle could hide (imported: %s)',
  async (imported) => {
    const router = await operatedRouter(TABLE, (stack) => {
      const { topic } = partner(stack).destinations.partner;
      return {
        destinations: { partner: { topic: imported ? Topic.fromTopicArn(stack, 'Theirs', topic.topicArn) : topic } },
      };
    });
    const headers = { type: 'out', ...Object.fromEntries([...'abcdefghi'].map((name) => [name, 'x'])) };
    await router.publish(headers);
    if (imported) {
      expect(await take(router, 'seen')).toEqual([]);
      expect((await router.run('unmatched')).stdout).toContain('too-many-attributes');
      expect(await router.json('redrive', router.file)).toMatchObject({ status: 0, to: { partner: 1 } });
    }
    const seen = (await take(router, 'seen')).map(({ Body }) => Object.keys(JSON.parse(Body).MessageAttributes));
    expect(seen).toEqual([Object.keys(headers)]);
    expect(await router.received('orders')).toHaveLength(1);
  },
);
