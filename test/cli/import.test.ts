import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CreateTopicCommand, PublishCommand, SubscribeCommand, UnsubscribeCommand } from '@aws-sdk/client-sns';
import { CreateQueueCommand } from '@aws-sdk/client-sqs';
import { App, Stack } from 'aws-cdk-lib';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { defineRoutes, parseRoutes } from '../../lib';
import { importSubscriptions } from '../../lib/analysis/import/import';
import { ContentRouter } from '../../lib/cdk';
import { passesFilter } from '../../lib/filter/subscription';
import { runCommand, tempFile } from '../support/command';
import { expectLiveTopicIsRead, queueArn, saveModule, TOPIC, templateOf } from '../support/imported';
import { deployStack, receiveAll, testRuntime } from '../support/runtime';
import { hasShared, readShared } from '../support/shared';

const run = (template, ...more) => runCommand(['import', tempFile('template.json', template), ...more]);
async function imported(subscriptions, ...more) {
  const result = await run(templateOf(subscriptions), ...more);
  return { ...result, table: parseRoutes(result.stdout) };
}
const attribute = (value) => ({ DataType: typeof value === 'number' ? 'Number' : 'String', StringValue: `${value}` });
const message = (headers, body) => ({
  attributes: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, attribute(value)])),
  body: JSON.stringify(body),
});
const receivers = (all, sent) =>
  all.filter(({ policy = {}, scope }) => passesFilter({ policy, scope }, sent)).map(({ queue }) => queue);
const inBody = (policy) => ({ policy, scope: 'MessageBody' });

it('sends random messages where the model of SNS does, for random policies', () => {
  const list = (item, minLength = 1, maxLength = 2) => fc.array(item, { minLength, maxLength });
  const text = fc.constantFrom('a', 'ab', 'Ab', 'b.c', 'bxc', '10.0.0.1', '::1');
  const number = fc.integer({ min: -1, max: 3 });
  const under = (names, operand) => fc.tuple(fc.constantFrom(...names), operand).map(([op, each]) => ({ [op]: each }));
  const exists = under(['exists'], fc.boolean());
  const patterns = ['prefix', 'suffix', 'equals-ignore-case', 'wildcard'];
  const strings = fc.oneof(
    text,
    exists,
    under([...patterns, 'exactly'], text),
    under(['prefix', 'suffix'], under(['equals-ignore-case'], text)),
    fc.constantFrom({ wildcard: '*b*' }, { cidr: '10.0.0.0/24' }, { cidr: '0.0.0.0/0' }),
    under(['anything-but'], fc.oneof(text, list(text), under(patterns, fc.oneof(text, list(text))))),
  );
  const range = fc.oneof(fc.tuple(fc.constantFrom('<', '<=', '=', '>', '>='), number), fc.constant(['>', 0, '<=', 2]));
  const numbers = fc.oneof(number, exists, under(['numeric'], range), under(['anything-but'], list(number)));
  const some = (keys) => fc.record(keys, { requiredKeys: [], noNullPrototype: true });
  const withOr = (key) =>
    fc.oneof(
      list(key, 0).map((keys) => Object.assign({}, ...keys)),
      list(key, 2, 3).map(($or) => ({ $or })),
      fc.tuple(key, key, key, key).map(([a, b, c, d]) => ({ ...a, $or: [b, { $or: [c, d] }] })),
    );
  const flat = [under(['s', 'd.e'], list(strings)), under(['n'], list(numbers))];
  const nested = [under(['d'], under(['e'], list(strings))), under(['b'], list(fc.boolean()))];
  const filter = fc.oneof(
    withOr(fc.oneof(...flat)).map((policy) => ({ policy })),
    withOr(fc.oneof(...flat, ...nested)).map(inBody),
  );
  const messages = fc
    .tuple(
      some({ s: text, 'd.e': text, n: number }),
      some({ s: text, d: some({ e: text }), n: number, b: fc.boolean() }),
    )
    .map(([headers, body]) => message(headers, body));
  const seen = { delivered: 0, withheld: 0 };
  const property = fc.property(list(filter, 1, 5), list(messages, 20, 20), (filters, sent) => {
    const subscriptions = filters.map((each, at) => {
      const name = `q${at}`;
      return { ...each, name, queue: name, topic: TOPIC, protocol: 'sqs', endpoint: queueArn(name) };
    });
    const source = { subscriptions, unread: [] };
    const assumesNumber =
      importSubscriptions(source)
        .notes.join()
        .match(/(?<=type of ")(body\.)?n(?=")/g) ?? [];
    const headers = new Map(assumesNumber.map((label) => [label, 'number']));
    const { definition, omitted, inexact } = importSubscriptions(source, { headers });
    const table = defineRoutes(definition);
    for (const each of sent) {
      const listed = [...omitted, ...(Object.keys(each.attributes).length === 0 ? inexact : [])].map(
        ({ name }) => name,
      );
      const exact = subscriptions.filter(({ name }) => !listed.includes(name));
      const expected = receivers(exact, each);
      expect(
        table
          .matchMessage(each)
          .to.filter((name) => !listed.includes(name))
          .sort(),
      ).toEqual(expected);
      seen.delivered += expected.length;
      seen.withheld += exact.length - expected.length;
    }
  });
  fc.assert(property, { seed: 15, numRuns: 300 });
  expect(Math.min(seen.delivered, seen.withheld)).toBeGreaterThan(2000);
});

