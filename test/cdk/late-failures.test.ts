// Set-ups that would synthesize, and then fail in the deploy or misroute in silence.

import { App, CfnParameter, Fn, NestedStack, Stack } from 'aws-cdk-lib';
import { Match, Template } from 'aws-cdk-lib/assertions';
import { Alias } from 'aws-cdk-lib/aws-kms';
import { FifoThroughputScope, Topic } from 'aws-cdk-lib/aws-sns';
import { SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter, FilteredSubscription } from '../../lib/cdk';
import { warningsIn } from '../support/templates';

const headers = { type: 'string', amount: 'number', Ref: 'string' };
const tableOf = (when = { type: 'a' }) => defineRoutes({ headers, routes: [{ name: 'r', when, to: 'q' }] });
const imported = (stack) => Topic.fromTopicArn(stack, 'T', Fn.importValue('topic'));

/** Gives the warnings. */
function synthesize(propsOf) {
  const stack = new Stack(new App(), 'Test');
  new ContentRouter(stack, 'Router', { routes: tableOf(), ...propsOf(stack) });
  Template.fromStack(stack);
  return warningsIn(stack).join();
}

it.each([
  ['holds a CDK token', (stack) => ({ routes: tableOf({ type: { prefix: `${stack.region}.` } }) })],
  [
    'holds a CDK token',
    (stack) => ({
      routes: tableOf({ amount: { gt: new CfnParameter(stack, 'N', { type: 'Number' }).valueAsNumber } }),
    }),
  ],
  [
    'holds a CDK token',
    (stack) => {
      const link = { topic: new Topic(stack, 'T'), queue: new Queue(stack, 'Q') };
      new FilteredSubscription(stack, 'Copy', { ...link, headers, when: { type: stack.region } });
    },
  ],
  ['Rename the header', () => ({ routes: tableOf({ Ref: 'a' }) })],
  [
    'routesFile "nowhere.ts" is not in',
    () => ({
      routes: defineRoutes({ headers, routes: [{ name: 'r', when: {}, test: () => true, to: 'q' }] }),
      routesFile: 'nowhere.ts',
    }),
  ],
  ['Import the key by its ARN', (stack) => ({ encryptionKey: Alias.fromAliasName(stack, 'Key', 'alias/ours') })],
  ['ends in ".fifo"', (stack) => ({ topic: imported(stack), fifo: true })],
  [
    'subscribes the same queue',
    (stack) => {
      const [topic, queue] = [new Topic(stack, 'T'), new Queue(stack, 'Q')];
      topic.addSubscription(new SqsSubscription(queue));
      return { topic, destinations: { q: { queue } } };
    },
  ],
])('refuses with: %s', (message, propsOf) => {
  expect(() => synthesize(propsOf)).toThrow(message);
});

it('warns of a topic whose kind is unknown, unless it is told', () => {
  expect(synthesize((stack) => ({ topic: imported(stack) }))).toContain('taken for standard');
  expect(synthesize((stack) => ({ topic: imported(stack), fifo: false }))).not.toContain('taken for standard');
});

it('warns of a queue that deduplicates more widely than its topic', () => {
  const topic = (stack) =>
    new Topic(stack, 'T', { fifo: true, fifoThroughputScope: FifoThroughputScope.MESSAGE_GROUP });
  const own = (stack) => ({ q: { queue: new Queue(stack, 'Q', { fifo: true }) } });
  expect(synthesize((stack) => ({ topic: topic(stack), destinations: own(stack) }))).toContain('deduplicationScope');
  expect(synthesize((stack) => ({ topic: topic(stack) }))).toBe('');
});

it('has a nested stack wait for the policy of a queue in its parent', () => {
  const stack = new Stack(new App(), 'Test');
  const destinations = { q: { queue: new Queue(stack, 'Q') } };
  new ContentRouter(new NestedStack(stack, 'Nested'), 'Router', { routes: tableOf(), destinations });
  Template.fromStack(stack).hasResource('AWS::CloudFormation::Stack', {
    DependsOn: [Match.stringLikeRegexp('^QPolicy')],
  });
});
