import { PublishCommand } from '@aws-sdk/client-sns';
import { App, Stack } from 'aws-cdk-lib';
import { Annotations, Match, Template } from 'aws-cdk-lib/assertions';
import { Key } from 'aws-cdk-lib/aws-kms';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter, FilteredSubscription } from '../../lib/cdk';
import { attributesOf } from '../support/messages';
import { testRouter } from '../support/router';
import { deployStack, receiveAll } from '../support/runtime';

const headers = { type: 'string' };
const table = { headers, routes: [{ name: 'a', when: { type: 'a' }, to: 'alpha' }] };
const routes = defineRoutes(table);
const THEIRS = 'arn:aws:sqs:eu-west-1:999999999999:theirs';
const arnOf = (name, region = 'eu-west-1') => `arn:aws:sns:${region}:111111111111:${name}`;
const names = (length, stem = 'van') => Array.from({ length }, (_, at) => `${stem}-${at}`);
const topicOf = (stack, name, region) => Topic.fromTopicArn(stack, `Topic-${name}`, arnOf(name, region));
const copy = (stack, topic, queue) =>
  new FilteredSubscription(stack, `From-${topic.node.id}`, { topic, queue, headers, when: { type: 'a' } });

function newStack(region = 'eu-west-1') {
  const app = new App({ context: { '@aws-cdk/aws-iam:minimizePolicies': true } });
  return new Stack(app, 'Depot', { env: { account: '111111111111', region } });
}

const warnings = (stack, about) =>
  Annotations.fromStack(stack)
    .findWarning('*', Match.stringLikeRegexp(about))
    .map(({ entry }) => entry.data);
const printed = (stack) => warnings(stack, 'is imported').map((text) => JSON.parse(/\{.*\}/.exec(text)[0]));

function snsStatements(stack, prefix) {
  const { Resources } = Template.fromStack(stack).toJSON();
  return Object.entries(Resources)
    .filter(([id]) => id.startsWith(prefix))
    .flatMap(([, { Properties }]) => (Properties?.PolicyDocument ?? Properties?.KeyPolicy)?.Statement ?? [])
    .filter(({ Principal }) => Principal.Service?.startsWith('sns.'));
}

it('allows all the topics of a queue in one statement, and in one of its key, whichever constructs subscribe it', () => {
  const stack = newStack();
  const queue = new Queue(stack, 'Inbox', { encryptionMasterKey: new Key(stack, 'Key') });
  for (const name of names(20)) copy(stack, topicOf(stack, name), queue);
  new ContentRouter(stack, 'Router', { routes, topic: topicOf(stack, 'van-20'), destinations: { alpha: { queue } } });
  for (const prefix of ['InboxPolicy', 'Key']) {
    expect(snsStatements(stack, prefix).map(({ Condition }) => Condition)).toEqual([
      { ArnEquals: { 'aws:SourceArn': names(21).map((name) => arnOf(name)) } },
    ]);
  }
  expect(warnings(stack, 'AWS allows')).toEqual([]);
});

it('delivers from each topic of a shared statement', async () => {
  const { runtime, sns, sqs } = await testRouter(table);
  const deployed = await deployStack(runtime, (stack) => {
    const queue = new Queue(stack, 'Inbox');
    const [one, two] = ['One', 'Two'].map((id) => new Topic(stack, id));
    for (const topic of [one, two]) copy(stack, topic, queue);
    return { one: one.topicArn, two: two.topicArn, url: queue.queueUrl };
  });
  for (const Message of ['one', 'two']) {
    const MessageAttributes = attributesOf({ type: 'a' });
    await sns.send(new PublishCommand({ TopicArn: deployed.valueOf(deployed[Message]), Message, MessageAttributes }));
  }
  expect((await receiveAll(sqs, deployed.valueOf(deployed.url))).map(({ Body }) => Body).sort()).toEqual([
    'one',
    'two',
  ]);
});

it('keeps one resource in a statement where dead-letter queues share a policy', () => {
  const stack = newStack();
  const router = new ContentRouter(stack, 'Router', { routes, topic: topicOf(stack, 'van') });
  copy(stack, router.topic, router.queue('alpha').deadLetterQueue.queue);
  const resources = snsStatements(stack, 'RouterToalphaDeadLetters').map(({ Resource }) => Array.isArray(Resource));
  expect(resources).toEqual([false, false]);
});