it.skipIf(!hasShared)('agrees with a real topic on every listed type and 100 others, with native routes', async () => {
  const real = readShared('real-topic.json');
  const { table, status, stderr, stdout } = await imported(real);
  expect({ status, stderr }).toEqual({ status: 0, stderr: expect.not.stringMatching(/^(Not |Cannot )/m) });
  const branches = real.flatMap(({ policy = {} }) => policy.$or ?? policy);
  const unknown = Array.from({ length: 100 }, (_, at) => `unknown.${at}`);
  const valuesOf = (key) =>
    branches.flatMap((branch) => branch[key] ?? []).flatMap((each) => each['anything-but'] ?? each);
  const extras = ['eventSource', 'environment', 'type'].flatMap((key) =>
    valuesOf(key).flatMap((value) => (typeof value === 'string' ? { [key]: value } : [])),
  );
  const complex = branches.filter((branch) => Object.keys(branch).length > 1).flatMap((branch) => branch.eventType);
  for (const eventType of new Set([...valuesOf('eventType'), ...unknown])) {
    for (const more of complex.includes(eventType) ? [{}, ...extras] : [{}]) {
      const sent = message({ eventType, ...more }, { eventType });
      const { to, outcome } = table.matchMessage(sent);
      expect([...to].sort()).toEqual(receivers(real, sent).sort());
      if (unknown.includes(eventType)) expect(outcome).toBe('unmatched');
    }
  }
  const checked = JSON.parse(
    (await runCommand(['check', tempFile('t.json', stdout), '--json', '--limit', '200'])).stdout,
  );
  expect(checked.routes.map(({ path }) => path)).toEqual(real.map(() => 'native'));
});

