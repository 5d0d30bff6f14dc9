// What stock CDK constructs synthesize either runs, or is skipped and listed.

import * as cdk from 'aws-cdk-lib';
import { AttributeType, TableV2 } from 'aws-cdk-lib/aws-dynamodb';
import { Code, Function as LambdaFunction, LayerVersion, Runtime } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { SubscriptionFilter, Topic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription, LambdaSubscription, SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { asset, startKit } from '../support/kit';

const node = { runtime: Runtime.NODEJS_22_X, handler: 'index.handler', timeout: cdk.Duration.seconds(20) };
const only = (type) => ({ filterPolicy: { type: SubscriptionFilter.stringFilter({ allowlist: [type] }) } });

it('skips and lists what cannot run, and fails only when a message would reach it', async () => {
  const { aws } = await startKit();
  const stack = new cdk.Stack(new cdk.App(), 'Real');
  const [topic, queue] = [new Topic(stack, 'Topic'), new Queue(stack, 'Queue')];
  const vpc = new cdk.aws_ec2.Vpc(stack, 'Vpc', { maxAzs: 2 });
  const bucket = new cdk.aws_s3.Bucket(stack, 'Bucket', { autoDeleteObjects: true, removalPolicy: 'destroy' });
  const code = Code.fromInline('pass');
  const python = new LambdaFunction(stack, 'Python', { ...node, runtime: Runtime.PYTHON_3_13, code });
  python.addAlias('live').addEventSource(new SqsEventSource(queue));
  const environment = { BUCKET: bucket.bucketName };
  bucket.grantRead(new LambdaFunction(stack, 'Node', { ...node, code, vpc, environment, logRetention: 7 }));
  topic.addSubscription(new SqsSubscription(queue, only('queue')));
  topic.addSubscription(new LambdaSubscription(python, only('direct')));
  topic.addSubscription(new EmailSubscription('team@example.com', only('email')));
  Topic.fromTopicArn(stack, 'Theirs', 'arn:aws:sns:us-east-1:999999999999:theirs').addSubscription(
    new SqsSubscription(queue),
  );
  new cdk.CfnOutput(stack, 'Subnet', { value: cdk.Fn.select(1, vpc.vpcIpv6CidrBlocks) });
  const piped = new Queue(stack, 'Piped');
  topic.addSubscription(new SqsSubscription(piped, only('pipe')));
  new cdk.aws_pipes.CfnPipe(stack, 'Pipe', {
    source: piped.queueArn,
    target: queue.queueArn,
    roleArn: python.role.roleArn,
  });
  await aws.deploy(stack);
  await aws.deploy(stack);

  const skipped = aws.skipped();
  expect(skipped.map(({ type }) => type)).toEqual(expect.arrayContaining(['AWS::EC2::VPC', 'Custom::LogRetention']));
  expect(skipped.filter(({ type }) => type === 'AWS::Lambda::Function')).toMatchObject([
    { name: expect.stringMatching(/^Real\/Python/), reason: expect.stringContaining('python3.13') },
  ]);
  const send = (type) => aws.publish(topic, { headers: { type } }).then(() => aws.idle());
  await send('nobody');
  await expect(send('email')).rejects.toThrow(/would reach Real\/Topicteam.*"email"/);
  await expect(send('direct')).rejects.toThrow(/needs Real\/Python/);
  await expect(send('pipe')).rejects.toThrow('would reach Real/Pipe');
  await aws.reset();
  await expect(send('queue')).rejects.toThrow(/queue Real-Queue.*needs Real\/Python.*attach/);
  const seen = [];
  aws.attach(queue, ({ Records }) => void seen.push(...Records));
  await aws.idle();
  expect(seen).toHaveLength(1);
});

it('runs an ES module with a layer and a global table, through an alias that subscribes to a topic', async () => {
  const { aws, bodies } = await startKit();
  const stack = new cdk.Stack(new cdk.App(), 'Modern');
  const [topic, out] = [new Topic(stack, 'Topic'), new Queue(stack, 'Out')];
  const key = (name) => ({ partitionKey: { name, type: AttributeType.STRING } });
  const globalSecondaryIndexes = [{ indexName: 'byText', ...key('text') }];
  const table = new TableV2(stack, 'Table', {
    ...key('id'),
    globalSecondaryIndexes,
  });
  const layer = asset({
    'nodejs/node_modules/greeting/index.js': "module.exports = require('/opt/nodejs/word')",
    'nodejs/word.js': "module.exports = 'hello'",
  });
  const code = asset({
    'index.mjs': `import { DynamoDB } from '@aws-sdk/client-dynamodb';
      import { DynamoDBDocument } from '@aws-sdk/lib-dynamodb';
      import { SQS } from '@aws-sdk/client-sqs';
      import id from 'greeting';
      export async function handler({ Records: [{ Sns }] }) {
        const [db, { TableName, QueueUrl }] = [DynamoDBDocument.from(new DynamoDB()), process.env];
        await db.put({ TableName, Item: { id, text: Sns.Message, n: Sns.MessageAttributes.n } });
        const { Items } = await db.scan({ TableName, IndexName: 'byText' });
        await new SQS().sendMessage({ QueueUrl, MessageBody: JSON.stringify(Items) });
      }`,
  });
  const fn = new LambdaFunction(stack, 'Function', {
    ...node,
    code,
    layers: [new LayerVersion(stack, 'Layer', { code: layer })],
    environment: { TableName: table.tableName, QueueUrl: out.queueUrl },
  });
  table.grantReadWriteData(fn);
  fn.role.addManagedPolicy(cdk.aws_iam.ManagedPolicy.fromAwsManagedPolicyName('AmazonSQSFullAccess'));
  topic.addSubscription(new LambdaSubscription(fn.addAlias('live')));
  await aws.deploy(stack);
  await aws.publish(topic, { body: 'world', headers: { n: 4 } });
  expect((await bodies(out)).map(JSON.parse)).toEqual([
    [{ id: 'hello', text: 'world', n: { Type: 'String', Value: '4' } }],
  ]);
  expect(aws.skipped()).toEqual([]);
});

it('runs stacks with an env of their own, from two apps, and updates one that changed after it was synthesized', async () => {
  const { aws, bodies } = await startKit();
  const env = { account: '123456789012', region: 'eu-west-1' };
  const app = new cdk.App();
  const [core, team] = ['Core', 'Team'].map((id) => new cdk.Stack(app, id, { env }));
  const routes = defineRoutes({
    headers: { type: 'string', account: 'string' },
    routes: [{ name: 'own', when: { account: env.account }, to: 'own' }],
  });
  const router = new ContentRouter(core, 'Router', { routes });
  const nested = new Queue(new cdk.NestedStack(team, 'Nested'), 'Queue');
  router.topic.addSubscription(new SqsSubscription(nested));
  app.synth();
  await aws.deploy(team);
  for (const account of [env.account, 'other'])
    await aws.publish(router.topic, { headers: { account }, body: account });
  expect(await bodies(router.queue('own'))).toEqual([env.account]);
  expect(await bodies(router.unmatchedQueue)).toEqual(['other']);

  const added = new Queue(team, 'Added', { queueName: 'added' });
  await aws.deploy(team);
  expect(await bodies(nested)).toEqual([env.account, 'other']);

  const second = new cdk.Stack(new cdk.App(), 'Second', { env });
  const imported = Queue.fromQueueArn(second, 'Imported', `arn:aws:sqs:${env.region}:${env.account}:added`);
  const code = Code.fromInline(`const { SQS } = require('@aws-sdk/client-sqs');
    exports.handler = (event, context, done) => { new SQS().sendMessage({ QueueUrl: process.env.URL, MessageBody: 'tick' }, done); };`);
  const fn = new LambdaFunction(second, 'Nightly', { ...node, code, environment: { URL: imported.queueUrl } });
  imported.grantSendMessages(fn);
  const targets = [new cdk.aws_events_targets.LambdaFunction(fn)];
  new cdk.aws_events.Rule(second, 'Rule', {
    schedule: cdk.aws_events.Schedule.cron({ minute: '0', hour: '3' }),
    targets,
  });
  const { resolve } = await aws.deploy(second);
  expect(resolve(imported.queueUrl)).toBe(resolve(added.queueUrl));
  await aws.runSchedules();
  expect(await bodies(added)).toEqual(['tick']);
});

const handlerIn = (stack, props = {}) =>
  new LambdaFunction(stack, 'Handler', { ...node, code: Code.fromInline('exports.handler = () => {}'), ...props });
const FOREIGN = 'us-east-1:999999999999';

it.each<[string, (stack: cdk.Stack) => unknown]>([
  [
    'AWS::ApiGateway::RestApi',
    (stack) => new cdk.aws_apigateway.LambdaRestApi(stack, 'Api', { handler: handlerIn(stack) }),
  ],
  [
    'AWS::ApiGatewayV2::Route',
    (stack) => {
      const defaultIntegration = new cdk.aws_apigatewayv2_integrations.HttpLambdaIntegration('Proxy', handlerIn(stack));
      new cdk.CfnOutput(stack, 'Url', {
        value: new cdk.aws_apigatewayv2.HttpApi(stack, 'Api', { defaultIntegration }).url,
      });
    },
  ],
  [
    'AWS::StepFunctions::StateMachine',
    (stack) => {
      const task = new cdk.aws_stepfunctions_tasks.LambdaInvoke(stack, 'Task', { lambdaFunction: handlerIn(stack) });
      new cdk.aws_stepfunctions.StateMachine(stack, 'Flow', {
        definitionBody: cdk.aws_stepfunctions.DefinitionBody.fromChainable(task),
      });
    },
  ],
  [
    'Custom::AWS',
    (stack) => {
      const onCreate = { service: 'SQS', action: 'listQueues', physicalResourceId: { id: 'x' } };
      const policy = cdk.custom_resources.AwsCustomResourcePolicy.fromSdkCalls({ resources: ['*'] });
      const custom = new cdk.custom_resources.AwsCustomResource(stack, 'Custom', {
        onCreate,
        policy,
        installLatestAwsSdk: false,
      });
      handlerIn(stack, { environment: { FOUND: custom.getResponseField('QueueUrls.0') }, tracing: 'Active' });
    },
  ],
  ['AWS::Kinesis::Stream', (stack) => new cdk.aws_kinesis.Stream(stack, 'Stream').grantRead(handlerIn(stack))],
  [
    'AWS::Events::Rule',
    (stack) => {
      const targets = [new cdk.aws_events_targets.SqsQueue(new Queue(stack, 'Queue'))];
      new cdk.aws_events.Rule(stack, 'Rule', { eventPattern: { source: ['shop'] }, targets });
    },
  ],
  [
    'AWS::ECS::Service',
    (stack) =>
      new cdk.aws_ecs_patterns.QueueProcessingFargateService(stack, 'Service', {
        image: cdk.aws_ecs.ContainerImage.fromRegistry('worker'),
        minHealthyPercent: 100,
      }),
  ],
  [
    'AWS::Lambda::Function',
    (stack) => {
      const role = cdk.aws_iam.Role.fromRoleName(stack, 'Role', 'theirs');
      handlerIn(stack, { role, events: [new SqsEventSource(new Queue(stack, 'Queue'))] });
    },
  ],
  [
    'AWS::SQS::Queue',
    (stack) => {
      const queue = Queue.fromQueueArn(stack, 'Theirs', `arn:aws:sqs:${FOREIGN}:theirs`);
      handlerIn(stack, {
        events: [new SqsEventSource(new Queue(stack, 'Queue', { deadLetterQueue: { queue, maxReceiveCount: 3 } }))],
      });
      new Topic(stack, 'Topic').addSubscription(new SqsSubscription(stack.node.findChild('Queue')));
    },
  ],
])('deploys a stack of a stage, and lists its %s', async (type, build) => {
  const { aws } = await startKit();
  const stack = new cdk.Stack(new cdk.Stage(new cdk.App(), 'Prod'), 'Stack');
  build(stack);
  const never = new cdk.CfnCondition(stack, 'Never', { expression: cdk.Fn.conditionEquals(stack.region, 'eu-west-1') });
  new cdk.aws_s3.CfnBucket(stack, 'Conditional').cfnOptions.condition = never;
  await aws.deploy(stack);
  expect(aws.skipped().map((each) => each.type)).toContain(type);
  expect(aws.skipped().map(({ name }) => name)).not.toContain('Prod-Stack/Conditional');
  await aws.idle();
});
