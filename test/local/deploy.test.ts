import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { DynamoDB } from '@aws-sdk/client-dynamodb';
import { PublishCommand } from '@aws-sdk/client-sns';
import { SQS } from '@aws-sdk/client-sqs';
import { paginateGetParameterHistory, SSM } from '@aws-sdk/client-ssm';
import * as cdk from 'aws-cdk-lib';
import { expect, test, vi } from 'vitest';
import { deployStack, deploySynthesized, receiveAll, testRuntime } from '../support/runtime';
import { inlineFunction } from './stacks';

const { Queue } = cdk.aws_sqs;
const { SqsSubscription } = cdk.aws_sns_subscriptions;

test('keeps messages through an update, replaces a renamed queue, and honours Retain', async () => {
  const { runtime, sqs } = await testRuntime();
  const api = new SQS(runtime.clientConfig);
  const version = (n) => (stack) => {
    new Queue(stack, 'Renamed', { queueName: `renamed${n}` });
    if (n === 1) new Queue(stack, 'Retained', { queueName: 'retained', removalPolicy: cdk.RemovalPolicy.RETAIN });
    new cdk.CfnOutput(stack, 'Url', {
      value: new Queue(stack, 'Kept', { visibilityTimeout: cdk.Duration.minutes(n) }).queueUrl,
    });
  };
  const { outputs } = await deployStack(runtime, version(1));
  await api.sendMessage({ QueueUrl: outputs.Url, MessageBody: 'x' });
  await deployStack(runtime, version(2));
  expect(await receiveAll(sqs, outputs.Url)).toHaveLength(1);
  expect((await api.listQueues({ QueueNamePrefix: 're' })).QueueUrls.map((url) => url.split('/').pop())).toEqual([
    'renamed2',
    'retained',
  ]);
  const { Stacks } = await new CloudFormation(runtime.clientConfig).describeStacks({ StackName: 'Test' });
  expect(Stacks).toMatchObject([{ StackStatus: 'UPDATE_COMPLETE', Outputs: [{ OutputValue: outputs.Url }] }]);
});

test('rolls a failed update back, with its messages, code and outputs, and takes the next deploy', async () => {
  const { runtime, sqs } = await testRuntime();
  const api = new SQS(runtime.clientConfig);
  const version = (n, broken) => (stack) => {
    new Queue(stack, 'Updated', { queueName: 'updated', visibilityTimeout: cdk.Duration.seconds(n) });
    new Queue(stack, 'Replaced', { queueName: `replaced${n}` });
    new Queue(stack, `Only${n}`, { queueName: `only${n}` });
    inlineFunction(stack, `exports.handler = async () => ${n};`, { functionName: 'f' });
    const earlier = [...stack.node.children];
    const last = new cdk.aws_ssm.StringParameter(stack, 'Last', { stringValue: 'x'.repeat(broken ? 5000 : 1) });
    last.node.addDependency(...earlier);
    new cdk.CfnOutput(stack, 'Version', { value: String(n) });
  };
  const url = (name) => `${runtime.endpoint}/000000000000/${name}`;
  const state = async () => [
    (await api.listQueues({})).QueueUrls,
    (await api.getQueueAttributes({ QueueUrl: url('updated'), AttributeNames: ['VisibilityTimeout'] })).Attributes,
    await runtime.invoke('f'),
    (await new CloudFormation(runtime.clientConfig).describeStacks({})).Stacks[0].Outputs[0].OutputValue,
  ];
  const stateOf = (n) => [[`only${n}`, `replaced${n}`, 'updated'].map(url), { VisibilityTimeout: `${n}` }, n, `${n}`];

  await deployStack(runtime, version(1));
  await api.sendMessage({ QueueUrl: url('replaced1'), MessageBody: 'x' });
  await expect(deployStack(runtime, version(2, true))).rejects.toThrow(/failed at Last.* rolled back/);
  expect(await state()).toEqual(stateOf(1));
  expect(await receiveAll(sqs, url('replaced1'))).toHaveLength(1);
  await deployStack(runtime, version(2));
  expect(await state()).toEqual(stateOf(2));
});

