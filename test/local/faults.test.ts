import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { SNS } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { SSM } from '@aws-sdk/client-ssm';
import * as cdk from 'aws-cdk-lib';
import { expect, test } from 'vitest';
import { ENVIRONMENT } from '../../lib/formats/settings';
import { outcome, text } from '../contract/contract';
import { deployStack, receiveAll, testRuntime } from '../support/runtime';
import { inlineFunction } from './stacks';

const { Queue } = cdk.aws_sqs;
const parameter = (scope, name, value) => new cdk.aws_ssm.CfnParameter(scope, name, { name, value, type: 'String' });
const values = async ({ clientConfig }, ...Names) =>
  (await new SSM(clientConfig).getParameters({ Names })).Parameters.map(({ Value }) => Value);
const stacksOf = async ({ clientConfig }) => (await new CloudFormation(clientConfig).describeStacks({})).Stacks;
const statuses = async (runtime) => (await stacksOf(runtime)).map(({ StackStatus }) => StackStatus);

test('keeps drift through an update, shows a lagging policy at once, and authorizes against the topic', async () => {
  const { runtime, sqs } = await testRuntime();
  const sns = new SNS(runtime.clientConfig);
  const version = (rawMessageDelivery) => (stack) => {
    const [topic, queue] = [new cdk.aws_sns.Topic(stack, 'Topic'), new Queue(stack, 'Queue')];
    const filterPolicy = { a: cdk.aws_sns.SubscriptionFilter.stringFilter({ allowlist: ['x'] }) };
    topic.addSubscription(new cdk.aws_sns_subscriptions.SqsSubscription(queue, { filterPolicy, rawMessageDelivery }));
    const role = new cdk.aws_iam.Role(stack, 'Role', { assumedBy: new cdk.aws_iam.AccountRootPrincipal() });
    cdk.aws_iam.Grant.addToPrincipal({
      grantee: role,
      actions: ['sns:GetSubscriptionAttributes'],
      resourceArns: [topic.topicArn],
    });
    return { topic, queue, role };
  };
  const { topic, queue, role, valueOf: resolve } = await deployStack(runtime, version(false));
  const TopicArn = resolve(topic.topicArn);
  const [{ SubscriptionArn }] = (await sns.listSubscriptionsByTopic({ TopicArn })).Subscriptions;
  runtime.faults.policyDelayMs = () => 600_000;
  const change = { SubscriptionArn, AttributeName: 'FilterPolicy', AttributeValue: '{"a":["y"]}' };
  await sns.setSubscriptionAttributes(change);
  await deployStack(runtime, version(true));

  const reader = new SNS({ ...runtime.clientConfig, credentials: runtime.credentialsFor(resolve(role.roleArn)) });
  const { Attributes } = await reader.getSubscriptionAttributes({ SubscriptionArn });
  expect(Attributes).toMatchObject({ FilterPolicy: '{"a":["y"]}', RawMessageDelivery: 'true' });
  expect(await outcome(reader.setSubscriptionAttributes(change))).toBe('AuthorizationErrorException');
  for (const Message of 'xy') await sns.publish({ TopicArn, Message, MessageAttributes: { a: text(Message) } });
  expect(await receiveAll(sqs, resolve(queue.queueUrl))).toMatchObject([{ Body: 'x' }]);

  await sns.unsubscribe({ SubscriptionArn });
  await deployStack(runtime, version(true));
  await expect(deployStack(runtime, version(false))).rejects.toThrow(/rolled back: Subscription does not exist/);
  expect((await sns.listSubscriptionsByTopic({ TopicArn })).Subscriptions).toEqual([]);
});

test('keeps a value written at run time through an update, and reads versions by number', async () => {
  const { runtime } = await testRuntime();
  const ssm = new SSM(runtime.clientConfig);
  const version = (value) => (stack) => ({ a: parameter(stack, 'a', 'first'), b: parameter(stack, 'b', value) });
  await deployStack(runtime, version('1'));
  expect(await outcome(ssm.putParameter({ Name: 'a', Value: 'x' }))).toBe('ParameterAlreadyExists');
  expect(await ssm.putParameter({ Name: 'a', Value: 'written', Overwrite: true })).toMatchObject({ Version: 2 });
  await deployStack(runtime, version('2'));
  expect(await ssm.getParameters({ Names: ['a', 'a:1', 'a:3'] })).toMatchObject({
    Parameters: [{ Value: 'written' }, { Name: 'a', Selector: ':1', Version: 1, Value: 'first' }],
    InvalidParameters: ['a:3'],
  });
});

