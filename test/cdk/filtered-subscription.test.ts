import { PublishCommand } from '@aws-sdk/client-sns';
import { App, Stack } from 'aws-cdk-lib';
import { Annotations, Match, Template } from 'aws-cdk-lib/assertions';
import { Key } from 'aws-cdk-lib/aws-kms';
import { CfnSubscription, Topic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { expect, it } from 'vitest';
import { FilteredSubscription } from '../../lib/cdk';
import { attributesOf } from '../support/messages';
import { testRouter } from '../support/router';
import { deployStack, receiveAll, testRuntime } from '../support/runtime';
import { warningsIn } from '../support/templates';

const headers = { kind: 'string', amount: 'number', tier: { type: 'string', values: ['gold', 'basic'] } };

function synth(when, region = 'us-east-1') {
  const stack = new Stack(new App(), 'Team', { env: { account: '222222222222', region } });
  const topic = Topic.fromTopicArn(stack, 'Topic', 'arn:aws:sns:us-east-1:111111111111:orders');
  new FilteredSubscription(stack, 'Copy', { topic, headers, when, queue: new Queue(stack, 'Queue') });
  return stack;
}

it("takes a copy from another stack's topic, and leaves its router as it was", async () => {
  const table = { headers: { type: 'string' }, routes: [{ name: 'a', when: { type: 'a' }, to: 'a' }] };
  const { runtime, sns, sqs, topicArn, received } = await testRouter(table);
  const team = await deployStack(
    runtime,
    (stack) => {
      const queue = new Queue(stack, 'Queue', { encryptionMasterKey: new Key(stack, 'Key') });
      const when = [{ kind: { prefix: 'x' }, amount: { gt: 1, lte: 5 } }, { tier: 'gold' }];
      new FilteredSubscription(stack, 'Copy', {
        topic: Topic.fromTopicArn(stack, 'T', topicArn),
        headers,
        when,
        queue,
      });
      return { queue };
    },
    'Team',
  );
  const sent = [{ kind: 'xy', amount: 5 }, { kind: 'xy', amount: 6 }, { tier: 'gold' }, { kind: 'y', amount: 2 }];
  for (const [at, each] of sent.entries()) {
    const MessageAttributes = attributesOf({ type: 'a', ...each });
    await sns.send(new PublishCommand({ TopicArn: topicArn, Message: String(at), MessageAttributes }));
  }
  expect((await receiveAll(sqs, team.valueOf(team.queue.queueUrl))).map(({ Body }) => Body)).toEqual(['0', '2']);
  expect(await received('a')).toHaveLength(4);
});

it('subscribes across accounts with a dead-letter queue, and writes no topic policy', () => {
  const stack = synth({ amount: { gte: 10 } });
  const template = Template.fromStack(stack);
  template.hasResourceProperties('AWS::SNS::Subscription', {
    FilterPolicy: { amount: [{ numeric: ['>=', 10] }] },
    RedrivePolicy: Match.anyValue(),
  });
  template.resourceCountIs('AWS::SNS::TopicPolicy', 0);
  template.resourceCountIs('AWS::Lambda::Function', 0);
  expect(warningsIn(stack)).toEqual([]);
});

it('subscribes across regions without the dead-letter queue that SNS would refuse, and warns', () => {
  const stack = synth({ kind: 'a' }, 'eu-west-1');
  Template.fromStack(stack).hasResourceProperties('AWS::SNS::Subscription', {
    Region: 'us-east-1',
    RedrivePolicy: Match.absent(),
  });
  Annotations.fromStack(stack).hasWarning('*', Match.stringLikeRegexp('subscribe from a stack in us-east-1'));
});

it('refuses the 101st subscription to a topic that takes large messages', () => {
  const stack = new Stack(new App(), 'Team');
  const topic = new Topic(stack, 'Topic');
  for (let at = 0; at < 100; at++) new CfnSubscription(stack, `S${at}`, { topicArn: topic.topicArn, protocol: 'sqs' });
  const { node } = new FilteredSubscription(stack, 'Copy', {
    topic,
    headers,
    when: { kind: 'a' },
    queue: new Queue(stack, 'Q'),
  });
  expect(node.validate()).toEqual([]);
  topic.node.defaultChild.maximumMessageSize = 262_145;
  expect(node.validate()).toEqual([expect.stringMatching(/101 subscriptions .* over 256 KiB/)]);
});

it.each([
  [{ kind: { regex: 'a+b' } }, 'SNS cannot express its condition on "kind"'],
  [{ tier: { regex: '^g.*d$' } }, 'except by listing known values'],
  [{ kind: Array.from({ length: 151 }, (_, at) => `k${at}`) }, '150 combinations'],
  [{ amount: { gt: 5, lt: 2 } }, 'can never match'],
  [{ amonut: 1 }, 'Did you mean "amount"?'],
])('refuses at synth what SNS cannot express: %#', (when, reason) => {
  expect(() => synth(when)).toThrow(reason);
});

const LIFTED = {
  kind: 'string',
  state: { type: 'string', from: 'body.detail.state' },
  title: { type: 'string', from: 'subject' },
};

it('takes a copy by a header in the body', async () => {
  const { runtime, sns, sqs } = await testRuntime();
  const { topic, queue, ...deployed } = await deployStack(runtime, (stack) => {
    const ends = { topic: new Topic(stack, 'Topic'), queue: new Queue(stack, 'Queue') };
    new FilteredSubscription(stack, 'Copy', { ...ends, headers: LIFTED, when: { state: 'stopped' } });
    return ends;
  });
  const sent = ['{"detail":{"state":"stopped"}}', '{"detail":{"state":"running"}}', 'stopped'];
  for (const Message of sent)
    await sns.send(new PublishCommand({ TopicArn: deployed.valueOf(topic.topicArn), Message }));
  expect((await receiveAll(sqs, deployed.valueOf(queue.queueUrl))).map(({ Body }) => Body)).toEqual([sent[0]]);
});

it('lets its last body header go', async () => {
  const { runtime, sns, sqs } = await testRuntime();
  const version = (declared) => (stack) => {
    const ends = { topic: new Topic(stack, 'Topic'), queue: new Queue(stack, 'Queue') };
    new FilteredSubscription(stack, 'Copy', { ...ends, headers: declared, when: { kind: 'a' } });
    return ends;
  };
  await deployStack(runtime, version(LIFTED));
  const { topic, queue, ...deployed } = await deployStack(runtime, version(headers));
  const MessageAttributes = attributesOf({ kind: 'a' });
  await sns.send(new PublishCommand({ TopicArn: deployed.valueOf(topic.topicArn), Message: 'x', MessageAttributes }));
  expect(await receiveAll(sqs, deployed.valueOf(queue.queueUrl))).toHaveLength(1);
});

it.each([
  [{ title: 'a' }, /does not fit a filter policy.*subject/],
  [{ kind: 'a', state: 'b' }, /does not fit a filter policy.*body/],
  [{ state: { not: 'b' } }, /does not fit a filter policy.*"state"/],
])('refuses %j, which no one policy can select', (when, why) => {
  const stack = new Stack();
  const ends = { topic: new Topic(stack, 'Topic'), queue: new Queue(stack, 'Queue') };
  expect(() => new FilteredSubscription(stack, 'Copy', { ...ends, headers: LIFTED, when })).toThrow(why);
});