it.each([
  ['two types on a key', { policy: { n: [1, 'a'] } }, '--header "n=number"'],
  ['a boolean attribute', { policy: { a: [true] } }, 'String.Array'],
  ['null in the body', inBody({ a: [null] }), 'null for absent'],
  ['a name that no attribute can have', { policy: { 'a b': ['x'] } }, 'AWS refuses'],
  ['an index in a body key', inBody({ 'a[0]': ['x'] }), 'has an index'],
  ['a key inside and outside $or', { policy: { a: ['x'], $or: [{ a: ['y'] }, { b: ['z'] }] } }, 'two conditions'],
  ['a body key that is also a parent', inBody({ $or: [{ a: ['x'] }, { a: { b: ['y'] } }] }), 'keys inside it'],
  ['a policy that SNS refuses', { policy: { a: [] } }, 'SNS would refuse'],
  ['a misspelt protocol', { Protocol: 'SQS ' }, 'one of the protocols'],
  ['a deploy-time value', { policy: { a: [{ Ref: 'P' }] } }, 'deploy time'],
  ['a second policy for one queue', { queue: 'good', policy: { a: ['x'] } }, 'same endpoint'],
])('lists %s, and imports the rest', async (_, bad, why) => {
  const { status, stderr, table } = await imported([
    { queue: 'good', policy: { type: ['a'] } },
    { queue: 'bad', ...bad },
  ]);
  expect(status).toBe(1);
  expect(stderr).toMatch(/^Not imported: S1: /);
  expect(stderr).toContain(why);
  expect(table.definition.routes.map(({ to }) => to)).toEqual(['good']);
});

it('says that a route takes a message with no attributes, unlike its filter', async () => {
  const { status, stderr } = await imported([{ queue: 'q', policy: { a: ['x', { exists: false }] } }]);
  expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringMatching(/^Not exact: S0: .*no attributes/) });
});

it('reads a declared list, but not anything-but on one', async () => {
  const policies = [
    { queue: 'any', policy: { tags: ['a'] } },
    { queue: 'but', policy: { tags: [{ 'anything-but': 'a' }] } },
  ];
  const { table, stderr } = await imported(policies, '--header', 'tags=string[]');
  expect(table.match({ tags: ['b', 'a'] }).to).toEqual(['any']);
  expect(stderr).toMatch(/S1: On the list.*"type" is declared/s);
});

it('keeps queues of one name apart, and leaves other protocols to their subscriptions', async () => {
  const policy = { type: ['a'] };
  const subscriptions = [
    { Endpoint: queueArn('jobs.fifo', '999999999999'), policy },
    { queue: 'jobs.fifo', policy },
    { Protocol: 'lambda', Endpoint: 'arn:aws:lambda:us-east-1:123456789012:function:mail', policy },
    { Protocol: 'email', Endpoint: 'orders@example.com' },
  ];
  const { status, table } = await imported(subscriptions);
  expect(status).toBe(0);
  expect(table.definition.routes).toMatchObject([
    { to: expect.stringMatching(/^jobs-.{6}$/) },
    { to: 'jobs' },
    { name: 'mail', external: true, continue: true },
  ]);
  expect((await imported(subscriptions, '--external')).table.match({ type: 'a' }).outcome).toBe('external');
});

it('asks which of several topics to import', async () => {
  const subscriptions = [{ queue: 'a' }, { queue: 'b', TopicArn: `${TOPIC}2` }];
  const asked = await run(templateOf(subscriptions));
  expect(asked).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining('--topic') });
  expect((await imported(subscriptions, '--topic', 'events2')).table.definition.routes).toMatchObject([{ to: 'b' }]);
});

it("prints TypeScript that compiles and that check reads, and keeps users' text as text", async () => {
  const policy = { type: ['\'); throw 1; /* */ ` \u2028\u001b" \n'] };
  const template = templateOf(
    [
      { queue: 'constructor', policy, RawMessageDelivery: true },
      { Endpoint: { 'Fn::GetAtt': ['Named', 'Arn'] }, RawMessageDelivery: { Ref: 'Raw' } },
      { Endpoint: { 'Fn::GetAtt': ['Unnamed', 'Arn'] }, ...inBody({ a: { 'b c': [true] } }) },
    ],
    { Named: { Type: 'AWS::SQS::Queue', Properties: { QueueName: 'named' } }, Unnamed: { Type: 'AWS::SQS::Queue' } },
  );
  const folder = saveModule((await run(template, '--format', 'ts')).stdout);
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ extends: '../../tsconfig.json', include: ['*.ts'] }));
  const compiled = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', folder], { encoding: 'utf8' });
  expect(compiled).toMatchObject({ status: 0, stdout: '' });
  expect(await runCommand(['check', join(folder, 'routes.ts')])).toMatchObject({ status: 0, stderr: '' });
  const { default: routes, destinations } = await import(join(folder, 'routes.ts'));
  expect(routes.definition).toEqual(JSON.parse((await run(template)).stdout));
  const given = { named: { rawMessageDelivery: true }, Unnamed: { queue: 'given' } };
  expect(Object.values(destinations(new Stack(new App()), Queue, given))).toMatchObject([
    { queue: { queueArn: queueArn('constructor') }, rawMessageDelivery: true },
    { queue: { queueName: 'named' }, rawMessageDelivery: true },
    { queue: 'given', rawMessageDelivery: false },
  ]);
});

