// Set-ups that deploy, and would then do less than their author thinks.

import { App, CfnParameter, Duration, Fn, Stack } from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { DeduplicationScope, Queue } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter, FilteredSubscription, IdempotencyTable, Signalling, WorkerPool } from '../../lib/cdk';

const routes = defineRoutes({
  headers: { type: 'string' },
  routes: [{ name: 'r', when: { type: 'a' }, to: 'review' }],
});
const jwt = { issuer: 'https://issuer.test', audience: 'app' };
const router = (props) => (stack) => new ContentRouter(stack, 'Router', { routes, ...props });
const copy = (stack, props) =>
  new FilteredSubscription(stack, 'Copy', {
    queue: new Queue(stack, 'Q'),
    headers: routes.headers,
    when: { type: 'a' },
    ...props,
  });

function stackOf(define, env?) {
  const stack = new Stack(new App(), 'Test', { env });
  define(stack);
  return stack;
}
const warningsOf = (...args) =>
  stackOf(...args)
    .node.findAll()
    .flatMap(({ node }) => node.metadata.flatMap(({ type, data }) => (type === 'aws:cdk:warning' ? data : [])));
const having = (...parts) => parts.map((part) => expect.stringContaining(part));

it('warns of a settleTime that is shorter than SNS can take', () => {
  expect(warningsOf(router({ settleTime: Duration.seconds(899) }))).toEqual(having('SNS can take 15 minutes'));
  expect(warningsOf(router({ settleTime: Duration.seconds(0) }))).toEqual(having('can be lost'));
  expect(warningsOf(router({ settleTime: Duration.minutes(15) }))).toEqual([]);
  const token = (stack) => Duration.millis(new CfnParameter(stack, 'N', { type: 'Number' }).valueAsNumber);
  expect(() => stackOf((stack) => router({ settleTime: token(stack) })(stack))).toThrow('settleTime holds a CDK token');
});

describe('an unknown prop', () => {
  it.each([
    ['"safteyNet" is unknown, and is ignored. Did you mean "safetyNet"?', router({ safteyNet: false })],
    ['"destinations.review.email" is unknown', router({ destinations: { review: { email: 'a@example.com' } } })],
    ['Did you mean "unroutableThreshold"?', router({ alarms: { unroutableTreshold: 5 } })],
    ['Did you mean "alarms.fallbackBacklog"?', router({ fallbackBacklog: Duration.minutes(1) })],
    ['Did you mean "queueName"?', router({ destinations: { review: { queueProps: { queuename: 'q' } } } })],
    ['"constructor" is unknown', router({ constructor: 1 })],
    ['Did you mean "removalPolicy"?', (stack) => new IdempotencyTable(stack, 'T', { removalpolicy: 'destroy' })],
    ['Did you mean "poolName"?', (stack) => new WorkerPool(stack, 'P', { services: ['a'], poolname: 'p' })],
    ['Did you mean "roomsClaim"?', (stack) => new Signalling(stack, 'S', { jwt: { ...jwt, roomClaim: 'r' } })],
    ['Did you mean "alarmTopic"?', (stack) => copy(stack, { topic: new Topic(stack, 'T'), alarmsTopic: 1 })],
  ])('gets one warning: %s', (message, define) => {
    expect(warningsOf(define)).toEqual(having(message));
  });
});

describe('a topic in another account', () => {
  const ARN = 'arn:aws:sns:eu-west-1:111111111111:orders';
  const env = { account: '222222222222', region: 'eu-west-1' };
  const on = (arn, props?) => (stack) => router({ topic: Topic.fromTopicArn(stack, 'T', arn), ...props })(stack);
  const statementIn = ([warning]) => JSON.parse(/\{.*\}/.exec(warning)[0]);
  const statement = {
    Effect: 'Allow',
    Principal: { AWS: '222222222222' },
    Action: ['sns:Subscribe', 'sns:ListSubscriptionsByTopic'],
    Resource: ARN,
  };

  it('gets a warning that names the blind alarms, with a statement that the owner can paste', () => {
    const warnings = warningsOf(on(ARN, { safetyNet: false }), env);
    expect(warnings).toEqual(having('DeliveryFailures and UnseenMessages alarms can never fire'));
    expect(statementIn(warnings)).toEqual(statement);
  });

  it('is refused for discovery, which could read no filter there', () => {
    expect(() => stackOf(on(ARN, { discoverSubscriptions: true }), env)).toThrow(
      /cannot work on a topic in another account.*external routes/,
    );
    expect(() => stackOf(on(ARN, { discoverSubscriptions: true }), { ...env, account: '111111111111' })).not.toThrow();
  });

  it('is named by a plain ARN where another stack of the app owns it', () => {
    const define = (stack) => {
      const theirs = new Stack(stack.node.root, 'Theirs', { env: { ...env, account: '111111111111' } });
      router({ topic: new Topic(theirs, 'T', { topicName: 'orders' }) })(stack);
    };
    expect(statementIn(warningsOf(define, env))).toEqual(statement);
  });

  it('is suspected where the stack names no account, and not where it names the same', () => {
    expect(warningsOf(on(ARN))).toEqual(having('set env on the stack'));
    expect(warningsOf(on(ARN), { ...env, account: '111111111111' })).toEqual([]);
    expect(warningsOf(on(Fn.importValue('topic'), { fifo: false }), env)).toEqual([]);
  });
});

