// CloudFormation's handler sets a subscription's scope, and then its policy. SNS judges each call alone.

import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { SNS } from '@aws-sdk/client-sns';
import * as cdk from 'aws-cdk-lib';
import { expect, it } from 'vitest';
import { deployStack, testRuntime } from '../support/runtime';

const TopicArn = 'arn:aws:sns:us-east-1:000000000000:t';
const UNSCOPED = { filterPolicy: { a: ['x'] } };
const ATTRIBUTES = { ...UNSCOPED, filterPolicyScope: 'MessageAttributes' };
const NO_FILTER = { filterPolicyScope: 'MessageAttributes' };
const FLAT = { filterPolicy: { b: ['x'] }, filterPolicyScope: 'MessageBody' };
const NESTED = { filterPolicy: { a: { b: ['x'] } }, filterPolicyScope: 'MessageBody' };
const NESTING = 'Invalid parameter: Filter policy scope MessageAttributes does not support nested filter policy';
const NULL = 'Invalid parameter: FilterPolicyScope: Invalid value [null]. Please use either MessageBody or';

async function subscribed(first, { inNestedStack = false } = {}) {
  const { runtime } = await testRuntime();
  const [sns, stacks] = [new SNS(runtime.clientConfig), new CloudFormation(runtime.clientConfig)];
  const deploy = (filter, { failsLater = false } = {}) =>
    deployStack(runtime, (stack) => {
      const { topicArn } = new cdk.aws_sns.Topic(stack, 'Topic', { topicName: 't' });
      const endpoint = new cdk.aws_sqs.Queue(stack, 'Queue').queueArn;
      const scope = inNestedStack ? new cdk.NestedStack(stack, 'Nested') : stack;
      const subscription = new cdk.aws_sns.CfnSubscription(scope, 'S', {
        topicArn,
        protocol: 'sqs',
        endpoint,
        ...filter,
      });
      const stringValue = 'x'.repeat(failsLater ? 5000 : 1);
      new cdk.aws_ssm.StringParameter(stack, 'Last', { stringValue }).node.addDependency(subscription);
    });
  await deploy(first);
  return {
    deploy,
    stacks,
    status: async () => (await stacks.describeStacks({ StackName: 'Test' })).Stacks[0].StackStatus,
    async stored() {
      const [{ SubscriptionArn }] = (await sns.listSubscriptionsByTopic({ TopicArn })).Subscriptions;
      const { FilterPolicy, FilterPolicyScope } = (await sns.getSubscriptionAttributes({ SubscriptionArn })).Attributes;
      return { filterPolicy: FilterPolicy && JSON.parse(FilterPolicy), filterPolicyScope: FilterPolicyScope };
    },
  };
}

it.each([
  ['from a nested policy to attributes', NESTED, ATTRIBUTES, NESTING],
  ['from a nested policy to no filter', NESTED, NO_FILTER, NESTING],
  ['that removes the scope', ATTRIBUTES, UNSCOPED, NULL],
  ['whose policy fails once its scope is set', ATTRIBUTES, { ...FLAT, filterPolicy: { b: [] } }, 'empty array'],
])('refuses an update %s, and leaves the filter as it was', async (_, from, to, error) => {
  const { deploy, stored } = await subscribed(from);
  await expect(deploy(to)).rejects.toThrow(error);
  expect(await stored()).toEqual(from);
  await deploy(from);
});

it('takes a subscription with a scope and no policy through every change that SNS allows', async () => {
  const { deploy, stored } = await subscribed(NO_FILTER);
  for (const filter of [ATTRIBUTES, NESTED, FLAT, ATTRIBUTES]) {
    await deploy(filter);
    expect(await stored()).toEqual(filter);
  }
  await deploy(NO_FILTER);
  expect(await stored()).toEqual({});
});

it.each([
  ['to a nested policy', ATTRIBUTES, NESTED, NESTING, false],
  ['that adds the scope', UNSCOPED, ATTRIBUTES, NULL, false],
  ['in a nested stack', ATTRIBUTES, NESTED, NESTING, true],
])('cannot roll back an update %s, and then takes only a delete', async (_, from, to, error, inNestedStack) => {
  const { deploy, stored, status, stacks } = await subscribed(from, { inNestedStack });
  const { message } = await deploy(to, { failsLater: true }).catch((failure) => failure);
  expect(message).toMatch(/failed at Last.*4096.*rollback failed/);
  expect(message).toContain(error);
  expect([await status(), await stored()]).toEqual(['UPDATE_ROLLBACK_FAILED', to]);
  await expect(deploy(to)).rejects.toThrow('is in UPDATE_ROLLBACK_FAILED state and can not be updated');
  await stacks.deleteStack({ StackName: 'Test' });
  expect((await stacks.describeStacks({})).Stacks).toEqual([]);
});

it('rolls back a change of scope between flat policies', async () => {
  const { deploy, stored } = await subscribed(ATTRIBUTES);
  await expect(deploy(FLAT, { failsLater: true })).rejects.toThrow('was rolled back');
  expect(await stored()).toEqual(ATTRIBUTES);
});
