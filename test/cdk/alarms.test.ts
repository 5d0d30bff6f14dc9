import { execFileSync } from 'node:child_process';
import { App, Aspects, Duration, NestedStack, Stack } from 'aws-cdk-lib';
import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { Alarm } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { EmailSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { defineRoutes } from '../../lib';
import { ContentRouter, FilteredSubscription, Signalling, WorkerPool } from '../../lib/cdk';
import { runCommand } from '../support/command';
import { deployStack, testRuntime } from '../support/runtime';
import { operatedRouter } from '../support/stack-command';
import { propertiesIn } from '../support/templates';

const tableOf = (...names) => ({
  headers: { type: 'string' },
  routes: names.map((to) => ({ name: to, when: { type: to }, to })),
});
const routes = defineRoutes(tableOf('orders'));
const newStack = (env?) => new Stack(new App({ context: { 'aws:cdk:disable-asset-staging': true } }), 'Shop', { env });

describe('maxAge', () => {
  it('pages for a stopped consumer after an hour, or when its destination says', async () => {
    const names = ['usual', 'grouped', 'own', 'patient', 'off'];
    const router = await operatedRouter(tableOf(...names), (stack) => ({
      destinations: {
        grouped: { group: 'g' },
        own: { queue: new Queue(stack, 'Own') },
        patient: { maxAge: Duration.hours(6) },
        off: { maxAge: false },
      },
    }));
    for (const type of names) await router.publish({ type });
    await router.runtime.idle();
    const published = Date.now();
    onTestFinished(() => void vi.useRealTimers());
    const firingAfter = (minutes) => {
      vi.setSystemTime(published + minutes * 60_000);
      const raised = router.runtime.alarms().filter(({ state }) => state === 'ALARM');
      return raised.map(({ description }) => /the consumer of destination (\w+)/.exec(description)?.[1]).sort();
    };
    expect(firingAfter(58)).toEqual([]);
    expect(firingAfter(61)).toEqual(['grouped', 'own', 'usual']);
    expect(firingAfter(48 * 60)).toEqual(['grouped', 'own', 'patient', 'usual']);
  });

  it.each([
    [() => ({ maxAge: 3600 }), 'must be a Duration'],
    [() => ({ maxAge: true }), 'must be a Duration'],
    [() => ({ maxAge: Duration.seconds(0) }), 'must be a Duration of a second or more'],
    [() => ({ maxAge: Duration.days(14) }), 'is never reached'],
    [(stack) => ({ maxAge: Duration.hours(1), topic: new Topic(stack, 'T') }), 'does not combine with maxAge'],
    [
      (stack) => ({
        maxAge: Duration.hours(1),
        queue: Queue.fromQueueArn(stack, 'Q', 'arn:aws:sqs:eu-west-1:222222222222:q'),
      }),
      "another account's",
    ],
  ])('is refused where it cannot work: %#', (options, message) => {
    const stack = newStack({ account: '111111111111', region: 'eu-west-1' });
    expect(() => new ContentRouter(stack, 'R', { routes, destinations: { orders: options(stack) } })).toThrow(message);
  });
});

describe('synth warns that the alarms notify nobody', () => {
  const CONSTRUCTS = {
    router: (stack, props) => new ContentRouter(stack, 'C', { routes, ...props }),
    pool: (stack, props) => new WorkerPool(stack, 'C', { services: ['a'], ...props }),
    signalling: (stack, props) =>
      new Signalling(stack, 'C', { jwt: { issuer: 'https://i.test', audience: 'a' }, ...props }),
    subscription: (stack, props) =>
      new FilteredSubscription(stack, 'C', {
        topic: new Topic(stack, 'T'),
        queue: new Queue(stack, 'Q'),
        headers: routes.headers,
        when: { type: 'a' },
        ...props,
      }),
  };
  const warningsOf = (define) => {
    const stack = newStack();
    define(stack);
    return Annotations.fromStack(stack).findWarning('*', Match.stringLikeRegexp('notify nobody.*alarmTopic')).length;
  };

  it.each(Object.keys(CONSTRUCTS))('once for a %s, until it has an alarmTopic', (kind) => {
    expect(warningsOf((stack) => CONSTRUCTS[kind](stack))).toBe(1);
    expect(warningsOf((stack) => CONSTRUCTS[kind](stack, { alarmTopic: new Topic(stack, 'Pager') }))).toBe(0);
  });

  it('not where there are none, or where an aspect gives them actions', () => {
    expect(warningsOf((stack) => CONSTRUCTS.router(stack, { alarms: false }))).toBe(0);
    const byAspect = (stack) => {
      const action = new SnsAction(new Topic(stack, 'Pager'));
      Aspects.of(CONSTRUCTS.router(stack)).add({
        visit: (node) => node instanceof Alarm && node.addAlarmAction(action),
      });
    };
    expect(warningsOf(byAspect)).toBe(0);
  });
});

describe("an alarm's description", () => {
  /** The words that a shell makes of its command, after `npx sns-router`. */
  const wordsIn = (description) =>
    execFileSync('sh', ['-c', `printf '%s\\n' ${/`npx sns-router (.+)`\. See/.exec(description)[1]}`], {
      encoding: 'utf8',
    })
      .trimEnd()
      .split('\n');

  it.each([false, true])('names the stack, and a command that runs as written (nested: %s)', async (nested) => {
    const { runtime } = await testRuntime();
    await deployStack(runtime, (stack) => {
      const scope = nested ? new NestedStack(stack, 'Inner') : stack;
      const destinations = { grouped: { group: 'g' } };
      new ContentRouter(scope, 'A', {
        routes: defineRoutes(tableOf('grouped')),
        destinations,
        routerName: "Bob's $shop",
      });
      new ContentRouter(scope, 'B', { routes, alarms: false });
    });
    const name = [...runtime.stacks.deployed.values()].find(({ outputs }) =>
      /Manifest/.test(JSON.stringify(outputs)),
    ).name;
    const descriptions = runtime.alarms().map(({ description }) => description);
    for (const each of descriptions) expect(each).toContain(`Router Bob's $shop in stack ${name}: `);
    const commands = [...new Set(descriptions.map((each) => wordsIn(each).join('\n')))].map((each) => each.split('\n'));
    expect(commands.map(([first]) => first).sort()).toEqual(['peek', 'peek', 'redrive', 'status', 'unmatched']);
    for (const words of commands) {
      const { status, stderr } = await runCommand([...words, '--endpoint', runtime.endpoint]);
      expect(status, stderr).toBeLessThan(2);
    }
  });

  it("gives the stack's region, and fits CloudWatch's limit with the longest names", () => {
    const stack = new Stack(new App(), 'S'.repeat(128), { env: { account: '111111111111', region: 'ap-southeast-2' } });
    const name = 'd'.repeat(80);
    const destinations = { [name]: { subscribers: [new EmailSubscription('a@example.com')] } };
    new ContentRouter(stack, 'R', {
      routes: defineRoutes(tableOf(name, 'e'.repeat(80))),
      routerName: 'r'.repeat(160),
      destinations,
    });
    const descriptions = propertiesIn(stack, 'CloudWatch::Alarm').map(({ AlarmDescription }) => AlarmDescription);
    for (const each of descriptions) expect(each).toContain(' --region ap-southeast-2`');
    expect(Math.max(...descriptions.map(({ length }) => length))).toBeLessThanOrEqual(1024);
  });
});

it('wakes nobody for a message that was rescued, and still counts it', async () => {
  const router = await operatedRouter(tableOf('orders'));
  await router.publish({ type: 'orders', context: '{"trace":1}' });
  expect(await router.received('orders')).toHaveLength(1);
  expect([router.count('Rescued'), router.firing()]).toEqual([1, []]);
});
