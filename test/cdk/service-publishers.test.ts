import { App, Aspects, Stack } from 'aws-cdk-lib';
import { Annotations, Match, Template } from 'aws-cdk-lib/assertions';
import { Alarm, Metric } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { Rule } from 'aws-cdk-lib/aws-events';
import { SnsTopic } from 'aws-cdk-lib/aws-events-targets';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Bucket, EventType } from 'aws-cdk-lib/aws-s3';
import { SnsDestination } from 'aws-cdk-lib/aws-s3-notifications';
import { ConfigurationSet, EventDestination } from 'aws-cdk-lib/aws-ses';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { describe, expect, it } from 'vitest';
import { awsHeaders, defineRoutes } from '../../lib';
import { ContentRouter } from '../../lib/cdk';

const routes = defineRoutes({ headers: awsHeaders.s3, routes: [] });
const newStack = (app = new App({ context: { 'aws:cdk:disable-asset-staging': true } }), id = 'Test') =>
  new Stack(app, id);
const newRouter = (stack, props) =>
  new ContentRouter(stack, 'Router', { routes, alarms: false, dashboard: false, ...props });
const newAlarm = (stack) =>
  new Alarm(stack, 'Alarm', {
    metric: new Metric({ namespace: 'n', metricName: 'm' }),
    threshold: 1,
    evaluationPeriods: 1,
  });
const OWN_ACCOUNT = { StringEquals: { 'aws:SourceAccount': { Ref: 'AWS::AccountId' } } };

/** What the topic's and the key's policies allow services other than SNS. `Template` refuses a dependency cycle. */
function grants(stack) {
  const template = Template.fromStack(stack);
  const of = (type, property) =>
    Object.values(template.findResources(type))
      .flatMap(({ Properties }) => Properties[property].Statement)
      .filter(({ Principal }) => Principal.Service && Principal.Service !== 'sns.amazonaws.com')
      .map(({ Principal, Action, Condition }) => ({ service: Principal.Service, Action, Condition }));
  return { topic: of('AWS::SNS::TopicPolicy', 'PolicyDocument'), key: of('AWS::KMS::Key', 'KeyPolicy') };
}

const PUBLISHERS = {
  s3: (stack, topic, encryptionKey) =>
    new Bucket(stack, 'Bucket', { encryptionKey }).addEventNotification(
      EventType.OBJECT_CREATED,
      new SnsDestination(topic),
    ),
  ses: (stack, topic) =>
    new ConfigurationSet(stack, 'Set').addEventDestination('To', { destination: EventDestination.snsTopic(topic) }),
  cloudwatch: (stack, topic) => newAlarm(stack).addAlarmAction(new SnsAction(topic)),
  events: (stack, topic) =>
    new Rule(stack, 'Rule', { eventPattern: { source: ['aws.ec2'] }, targets: [new SnsTopic(topic)] }),
};

describe.each([false, true])('with a customer key: %s', (encrypted) => {
  it.each(Object.keys(PUBLISHERS))('lets %s publish through stock CDK, and no other service', (name) => {
    const stack = newStack();
    const encryptionKey = encrypted ? new Key(stack, 'Key') : undefined;
    PUBLISHERS[name](stack, newRouter(stack, { encryptionKey }).topic, encryptionKey);
    const service = `${name}.amazonaws.com`;
    const { topic, key } = grants(stack);
    expect(topic).toMatchObject([{ service, Action: 'sns:Publish' }]);
    if (name === 'cloudwatch') expect(topic[0].Condition).toEqual(OWN_ACCOUNT);
    const Condition = name === 'events' ? undefined : OWN_ACCOUNT;
    expect(key).toEqual(encrypted ? [{ service, Action: ['kms:Decrypt', 'kms:GenerateDataKey*'], Condition }] : []);
  });
});

it('finds an action that an aspect adds in another stack, and grants nothing to a router with the same logical ids', () => {
  const used = newStack();
  const [idle, watching] = ['Idle', 'Watching'].map((id) => newStack(used.node.root, id));
  const [{ topic }] = [used, idle].map((stack) => newRouter(stack, { encryptionKey: new Key(stack, 'Key') }));
  newAlarm(watching);
  Aspects.of(watching).add({ visit: (node) => node instanceof Alarm && node.addOkAction(new SnsAction(topic)) });
  const cloudwatch = [{ service: 'cloudwatch.amazonaws.com' }];
  expect(grants(used)).toMatchObject({ topic: cloudwatch, key: cloudwatch });
  expect(grants(idle)).toEqual({ topic: [], key: [] });
});

it('warns of an imported key, which it cannot grant', () => {
  const stack = newStack();
  const encryptionKey = Key.fromKeyArn(stack, 'Key', 'arn:aws:kms:us-east-1:111111111111:key/1');
  PUBLISHERS.ses(stack, newRouter(stack, { encryptionKey }).topic);
  Annotations.fromStack(stack).hasWarning('*', Match.stringLikeRegexp('ses.amazonaws.com publishes.*key is imported'));
});

describe('a FIFO topic', () => {
  const TOPICS = {
    "the router's": () => ({ fifo: true }),
    "the user's": (stack) => ({ topic: new Topic(stack, 'Own', { fifo: true }) }),
    imported: (stack) => ({ topic: Topic.fromTopicArn(stack, 'Own', 'arn:aws:sns:us-east-1:111111111111:t.fifo') }),
  };

  it.each([
    ['S3', "the router's"],
    ['S3', "the user's"],
    ['S3', 'imported'],
    ['SES', "the router's"],
    ['CloudWatch', "the router's"],
    ['CloudWatch', 'imported'],
  ])('is refused with %s as its publisher, where it is %s', (service, kind) => {
    const stack = newStack();
    PUBLISHERS[service.toLowerCase()](stack, newRouter(stack, TOPICS[kind](stack)).topic);
    expect(() => grants(stack)).toThrow(new RegExp(`${service} cannot publish to a FIFO topic.*standard router`));
  });

  it('is accepted beside a bucket that notifies another topic, and under its own alarms', () => {
    const stack = newStack();
    newRouter(stack, { fifo: true, alarms: true });
    PUBLISHERS.s3(stack, new Topic(stack, 'Other'));
    expect(grants(stack).topic).toMatchObject([{ service: 's3.amazonaws.com' }]);
  });
});
