import { join } from 'node:path';
import * as cdk from 'aws-cdk-lib';
import { describe, expect, it } from 'vitest';
import { FilteredSubscription } from '../../lib/cdk';
import { runCommand, tempFile } from '../support/command';
import { deployed, HEADERS, PLAIN, routerApp, tableOf } from '../support/deployed-app';

const { Queue } = cdk.aws_sqs;

describe('a change that goes in one deploy', () => {
  it('exits 0, and shows the messages that move, compiled with the props of each version', async () => {
    const table = tableOf({ a: 'type', b: 'nested' });
    const shop = await deployed(routerApp(table, { bodyFilters: false }));
    expect(await shop.json(routerApp(table, { bodyFilters: false }))).toMatchObject({
      ...{ status: 0, oneDeploy: true, steps: [], queuesLeaving: [], notes: [] },
      routers: [{ router: 'R', moved: false, repeated: [] }],
    });
    expect((await shop.json(routerApp(table))).routers).toMatchObject([{ repeated: [{ destination: 'b' }] }]);
    const { status, stdout } = await shop.diff(routerApp(tableOf({ a: 'type', b: 'type' })));
    expect(status).toBe(0);
    expect(stdout).toMatch(/^## `Shop` can take this change in one deploy\n.*## Router `R`.*Also to `b`/s);
  });

  it('lists the queues that leave or are replaced, as the deploy then has it', async () => {
    const table = tableOf({ gone: 'type', moved: 'type', named: 'type', stays: 'type' });
    const removalPolicy = cdk.RemovalPolicy.DESTROY;
    const destinations = (group, queueName) => ({
      moved: { group },
      named: { queueProps: { queueName, removalPolicy } },
      stays: { group: 'one' },
    });
    const shop = await deployed(routerApp(table, { destinations: destinations('one', 'first') }));
    const next = routerApp(
      { ...table, routes: table.routes.slice(1) },
      { destinations: destinations('two', 'second') },
    );
    const { status, queuesLeaving } = await shop.json(next);
    expect(status).toBe(0);
    expect(queuesLeaving.filter(({ name }) => name.startsWith('the queue'))).toMatchObject([
      { name: 'the queue of `gone`', change: 'removed', retained: true },
      { name: 'the queue of `named`', change: 'replaced', retained: false },
      { name: 'the queue of `moved`', change: 'removed', retained: true },
    ]);
    expect((await shop.diff(next)).stdout).toMatch(
      /The queue of `named` is replaced\. CloudFormation deletes it.*first`/,
    );

    const inStacks = () =>
      [...shop.runtime.stacks.deployed.values()]
        .flatMap(({ resources }) => resources)
        .flatMap(({ definition, resource }) => (definition.Type === 'AWS::SQS::Queue' ? resource.ref : []));
    const before = inStacks();
    await shop.deploy(next);
    const left = before.filter((url) => !inStacks().includes(url));
    expect(queuesLeaving.map(({ physicalId }) => physicalId).sort()).toEqual(left.sort());
  });

  it('takes a destination that keeps its logical ids under another name for the same one', async () => {
    const shop = await deployed(routerApp(PLAIN));
    const ids = shop.runtime.stacks.deployed.get('Shop').resources.map(({ context }) => context.logicalId);
    const renamed = (stack, step) => {
      const [router] = routerApp(tableOf({ b: 'type' }))(stack, step);
      for (const node of router.node.findChild('To-b').node.findAll().filter(cdk.CfnResource.isCfnResource)) {
        const prefix = stack.resolve(node.logicalId).replace('Tob', 'Toa').slice(0, -8);
        node.overrideLogicalId(ids.find((id) => id.slice(0, -8) === prefix));
        node.addMetadata('aws:cdk:path', node.node.path);
      }
      return [router];
    };
    expect(await shop.json(renamed)).toMatchObject({ status: 0, queuesLeaving: [], notes: [] });
  });

  it('notes a change of raw delivery or of fifo, and of scope between flat policies', async () => {
    const regex = { ...PLAIN, routes: [...PLAIN.routes, { name: 'b', when: { type: { regex: 'y+z' } }, to: 'b' }] };
    const shop = await deployed(routerApp(regex));
    const enveloped = { destinations: { a: { rawMessageDelivery: false }, b: { rawMessageDelivery: false } } };
    const changes = [
      [routerApp(regex, enveloped), /^Raw delivery changes for `a`, `b`\./],
      [routerApp(tableOf({ a: 'flat' })), /^The filter of `a` changes scope/],
      [routerApp(regex, { fifo: true }), /^Topics that leave the stack or are replaced: `arn:aws:sns:/],
    ];
    for (const [app, note] of changes)
      expect(await shop.json(app)).toMatchObject({ status: 0, notes: [expect.stringMatching(note)] });
    const [fifo] = changes.at(-1);
    expect((await shop.json(fifo)).queuesLeaving).toContainEqual(
      expect.objectContaining({ name: 'the fallback queue', change: 'replaced' }),
    );
    await shop.deploy(fifo);
    const { notes } = await shop.json(routerApp(tableOf({ a: 'type' }, 'y'), { fifo: true }));
    expect(notes).toEqual([expect.stringContaining('FIFO order of `R`')]);
  });
});

