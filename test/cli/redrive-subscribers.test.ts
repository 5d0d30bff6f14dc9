// `redrive --to`, and `replay` to a subscriber.

import { readFileSync } from 'node:fs';
import { SubscribeCommand } from '@aws-sdk/client-sns';
import { Duration } from 'aws-cdk-lib';
import { Code, Function as Lambda, Runtime } from 'aws-cdk-lib/aws-lambda';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { LambdaSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { expect, it } from 'vitest';
import { tempFile } from '../support/command';
import { deployStack } from '../support/runtime';
import { discoveringRouter } from '../support/subscribers';

const ARCHIVE = { archive: { retention: Duration.days(30) } };

it('sends one subscriber what its filter takes, once, and keeps the messages for the others', async () => {
  const router = await discoveringRouter();
  await router.publishTypes('paid', 'sent');
  const ours = await router.subscribe('ours', { type: ['paid'] }, { raw: false });
  const theirs = await router.subscribe('theirs', { type: ['paid', 'sent'] });
  await router.check();

  expect(await router.json('redrive', '--to', 'ours', '--dry-run')).toMatchObject({ status: 0, redriven: 1 });
  expect(await router.json('redrive', '--to', 'ours')).toMatchObject({ status: 0, redriven: 1, skipped: 1 });
  expect(await router.json('redrive', '--to', ours.arn)).toMatchObject({ status: 0, redriven: 0, alreadyDelivered: 1 });
  expect((await ours.bodies()).map((body) => JSON.parse(body).Message)).toEqual(['paid']);
  expect([await theirs.bodies(), await router.depth(router.url('unmatched'))]).toEqual([[], [2, 0]]);

  const { id } = JSON.parse((await router.run('peek', '--type', 'sent')).stdout);
  expect(await router.json('redrive', '--to', 'ours', '--id', id)).toMatchObject({
    status: 1,
    groups: [{ reason: 'filtered' }],
  });
  expect(await router.json('redrive')).toMatchObject({ status: 0, redriven: 2 });
  expect([await ours.bodies(), (await theirs.bodies()).sort(), await router.parked()]).toEqual([
    [],
    ['paid', 'sent'],
    [],
  ]);
});

it('lists the subscribers for a wrong name, and their ARNs for a name that two have', async () => {
  const router = await discoveringRouter();
  const first = await router.subscribe('billing', { type: ['paid'] });
  await router.subscribe('shipping', { type: ['paid'] });
  const Endpoint = router.arnOf('billing').replace('us-east-1', 'eu-west-1');
  const Attributes = { FilterPolicy: '{"type":["paid"]}' };
  const { SubscriptionArn: far } = await router.sns.send(
    new SubscribeCommand({ TopicArn: router.topicArn, Protocol: 'sqs', Endpoint, Attributes }),
  );
  await router.check();
  const errorOf = async (name) => {
    const { status, stderr } = await router.run('redrive', '--to', name);
    expect(status).toBe(2);
    return stderr;
  };
  expect(await errorOf('shiping')).toContain('Did you mean "shipping"? It has "billing", "shipping".');
  expect(await errorOf(router.manifest.fallback.split('/').at(-1))).toContain('no other subscriber');
  const ambiguous = await errorOf('billing');
  expect([ambiguous.includes(first.arn), ambiguous.includes(far)]).toEqual([true, true]);
  expect(await errorOf(far)).toContain("is no queue or function in the topic's region");
  router.denyListing();
  expect(await errorOf('nobody')).toMatch(/It has "billing", "shipping"\. .*ListSubscriptionsByTopic.* denied/);
});

it.each([true, false])(
  'sends a parked message to the team of its external route (discovery: %s)',
  async (discovers) => {
    const table = { headers: { type: 'string' }, routes: [{ name: 'placed', when: { type: 'placed' }, to: 'orders' }] };
    const router = await discoveringRouter(table, { discoverSubscriptions: discovers });
    await router.publishTypes('paid');
    const team = await router.subscribe('team', { type: ['paid'] });
    await router.redeploy({
      ...table,
      routes: [...table.routes, { name: 'theirs', when: { type: 'paid' }, external: true }],
    });
    await router.check();
    if (!discovers) {
      expect((await router.run('redrive')).stdout).toContain('sns-router redrive --to NAME');
      expect(await router.json('redrive', '--to', 'team')).toMatchObject({ status: 0, redriven: 1 });
      expect(await router.json('redrive', '--to', 'team')).toMatchObject({ status: 0, redriven: 0 });
      expect((await router.run('redrive')).stdout).toMatch(/it has gone to arn:\S+:team\. .* discard/);
    } else expect(await router.json('redrive')).toMatchObject({ status: 0, redriven: 1 });
    expect(await team.bodies()).toEqual(['paid']);
  },
);

it('replays to one subscriber what its filter takes, with its own link to unsubscribe', async () => {
  const router = await discoveringRouter(undefined, ARCHIVE);
  const theirs = await router.subscribe('theirs', { type: ['paid', 'sent'] });
  await router.check();
  for (const [id, type] of Object.entries({ a: 'paid', b: 'paid', c: 'sent' }))
    await router.publish({ type, 'sns-router.id': id }, id);
  await router.runtime.idle();
  expect(await theirs.bodies()).toHaveLength(3);
  const ours = await router.subscribe('ours', { type: ['paid'] }, { raw: false });
  await router.check();

  const replay = (...args) => router.json('replay', '--destination', ...args);
  expect(await replay('ours', '--since', '1h')).toMatchObject({ status: 0, replayed: 2 });
  const sent = (await ours.bodies()).map((body) => JSON.parse(body));
  expect(sent.map(({ Message, UnsubscribeURL }) => [Message, UnsubscribeURL.endsWith(ours.arn)]).sort()).toEqual([
    ['a', true],
    ['b', true],
  ]);
  expect(await theirs.bodies()).toEqual([]);

  expect(await replay('theirs', '--id', 'b', '--id', 'zz')).toMatchObject({
    status: 1,
    replayed: 1,
    olderThanIds: false,
    notFound: ['zz'],
    stderr: expect.stringContaining('They have "a", "b", "c".'),
  });
  expect([await theirs.bodies(), await ours.bodies()]).toEqual([['b'], []]);
  expect((await replay('nobody', '--since', '1h')).stderr).toContain('It has "ours", "theirs".');
});

it('invokes a function with the event that SNS gave it', async () => {
  const router = await discoveringRouter(undefined, ARCHIVE);
  const log = tempFile('events.jsonl', '');
  const code = `exports.handler = async (event) => require('fs').appendFileSync(${JSON.stringify(log)}, JSON.stringify(event) + '\\n')`;
  const build = (stack) => {
    const props = { functionName: 'mailer', runtime: Runtime.NODEJS_24_X, handler: 'index.handler' };
    const mailer = new Lambda(stack, 'Mailer', { ...props, code: Code.fromInline(code) });
    Topic.fromTopicArn(stack, 'Topic', router.topicArn).addSubscription(new LambdaSubscription(mailer));
  };
  await deployStack(router.runtime, build, 'Team');
  await router.publish({ type: 'paid', amount: 5 }, 'paid');
  await router.runtime.idle();
  expect(await router.json('replay', '--destination', 'mailer', '--since', '1h')).toMatchObject({
    status: 0,
    replayed: 1,
  });
  await router.runtime.idle();
  const events = readFileSync(log, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const [bySns, replayed] = events.map(({ Records: [record] }) => ({
    ...record,
    Sns: { ...record.Sns, Signature: '' },
  }));
  expect([events.length, replayed]).toEqual([2, bySns]);
});
