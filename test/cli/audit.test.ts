import { dirname } from 'node:path';
import { App, NestedStack, Stack, Stage } from 'aws-cdk-lib';
import { Subscription, SubscriptionFilter, SubscriptionProtocol, Topic } from 'aws-cdk-lib/aws-sns';
import { expect, it } from 'vitest';
import { runCommand, tempFile } from '../support/command';

const TEMPLATE = `
Parameters: { Env: { Type: String }, Url: { Type: String } }
Conditions: { InProduction: !Equals [!Ref Env, prod] }
Resources:
  Review: { Type: AWS::SQS::Queue }
  Orders: { Type: AWS::SNS::Topic, Properties: { TopicName: orders } }
  Large:
    Type: AWS::SNS::Subscription
    Properties:
      TopicArn: &topic !Ref Orders
      Endpoint: !GetAtt Review.Arn
      FilterPolicy: { type: [placed], amount: [{ numeric: ['>=', 100] }] }
  Europe:
    Type: AWS::SNS::Subscription
    Properties:
      TopicArn: !Sub 'arn:aws:sns:\${AWS::Region}:\${AWS::AccountId}:orders'
      FilterPolicy: '{"region":["eu"]}'
  Empty:
    Type: AWS::SNS::Subscription
    Properties: { TopicArn: *topic, FilterPolicy: { type: [] } }
  Again:
    Type: AWS::SNS::Subscription
    Properties: { TopicArn: *topic, Endpoint: !GetAtt Review.Arn, FilterPolicy: { type: [canceled] } }
  Staged:
    Type: AWS::SNS::Subscription
    Properties: { TopicArn: !GetAtt Orders.TopicArn, FilterPolicy: { env: [!Ref Env] } }
  Sometimes:
    Type: AWS::SNS::Subscription
    Condition: InProduction
    Properties: { TopicArn: *topic }
  Handler:
    Type: AWS::Serverless::Function
    Properties:
      Events:
        Body:
          Type: SNS
          Properties: { Topic: !Ref Orders, FilterPolicyScope: MessageBody, FilterPolicy: { a: { b: [1] } } }
  Remote: { Type: AWS::CloudFormation::Stack, Properties: { TemplateURL: !Ref Url } }
`;

it('checks a YAML template as Windows saves it, and names what it could not check', async () => {
  const file = tempFile('template.yaml', `\ufeff${TEMPLATE.replaceAll('\n', '\r\n')}`);
  const [json, text] = await Promise.all([runCommand(['audit', file, '--json']), runCommand(['audit', file])]);
  const why = (name, pattern) => ({ name, why: expect.stringMatching(pattern) });
  expect(JSON.parse(json.stdout)).toMatchObject({
    counts: { topics: 1, subscriptions: 7 },
    refused: [
      { subscription: 'Empty', problems: ['"type" holds an empty array.'] },
      { subscription: 'Again', problems: [expect.stringMatching(/^Large subscribes the same endpoint/)] },
    ],
    overlaps: [
      { subscriptions: ['Large', 'Europe'], sample: { type: 'placed', amount: 100, region: 'eu' } },
      { subscriptions: ['Large', 'Handler/Body'] },
      { subscriptions: ['Europe', 'Handler/Body'] },
    ],
    gaps: [{ topic: 'Orders', unless: ['Staged', 'Sometimes', 'Remote'] }],
    unjudged: [why('Remote', /nested/), why('Staged', /deploy time/), why('Sometimes', /Condition/)],
  });
  expect(text.stdout).toContain('Large and Europe\n    type=placed amount:Number=100 region=eu');
  expect([json.status, text.status]).toEqual([1, 1]);
});

it('follows one topic through the stages, stacks and nested stacks of cdk.out', async () => {
  const outdir = dirname(tempFile('stale.template.json', { Resources: { S: { Type: 'AWS::SNS::Subscription' } } }));
  const app = new App({ outdir });
  const stage = new Stage(app, 'Live');
  const owner = new Stack(stage, 'Owner');
  const topic = new Topic(new NestedStack(owner, 'Topics'), 'Topic');
  const consumer = new Stack(stage, 'Consumer');
  for (const scope of [owner, consumer, new NestedStack(consumer, 'Inner')]) {
    const filterPolicy = { type: SubscriptionFilter.stringFilter({ allowlist: ['shared', scope.node.id] }) };
    new Subscription(scope, 'S', {
      topic,
      protocol: SubscriptionProtocol.EMAIL,
      endpoint: `${scope.node.id}@example.com`,
      filterPolicy,
    });
  }
  app.synth();

  const { status, stdout } = await runCommand(['audit', outdir, '--json']);
  expect(JSON.parse(stdout)).toMatchObject({
    counts: { topics: 1, subscriptions: 3 },
    overlaps: Array(3).fill({ sample: { type: 'shared' } }),
    gaps: [{ unless: [] }],
    unjudged: [],
  });
  expect(status).toBe(1);
}, 60_000);

it('does not say OK of a template that it could not judge in full', async () => {
  const Resources = { Remote: { Type: 'AWS::CloudFormation::Stack' } };
  expect(await runCommand(['audit', tempFile('template.json', { Resources })])).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^INCOMPLETE: .* 1 not judged/m),
  });
});

it.each([
  ['routes.json', { routes: [] }, /has no Resources. Give a CloudFormation template/],
  ['bad.yaml', 'Resources:\n\tA: 1', /cannot be read as YAML \(Tabs .* line 2/],
  ['bad.json', '{\n  "Resources": nope\n}', /at line 2, column 17/],
  ['serverless.yml', `service: shop\nprovider: { stage: \${opt:stage} }`, /Run "serverless package"/],
  ['shop.yml', 'service: shop\nprovider: { name: aws }', /Run "serverless package"/],
  ['utf16.yaml', Buffer.from('\ufeffResources: {}', 'utf16le'), /save it as UTF-8/],
])('refuses %s with the cause', async (name, contents, message) => {
  expect(await runCommand(['audit', tempFile(name, contents)])).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});
