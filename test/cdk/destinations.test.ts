import { App, Duration, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { Topic } from 'aws-cdk-lib/aws-sns';
import {
  EmailSubscription,
  LambdaSubscription,
  SqsSubscription,
  UrlSubscription,
} from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';

const routes = defineRoutes({
  headers: { type: 'string' },
  routes: [{ name: 'r', when: { type: 'a' }, to: 'review' }],
});
const env = { account: '111111111111', region: 'eu-west-1' };
const newStack = (app = new App(), id = 'Test', at = env) => new Stack(app, id, { env: at });
const router = (stack, review, props = {}, id = 'Router') =>
  new ContentRouter(stack, id, { routes, destinations: { review }, ...props });
const functionOf = (stack, seconds) =>
  new LambdaFunction(stack, 'Fn', {
    runtime: Runtime.NODEJS_24_X,
    handler: 'index.handler',
    code: Code.fromInline('exports.handler = async () => {};'),
    timeout: Duration.seconds(seconds),
  });
const email = () => new EmailSubscription('oncall@example.com');

function synth(define, stack = newStack()) {
  define(stack);
  const { Resources } = Template.fromStack(stack).toJSON();
  const ids = (type, part = 'Toreview') =>
    Object.keys(Resources).filter((id) => Resources[id].Type.endsWith(`::${type}`) && id.includes(part));
  const of = (type, part) => ids(type, part).map((id) => Resources[id].Properties);
  const warnings = stack.node
    .findAll()
    .flatMap(({ node }) => node.metadata.flatMap(({ type, data }) => (type === 'aws:cdk:warning' ? data : [])))
    .filter((text) => !text.includes('sns-router:noAlarmTopic'));
  const granted = (action) =>
    of('IAM::Policy', 'Handler')
      .flatMap(({ PolicyDocument }) => PolicyDocument.Statement)
      .flatMap(({ Action, Resource }) => ([Action].flat().includes(action) ? Resource : []));
  return { ids, of, warnings: [...new Set(warnings)], granted };
}

it('fits the queue to a function, and keeps the ids of an event source that was added by hand, which warns', () => {
  const manual = synth((stack) =>
    functionOf(stack, 60).addEventSource(new SqsEventSource(router(stack, {}).queue('review'))),
  );
  expect(manual.warnings).toEqual([expect.stringMatching(/60 seconds.* is 30.*review: \{ function \}/)]);

  const built = synth((stack) => router(stack, { function: functionOf(stack, 60) }));
  expect(built.warnings).toEqual([]);
  expect(built.of('Queue', 'ToreviewQueue')).toMatchObject([{ VisibilityTimeout: 360 }]);
  expect(built.of('EventSourceMapping', 'Fn')).toMatchObject([{ FunctionResponseTypes: ['ReportBatchItemFailures'] }]);
  for (const type of ['Queue', 'EventSourceMapping']) expect(built.ids(type)).toEqual(manual.ids(type));

  const subscribed = synth((stack) => router(stack, { subscribers: [email()] }));
  expect(subscribed.ids('Queue')).toEqual(manual.ids('Queue', 'ToreviewDeadLetters'));
});

it.each([
  ['an alias', (stack) => functionOf(stack, 20).addAlias('live'), 120],
  ['a function in another stack', (stack) => functionOf(newStack(stack.node.root, 'Other'), 1), 30],
  ['an imported function', (stack) => LambdaFunction.fromFunctionName(stack, 'Fn', 'theirs'), 5400],
])('fits the queue to %s', (_, make, VisibilityTimeout) => {
  const { of } = synth((stack) => router(stack, { function: make(stack) }));
  expect(of('Queue', 'ToreviewQueue')).toMatchObject([{ VisibilityTimeout }]);
});

it.each([
  [(stack) => ({ function: functionOf(stack, 60), queue: new Queue(stack, 'Q') }), {}, 'to 360 seconds'],
  [(stack) => ({ topic: new Topic(stack, 'T'), queueProps: {} }), {}, 'topic, which does not combine with queueProps'],
  [() => ({ subscribers: [] }), {}, 'at least one'],
  [() => ({ subscribers: [email()] }), { fifo: true }, 'A FIFO router cannot have subscribers'],
])('refuses a destination that could not work (%#)', (options, props, message) => {
  const stack = newStack();
  expect(() => router(stack, options(stack), props)).toThrow(message);
});

it("grants one topic and its key, and prints the statement for another account's", () => {
  const topicArn = 'arn:aws:sns:us-east-2:222222222222:theirs';
  const keyArn = 'arn:aws:kms:us-east-2:222222222222:key/1';
  const { of, granted, warnings } = synth((stack) => {
    const made = router(stack, { topic: Topic.fromTopicAttributes(stack, 'T', { topicArn, keyArn }) });
    expect(() => made.queue('review')).toThrow('no queue');
  });
  expect([granted('sns:Publish'), granted('kms:GenerateDataKey')]).toEqual([[topicArn], [keyArn]]);
  expect(warnings).toEqual([expect.stringMatching(/"sns:Publish".*RoleArn.*222222222222:theirs/)]);
  expect([of('Subscription').length, of('Queue').length, of('Alarm').length]).toEqual([0, 1, 2]);
});

it("lets the router's account publish to a topic that the app has in another", () => {
  const stack = newStack();
  const theirs = newStack(stack.node.root, 'Theirs', { account: '222222222222', region: 'us-east-2' });
  router(stack, { topic: new ContentRouter(theirs, 'Router', { routes }).topic });
  const policies = JSON.stringify(Template.fromStack(theirs).findResources('AWS::SNS::TopicPolicy'));
  expect(policies).toContain(':iam::111111111111:root');
});

it('gives subscribers an encrypted topic, a dead-letter queue and an alarm, and warns of what they can lose', () => {
  const { of, ids, warnings } = synth((stack) => {
    const own = new UrlSubscription('https://example.com/hook', { deadLetterQueue: new Queue(stack, 'Own') });
    const subscribers = [email(), own];
    router(stack, { subscribers }, { encryptionKey: new Key(stack, 'Key') });
  });
  const deadLetters = of('Subscription', '').flatMap(({ Protocol, RedrivePolicy }) =>
    Protocol === 'sqs' ? [] : [[Protocol, RedrivePolicy.deadLetterTargetArn['Fn::GetAtt'][0]]],
  );
  const [shared] = ids('Queue', 'ToreviewDeadLettersConsumer');
  expect(Object.fromEntries(deadLetters)).toEqual({ email: shared, https: ids('Queue', 'Own')[0] });
  expect(of('Topic')[0].KmsMasterKeyId).toBeDefined();
  expect(ids('Alarm', 'ToreviewDeliveryFailures')).toHaveLength(1);
  expect(warnings).toEqual([
    expect.stringMatching(/An email subscriber gets nothing until it confirms.*10 messages a second/),
    expect.stringContaining('An https subscriber gets nothing until it confirms'),
  ]);
});

it('refuses a function among subscribers, and names the option that keeps its failures', () => {
  const stack = newStack();
  const subscribers = [email(), new LambdaSubscription(functionOf(stack, 3))];
  expect(() => router(stack, { subscribers })).toThrow(/lists a Lambda function.*destinations\.NAME\.function/);
});

it('refuses a subscriber that SNS does not allow where messages may be over 256 KiB', () => {
  const withSubscriber = (subscriberOf) => {
    const stack = newStack();
    const topic = new Topic(stack, 'Large');
    topic.node.defaultChild.maximumMessageSize = 1_048_576;
    return router(stack, { subscribers: [subscriberOf(stack)] }, { topic });
  };
  expect(() => withSubscriber(email)).toThrow('SNS allows no email subscriber');
  expect(() => withSubscriber((stack) => new SqsSubscription(new Queue(stack, 'Inbox')))).not.toThrow();
});

it('refuses a cycle of routers, through stacks and imports, and allows two paths to one topic', () => {
  const stack = newStack();
  const other = newStack(stack.node.root, 'Other');
  const [a, b, c] = ['a', 'b', 'c'].map((topicName) => new Topic(stack, topicName, { topicName }));
  router(stack, { topic: b }, { topic: a }, 'AB');
  router(stack, { topic: c }, { topic: a }, 'AC');
  router(stack, { topic: Topic.fromTopicArn(stack, 'ByToken', c.topicArn) }, { topic: b }, 'BC');
  const byName = Topic.fromTopicArn(other, 'ByName', 'arn:aws:sns:eu-west-1:111111111111:b');
  expect(() => router(other, { topic: byName }, { topic: c }, 'CB')).toThrow(
    'cycle: Other/CB/To-review → Test/BC/To-review → Other/CB/To-review',
  );
  const own = new Topic(stack, 'Own');
  expect(() => router(stack, { topic: own }, { topic: own })).toThrow('form a cycle');
});