it("warns of a queue's policy with too many bytes, or too many statements of the app's own", () => {
  const stack = newStack();
  const [long, crowded] = ['Long', 'Crowded'].map((id) => new Queue(stack, id));
  for (const name of names(30, 'x'.repeat(240))) copy(stack, topicOf(stack, name), long);
  copy(stack, topicOf(stack, 'first'), crowded);
  for (const name of names(20)) topicOf(stack, name).addSubscription(new SqsSubscription(crowded));
  expect(warnings(stack, 'AWS allows')).toEqual([
    expect.stringMatching(/Depot\/Long has about 8\d{3} bytes, and AWS allows 8192/),
    expect.stringMatching(/Depot\/Crowded has 21 statements, and AWS allows 20/),
  ]);
});

it.each([
  ['af-south-1', 'eu-west-1', 'sns.af-south-1.amazonaws.com'],
  ['eu-west-1', 'af-south-1', 'sns.af-south-1.amazonaws.com'],
  ['ap-east-1', 'af-south-1', 'sns.af-south-1.amazonaws.com'],
  ['af-south-1', 'af-south-1', 'sns.amazonaws.com'],
  ['us-east-1', 'eu-west-1', 'sns.amazonaws.com'],
])('from %s to %s allows %s on the queue and its key, as stock CDK does', (from, to, principal) => {
  const stack = newStack(to);
  const topic = topicOf(stack, 'van', from);
  copy(stack, topic, new Queue(stack, 'Inbox', { encryptionMasterKey: new Key(stack, 'Key') }));
  topic.addSubscription(new SqsSubscription(new Queue(stack, 'Stock')));
  const found = ['InboxPolicy', 'Key', 'StockPolicy'].flatMap((prefix) => snsStatements(stack, prefix));
  expect(found.map(({ Principal }) => Principal.Service)).toEqual([principal, principal, principal]);
});

it('prints one statement for all the topics of an imported queue', () => {
  const stack = newStack();
  for (const name of names(3)) copy(stack, topicOf(stack, name), Queue.fromQueueArn(stack, name, THEIRS));
  expect(printed(stack).map(({ Condition }) => Condition.ArnEquals['aws:SourceArn'])).toEqual([
    names(3).map((name) => arnOf(name)),
  ]);
});

it("prints statements for another account that lack only the role's ARN, which is an output", () => {
  const stack = newStack();
  const queue = Queue.fromQueueArn(stack, 'Theirs', THEIRS);
  new ContentRouter(stack, 'Router', { routes, destinations: { alpha: { queue } } });
  const [role, topic] = printed(stack).sort((a, b) => Number(!a.Principal.AWS) - Number(!b.Principal.AWS));
  expect(topic.Condition.ArnEquals['aws:SourceArn']).toMatch(/^arn:aws:sns:eu-west-1:111111111111:Depot/);
  expect(Template.fromStack(stack).toJSON().Outputs[role.Principal.AWS.slice(1, -1)].Value).toEqual({
    'Fn::GetAtt': [expect.stringContaining('HandlerRole'), 'Arn'],
  });
});

it('prints no intrinsic for a queue, key or alarm topic, even in a stack with no env', () => {
  const stack = new Stack(new App(), 'Depot');
  new ContentRouter(stack, 'Router', {
    routes,
    topic: new Topic(stack, 'Unnamed'),
    alarmTopic: topicOf(stack, 'pager'),
    encryptionKey: Key.fromKeyArn(stack, 'Key', 'arn:aws:kms:eu-west-1:111111111111:key/k'),
    destinations: { alpha: { queue: Queue.fromQueueArn(stack, 'Theirs', THEIRS) } },
  });
  const text = JSON.stringify(printed(stack));
  expect(text).not.toMatch(/"Ref"|Fn::|Token\[/);
  const { Outputs } = Template.fromStack(stack).toJSON();
  expect([...text.matchAll(/<(\w+)>/g)].map(([, name]) => Outputs[name].Value)).toEqual(
    expect.arrayContaining([{ Ref: 'AWS::AccountId' }, { Ref: expect.stringContaining('Unnamed') }]),
  );
});