test('leaves only what is retained after a first deploy fails', async () => {
  const { runtime } = await testRuntime();
  const build = (stack) => {
    const queues = ['RETAIN', 'RETAIN_ON_UPDATE_OR_DELETE', 'DESTROY'].map(
      (queueName) => new Queue(stack, queueName, { queueName, removalPolicy: cdk.RemovalPolicy[queueName] }),
    );
    new cdk.aws_ssm.StringParameter(stack, 'Last', { stringValue: 'x'.repeat(5000) }).node.addDependency(...queues);
  };
  await expect(deployStack(runtime, build)).rejects.toThrow('rolled back');
  expect((await new SQS(runtime.clientConfig).listQueues({})).QueueUrls).toEqual([expect.stringMatching(/\/RETAIN$/)]);
  expect((await new CloudFormation(runtime.clientConfig).describeStacks({})).Stacks).toEqual([]);
});

test('deploys the stack it imports from first, and lets a changed filter lag', async () => {
  const { runtime, sns, sqs } = await testRuntime();
  const version = (type) => (stack, app) => {
    const topic = new cdk.aws_sns.Topic(new cdk.Stack(app, 'Base'), 'Topic', { topicName: 't' });
    const queue = new Queue(stack, 'Queue');
    const filterPolicy = { type: cdk.aws_sns.SubscriptionFilter.stringFilter({ allowlist: [type] }) };
    topic.addSubscription(new SqsSubscription(queue, { filterPolicy, rawMessageDelivery: true }));
    return { queue };
  };
  runtime.faults.policyDelayMs = () => 600_000;
  await deployStack(runtime, version('old'));
  const stack = await deployStack(runtime, version('new'));
  for (const Message of ['old', 'new']) {
    const MessageAttributes = { type: { DataType: 'String', StringValue: Message } };
    await sns.send(
      new PublishCommand({ TopicArn: 'arn:aws:sns:us-east-1:000000000000:t', Message, MessageAttributes }),
    );
  }
  expect(await receiveAll(sqs, stack.valueOf(stack.queue.queueUrl))).toMatchObject([{ Body: 'old' }]);
});

test('pages the history of a parameter, and refuses a value over its tier', async () => {
  const { runtime } = await testRuntime();
  const deploy = (stringValue) =>
    deployStack(
      runtime,
      (stack) => void new cdk.aws_ssm.StringParameter(stack, 'P', { parameterName: '/p', stringValue }),
    );
  for (const value of ['a', 'a', 'b', 'a']) await deploy(value);
  await expect(deploy('x'.repeat(4097))).rejects.toThrow('4096');
  const client = new SSM(runtime.clientConfig);
  const history = [];
  for await (const { Parameters } of paginateGetParameterHistory({ client, pageSize: 2 }, { Name: '/p' }))
    history.push(...Parameters);
  expect(history).toMatchObject(['a', 'b', 'a'].map((Value) => ({ Value, LastModifiedDate: expect.any(Date) })));
  expect(await client.getParameters({ Names: ['/p', '/q'] })).toMatchObject({
    Parameters: [{ Version: 3 }],
    InvalidParameters: ['/q'],
  });
});

test('takes values for parameters, and names one that is missing or unknown', async () => {
  const { runtime } = await testRuntime();
  const stack = new cdk.Stack(new cdk.App(), 'Test');
  const name = new cdk.CfnParameter(stack, 'Name').valueAsString;
  const list = new cdk.CfnParameter(stack, 'List', { type: 'CommaDelimitedList', default: 'a, b' }).valueAsList;
  const queue = new Queue(stack, 'Queue', { queueName: `${name}-${cdk.Fn.select(1, list)}` });
  const deploy = async (values) => (await deploySynthesized(runtime, stack, values)).valueOf(queue.queueName);
  expect(await deploy({ Name: 'x' })).toBe('x-b');
  expect(await deploy({ Name: 'x', List: 'c,d' })).toBe('x-d');
  await expect(deploy({})).rejects.toThrow('needs a value for its parameter Name');
  await expect(deploy({ Name: 'x', Nmae: 'y' })).rejects.toThrow('no parameter "Nmae"');
});

test('names a resource type that it cannot run', async () => {
  const { runtime } = await testRuntime();
  await expect(deployStack(runtime, (stack) => void new cdk.aws_kinesis.Stream(stack, 'S'))).rejects.toThrow(
    'AWS::Kinesis::Stream',
  );
});