test.each([1, 2])('leaves a stopped deploy half-way, until version %i is deployed', async (last) => {
  const { runtime } = await testRuntime();
  const sqs = new SQS(runtime.clientConfig);
  const queues = async () => (await sqs.listQueues({})).QueueUrls.map((url) => url.split('/').pop());
  const version = (n) => (stack) => {
    const earlier = [parameter(stack, 'a', `${n}`), new Queue(stack, 'Replaced', { queueName: `q${n}` })];
    parameter(stack, 'b', `${n}`).node.addDependency(...earlier);
  };
  await deployStack(runtime, version(1));
  runtime.faults.stopDeploy = ({ logicalId }) => logicalId === 'b';
  await expect(deployStack(runtime, version(2))).rejects.toThrow('stopped before b');
  const state = async () => [...(await values(runtime, 'a', 'b')), ...(await queues()), ...(await statuses(runtime))];
  expect(await state()).toEqual(['2', '1', 'q1', 'q2', 'UPDATE_FAILED']);
  delete runtime.faults.stopDeploy;
  await deployStack(runtime, version(last));
  expect(await state()).toEqual([`${last}`, `${last}`, `q${last}`, 'UPDATE_COMPLETE']);
});

test('creates, updates, stops in and deletes a nested stack', async () => {
  const { runtime } = await testRuntime();
  const version = (n) => (stack) => {
    const outer = new Queue(stack, 'Outer', { queueName: 'outer' });
    if (!n) return;
    const nested = new cdk.NestedStack(stack, 'Nested');
    const inner = parameter(nested, 'a', `${outer.queueName}${n}`);
    parameter(nested, 'b', inner.attrValue);
    new cdk.CfnOutput(stack, 'Value', { value: inner.attrValue });
  };
  expect((await deployStack(runtime, version(1))).outputs).toEqual({ Value: 'outer1' });
  const [child, parent] = await stacksOf(runtime);
  expect(child.ParentId).toBe(parent.StackId);
  expect((await deployStack(runtime, version(2))).outputs).toEqual({ Value: 'outer2' });

  runtime.faults.stopDeploy = ({ logicalId }) => logicalId === 'b';
  await expect(deployStack(runtime, version(3))).rejects.toThrow('stopped before b');
  expect(await statuses(runtime)).toEqual(['UPDATE_FAILED', 'UPDATE_FAILED']);
  delete runtime.faults.stopDeploy;
  await deployStack(runtime, version(2));
  expect(await values(runtime, 'a', 'b')).toEqual(['outer2', 'outer2']);

  await deployStack(runtime, version(0));
  expect([await values(runtime, 'a', 'b'), await statuses(runtime)]).toEqual([[], ['UPDATE_COMPLETE']]);
});

test('gives invocations to an old process for as long as the hook says, on a schedule too', async () => {
  const { runtime, events } = await testRuntime();
  const version = (n) => (stack) =>
    new cdk.aws_events.Rule(stack, 'Rule', { schedule: cdk.aws_events.Schedule.rate(cdk.Duration.hours(1)) }).addTarget(
      new cdk.aws_events_targets.LambdaFunction(inlineFunction(stack, `exports.handler = () => console.log(${n});`), {
        maxEventAge: cdk.Duration.minutes(1),
      }),
    );
  for (const [n, keep] of [true, true, true, false].entries()) {
    runtime.faults.keepOldInstances = () => keep;
    await deployStack(runtime, version(n));
    await runtime.runSchedules();
  }
  expect(events('log').map(({ line }) => line)).toEqual(['0', '0', '0', '3']);
});

test.each([
  [false, '0'],
  [true, '500'],
])('with quotas %s, gives the router a pause of %s, and throttles accordingly', async (enforceQuotas, pause) => {
  const { runtime } = await testRuntime();
  runtime.faults.enforceQuotas = enforceQuotas;
  const environment = { [ENVIRONMENT.planParameter]: 'a', REFRESH_MILLIS: '500' };
  await deployStack(runtime, (stack) => {
    parameter(stack, 'a', '1');
    inlineFunction(stack, 'exports.handler = () => process.env.REFRESH_MILLIS;', { functionName: 'f', environment });
  });
  expect(await runtime.invoke('f')).toBe(pause);
  const ssm = new SSM({ ...runtime.clientConfig, maxAttempts: 1 });
  const results = await Promise.all(Array.from({ length: 30 }, () => outcome(ssm.getParameterHistory({ Name: 'a' }))));
  expect(results.filter((result) => result === 'accepted').length).toBeGreaterThanOrEqual(3);
  expect(results.includes('ThrottlingException')).toBe(enforceQuotas);
});