describe('a queue in another account, whose owner has yet to confirm', () => {
  const env = { account: '222222222222', region: 'eu-west-1' };
  const theirs = (stack) => Queue.fromQueueArn(stack, 'Theirs', 'arn:aws:sqs:eu-west-1:111111111111:theirs');

  it('keeps the safety net on', () => {
    const define = (stack) => router({ safetyNet: false, destinations: { review: { queue: theirs(stack) } } })(stack);
    const subscriptions = Object.entries(
      Template.fromStack(stackOf(define, env)).findResources('AWS::SNS::Subscription'),
    );
    expect(subscriptions.find(([id]) => id.includes('Fallback'))[1].Properties).not.toHaveProperty('FilterPolicy');
    expect(warningsOf(define, env)).toContainEqual(expect.stringContaining('still sees every message'));
  });

  it('gets a warning from a FilteredSubscription, which has none', () => {
    const define = (stack) => copy(stack, { topic: new Topic(stack, 'T'), queue: theirs(stack) });
    expect(warningsOf(define, env)).toEqual(having('gets nothing until that account confirms'));
  });
});

it.each([
  [{ review: { renamedFrom: 'review' } }, 'still a destination'],
  [{ review: { renamedFrom: 'audit' } }, 'still a destination'],
  [{ review: { renamedFrom: 'old' }, audit: { renamedFrom: 'old' } }, 'and so is that of "review"'],
  [{ review: { renamedFrom: 'a/b' } }, 'first deployed under'],
])('refuses a renamedFrom that cannot be kept: %j', (destinations, message) => {
  const both = defineRoutes({
    headers: routes.headers,
    routes: [{ name: 'r', when: { type: 'a' }, to: ['review', 'audit'] }],
  });
  expect(() => stackOf(router({ routes: both, destinations }))).toThrow(message);
});

describe('high throughput', () => {
  const resources = (define, type) =>
    Object.values(Template.fromStack(stackOf(define)).findResources(type)).map(({ Properties = {} }) => Properties);
  const fifoQueues = (define) => resources(define, 'AWS::SQS::Queue').filter(({ FifoQueue }) => FifoQueue);

  it.each([
    ['a router', router({ fifo: true }), 6],
    ['signalling', (stack) => new Signalling(stack, 'S', { jwt }), 6],
    [
      'a FilteredSubscription',
      (stack) =>
        copy(stack, {
          topic: new Topic(stack, 'T', { fifo: true }),
          queue: Queue.fromQueueArn(stack, 'Theirs', 'arn:aws:sqs:us-east-1:111111111111:theirs.fifo'),
        }),
      1,
    ],
  ])('is on for every FIFO queue of %s', (_, define, atLeast) => {
    const limits = fifoQueues(define).map(({ FifoThroughputLimit }) => FifoThroughputLimit);
    expect(new Set(limits)).toEqual(new Set(['perMessageGroupId']));
    expect(limits.length).toBeGreaterThanOrEqual(atLeast);
  });

  it('is off where it would change what is deduplicated', () => {
    const queueProps = { queueName: 'own.fifo', deduplicationScope: DeduplicationScope.QUEUE };
    const define = router({ fifo: true, destinations: { review: { queueProps } } });
    const own = fifoQueues(define).find(({ QueueName }) => QueueName === 'own.fifo');
    expect([own.DeduplicationScope, own.FifoThroughputLimit]).toEqual(['queue', undefined]);
    expect(resources(define, 'AWS::SNS::Topic').map((topic) => topic.FifoThroughputScope)).toEqual([undefined]);
  });
});