test("runs a table, and holds a role's credentials to its grants", async () => {
  const { runtime } = await testRuntime();
  const stack = await deployStack(runtime, (scope) => {
    const table = new cdk.aws_dynamodb.Table(scope, 'T', {
      partitionKey: { name: 'id', type: 'S' },
      encryptionKey: new cdk.aws_kms.Key(scope, 'K'),
    });
    const role = new cdk.aws_iam.Role(scope, 'R', { assumedBy: new cdk.aws_iam.AccountRootPrincipal() });
    table.grantReadData(role);
    return { table, role };
  });
  const [TableName, Item] = [stack.valueOf(stack.table.tableName), { id: { S: '1' } }];
  const put = { TableName, Item, ConditionExpression: 'attribute_not_exists(id)' };
  const owner = new DynamoDB(runtime.clientConfig);
  const reader = new DynamoDB({
    ...runtime.clientConfig,
    credentials: runtime.credentialsFor(stack.valueOf(stack.role.roleArn)),
  });
  await owner.putItem(put);
  await expect(owner.putItem(put)).rejects.toMatchObject({ name: 'ConditionalCheckFailedException' });
  expect(await reader.getItem({ TableName, Key: Item })).toMatchObject({ Item });
  await expect(reader.putItem(put)).rejects.toMatchObject({ name: 'AccessDeniedException' });
});

test('invokes the target of a schedule', async () => {
  const { runtime, events } = await testRuntime();
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  try {
    await deployStack(runtime, (stack) => {
      const target = new cdk.aws_events_targets.LambdaFunction(
        inlineFunction(stack, 'exports.handler = async (e) => console.log(e.source);'),
      );
      new cdk.aws_events.Rule(stack, 'Rule', {
        schedule: cdk.aws_events.Schedule.rate(cdk.Duration.hours(1)),
        targets: [target],
      });
    });
    vi.advanceTimersByTime(3_600_000);
  } finally {
    vi.useRealTimers();
  }
  await runtime.idle();
  expect(events('log')).toMatchObject([{ line: 'aws.events' }]);
});

test('counts valid metrics only, and alarms on them to the topics that allow it', async () => {
  const { runtime, events } = await testRuntime();
  const code = `exports.handler = async ({ Type }) => console.log(JSON.stringify({ Type, C: 2,
    _aws: { Timestamp: Date.now(), CloudWatchMetrics: [{ Namespace: 'N', Dimensions: [['Type']], Metrics: [{ Name: 'C' }] }] } }));`;
  const stack = await deployStack(runtime, (scope) => {
    const { Metric, MathExpression } = cdk.aws_cloudwatch;
    const a = new Metric({ namespace: 'N', metricName: 'C', dimensionsMap: { Type: 'a' }, statistic: 'Sum' });
    const b = new Queue(scope, 'Q').metricApproximateAgeOfOldestMessage();
    const metrics = [
      a,
      ...['SUM([a,b])', 'MAX([a/4,b/9])', 'a*b'].map(
        (expression) => new MathExpression({ expression, usingMetrics: { a, b } }),
      ),
    ];
    const [plain] = metrics.map((metric, index) =>
      metric.createAlarm(scope, `A${index}`, { threshold: 1, evaluationPeriods: 1 }),
    );
    for (const enforceSSL of [false, true])
      plain.addAlarmAction(
        new cdk.aws_cloudwatch_actions.SnsAction(new cdk.aws_sns.Topic(scope, `T${enforceSSL}`, { enforceSSL })),
      );
    return { fn: inlineFunction(scope, code) };
  });
  for (const Type of ['a', 'é']) await runtime.invoke(stack.valueOf(stack.fn.functionName), { Type });
  expect(['a', 'é'].map((Type) => runtime.metrics.sum('N', 'C', { Type }))).toEqual([2, 0]);
  expect(events('metric-rejected')).toHaveLength(1);
  await expect.poll(() => events('published')).toHaveLength(1);
  expect(events('denied')).toMatchObject([{ principal: 'cloudwatch.amazonaws.com' }]);
  expect(runtime.alarms().map(({ state }) => state)).toEqual(['ALARM', 'ALARM', 'OK', 'INSUFFICIENT_DATA']);
});