describe('a change that takes more', () => {
  it('gives steps that take two destinations across scopes in opposite directions, one of them in a group', async () => {
    const props = { destinations: { a: { group: 'g' } } };
    const shop = await deployed(routerApp(tableOf({ a: 'nested', b: 'type' }), props));
    const next = routerApp(tableOf({ a: 'type', b: 'nested' }), props);
    expect((await shop.json(next)).obstacles).toMatchObject([
      { code: 'leaves-nested-policy', why: expect.stringContaining('deploy would fail at `a`') },
      { code: 'enters-nested-policy', why: expect.stringContaining('rollback would fail at `b`') },
    ]);
    await expect(shop.deploy(next)).rejects.toThrow('nested filter policy');
    shop.runtime.faults.policyDelayMs = () => 600_000;
    expect(await shop.follow(next, async () => expect(await shop.reached('a', 'b')).toEqual(['a', 'b']))).toBe(3);
  });

  it('sees a subscription from outside the stack in the way, unless it may not list the topic', async () => {
    const app = (table) =>
      routerApp(table, (stack) => {
        const queue = new Queue(stack, 'Theirs', { queueName: 'theirs' });
        return { destinations: table === PLAIN ? {} : { b: { queue } } };
      });
    const shop = await deployed(app(PLAIN));
    const next = app(tableOf({ a: 'type', b: 'type' }));
    expect((await shop.json(next)).codes).toEqual([]);
    const Endpoint = 'arn:aws:sqs:us-east-1:000000000000:theirs';
    await shop.sns.subscribe({ TopicArn: shop.topicArn(), Protocol: 'sqs', Endpoint });
    expect((await shop.json(next)).codes).toEqual(['subscription-taken']);
    await expect(shop.deploy(next)).rejects.toThrow('already exists with different attributes');
    shop.runtime.faults.call = ({ action }) => (action === 'ListSubscriptionsByTopic' ? 'deny' : undefined);
    expect(await shop.json(next)).toMatchObject({ codes: [], notes: [expect.stringContaining('You may not list')] });
  });

  it('names a queue whose name is taken, and a FilteredSubscription that no router can cover for', async () => {
    const app = (group, when) => (stack, step) => {
      const [router] = routerApp(PLAIN, { destinations: { a: { group, queueProps: { queueName: 'q' } } } })(
        stack,
        step,
      );
      new FilteredSubscription(stack, 'Copy', {
        topic: router.topic,
        queue: new Queue(stack, 'Q'),
        headers: HEADERS,
        when,
      });
      return [router];
    };
    const shop = await deployed(app(undefined, { nested: 'x' }));
    const [regrouped, rescoped] = [app('g', { nested: 'x' }), app(undefined, { type: 'x' })];
    expect((await shop.json(regrouped)).steps).toEqual([
      'In the new app, give the queue of `a` another name, or none.',
      'Deploy the new app.',
    ]);
    await expect(shop.deploy(regrouped)).rejects.toThrow('"q" already exists');
    expect(await shop.json(rescoped)).toMatchObject({
      codes: ['leaves-nested-policy'],
      steps: [
        expect.stringMatching(/leave `CopyToSubscription\w+` as deployed.*second subscription/),
        'Deploy the new app.',
      ],
    });
  });
});

it("compares a table's file with the deployed table, under the deployed props", async () => {
  const table = tableOf({ a: 'nested' });
  const shop = await deployed(routerApp(table, { bodyFilters: false }));
  expect(await shop.run(tempFile('same.json', table))).toMatchObject({ status: 0, stderr: '' });
  const { status, stdout } = await shop.run(tempFile('new.json', PLAIN), '--json');
  expect({ status, ...JSON.parse(stdout) }).toMatchObject({ status: 1, moved: true, scopeChanges: [], warnings: [] });
});

it('still judges the deploy where the deployed table cannot be read, and says what a bad call lacks', async () => {
  const shop = await deployed(routerApp(tableOf({ a: 'nested' })));
  shop.runtime.faults.call = ({ action }) => (action === 'Invoke' ? 'deny' : undefined);
  expect(await shop.json(routerApp(PLAIN))).toMatchObject({
    codes: ['leaves-nested-policy'],
    routers: [],
    notes: [expect.stringMatching(/tables of `R` were not compared.*lambda:InvokeFunction/)],
  });
  const file = tempFile('routes.json', PLAIN);
  for (const [result, error] of [
    [await runCommand(['diff', file]), 'either two tables, or --stack'],
    [await shop.run(file, file), 'either two tables, or --stack'],
    [await shop.run(join(file, '..')), 'has no manifest.json'],
    [await shop.diff(routerApp(PLAIN), '--fifo'), 'Leave out'],
    [await shop.diff(routerApp(PLAIN), '--stack', 'Sohp'), 'has no stack "Sohp". It has: Shop.'],
  ])
    expect(result).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(error) });
});