it('keeps each destination in its group when more subscriptions come', async () => {
  const groups = async (from) => {
    const queues = Array.from({ length: 90 - from }, (_, at) => ({ queue: `q${from + at}` }));
    return (await run(templateOf(queues), '--format', 'ts')).stdout.match(/imported-\d/g);
  };
  const before = await groups(20);
  expect(before).toHaveLength(70);
  expect((await groups(0)).slice(20)).toEqual(before);
});

it('imports and audits a topic of the local runtime', async () => {
  const { runtime, sns, sqs } = await testRuntime();
  await expectLiveTopicIsRead(sns, sqs, runtime.clientConfig.endpoint);
});

it('says which headers it takes for single values, and gives no steps where it takes no queue over', async () => {
  const policies = [{ queue: 'q', policy: { type: ['a'], tags: ['b'] } }];
  const { status, stderr } = await imported(policies, '--external', '--header', 'tags=string[]');
  expect({ status, stderr }).toEqual({
    status: 0,
    stderr: expect.stringMatching(/^Note: .*array.* for "type", the.*\n$/),
  });
});

it('gives the steps that take a queue over, which one deploy cannot, and they lose no message', async () => {
  const { runtime, sns, sqs } = await testRuntime();
  const { TopicArn } = await sns.send(new CreateTopicCommand({ Name: 'live' }));
  const Endpoint = queueArn('billing', '000000000000');
  const Policy = JSON.stringify({ Statement: { Effect: 'Allow', Principal: '*', Action: 'sqs:SendMessage' } });
  const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: 'billing', Attributes: { Policy } }));
  const Attributes = { FilterPolicy: '{"type":["paid"]}', RawMessageDelivery: 'true' };
  const old = await sns.send(new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint, Attributes }));
  const { status, stdout, stderr } = await runCommand(['import', '--topic', TopicArn, '--endpoint', runtime.endpoint]);
  expect(status).toBe(0);
  expect(stderr).toMatch(/^More than one deploy: "billing"\..*1\. .*no queue.*3\. Remove.*4\. .*give them/ms);

  const deploy = (withQueue) =>
    deployStack(runtime, (stack) => ({
      router: new ContentRouter(stack, 'Router', {
        routes: parseRoutes(stdout),
        topic: Topic.fromTopicArn(stack, 'Topic', TopicArn),
        destinations: { billing: { queue: withQueue ? Queue.fromQueueArn(stack, 'Old', Endpoint) : undefined } },
      }),
    }));
  await expect(deploy(true)).rejects.toThrow('already exists with different attributes');
  const publish = (Message) =>
    sns.send(new PublishCommand({ TopicArn, Message, MessageAttributes: { type: attribute('paid') } }));
  const first = await deploy(false);
  const urls = [QueueUrl, first.valueOf(first.router.queue('billing').queueUrl)];
  await publish('1');
  await sns.send(new UnsubscribeCommand(old));
  await publish('3');
  await deploy(true);
  await publish('4');
  const bodies = await Promise.all(urls.map(async (url) => (await receiveAll(sqs, url)).map(({ Body }) => Body)));
  expect(bodies).toEqual([expect.arrayContaining(['1', '4']), expect.arrayContaining(['1', '3'])]);
});
