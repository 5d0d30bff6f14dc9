// Each follows the steps that `diff cdk.out --stack` prints.

import * as cdk from 'aws-cdk-lib';
import { expect, it } from 'vitest';
import { deployed, PLAIN, routerApp, tableOf, together } from '../support/deployed-app';

const { Queue } = cdk.aws_sqs;
const subscriptionsIn = (stack) => stack.node.findAll().filter((node) => node instanceof cdk.aws_sns.CfnSubscription);

it('names only the router that needs them, in a nested stack too, and keeps its safety net on meanwhile', async () => {
  const inNested = (app) => (stack, step) => app(new cdk.NestedStack(stack, 'Team'), step);
  const other = routerApp(tableOf({ a: 'nested' }), {}, 'Other');
  const shop = await deployed(together(inNested(routerApp(tableOf({ a: 'nested' }))), other));
  const next = together(inNested(routerApp(PLAIN, { safetyNet: false })), other);
  expect(await shop.json(next)).toMatchObject({
    obstacles: [{ why: expect.stringContaining('at `a` in `R`.') }, { code: 'no-safety-net' }],
    steps: [
      'Deploy the old app with `bodyFilters: false` on `R`.',
      'Deploy the new app with `safetyNet: true` on `R`. Wait for `settleTime`.',
      'Deploy the new app.',
    ],
    routers: [{ router: 'Other' }, { router: 'R' }],
  });
  await shop.follow(next);
});

it('has the safety net on for a rule change that could lose messages, and only for that', async () => {
  const off = { safetyNet: false };
  const swapped = (x, y) => ({
    headers: { type: 'string' },
    routes: [x, y].map((to, at) => ({ name: to, when: { type: 'xy'[at] }, to })),
  });
  const shop = await deployed(routerApp(swapped('a', 'b'), off));
  expect(await shop.json(routerApp(swapped('a', 'b')))).toMatchObject({ status: 0 });
  const next = routerApp(swapped('b', 'a'), off);
  expect((await shop.json(next)).codes).toEqual(['no-safety-net']);
  shop.runtime.faults.policyDelayMs = (queue) => (queue.includes('Tob') ? 600_000 : 0);
  const seen = [];
  await shop.follow(next, async ({ props }) => props.R && seen.push(await shop.reached('a', 'b')));
  expect(seen).toEqual([['a'], ['b']]);
});

it('sees that a policy with exists: false would take all messages in the other scope', async () => {
  const absent = { headers: { type: 'string' }, routes: [{ name: 'a', when: { type: { exists: false } }, to: 'a' }] };
  const shop = await deployed(routerApp(absent));
  const next = routerApp(tableOf({ a: 'flat' }));
  expect((await shop.json(next)).codes).toEqual(['takes-other-messages']);
  expect(await shop.follow(next)).toBe(2);
});

it('adds the scope in a deploy of its own, and keeps it from being removed', async () => {
  const unscoped = (app) => (stack, step) => {
    const routers = app(stack, step);
    for (const each of subscriptionsIn(stack)) each.filterPolicyScope = undefined;
    return routers;
  };
  const shop = await deployed(unscoped(routerApp(PLAIN)));
  const next = routerApp(tableOf({ a: 'type', b: 'type' }));
  expect((await shop.json(next)).obstacles).toMatchObject([
    { code: 'scope-added', why: expect.stringContaining('`a`, the fallback') },
  ]);
  expect(await shop.follow(next)).toBe(2);
  expect((await shop.json(unscoped(next))).codes).toEqual(['scope-removed']);
  await expect(shop.deploy(unscoped(next))).rejects.toThrow('Invalid value [null]');
  expect(await shop.follow(unscoped(next))).toBe(1);
});

it('moves a destination with its own queue to a group through a temporary queue', async () => {
  const app = (group) =>
    routerApp(PLAIN, (stack, { temporary }) => {
      const queue = new Queue(stack, 'Mine');
      return { destinations: { a: { group, queue: temporary === 'a' ? undefined : queue } } };
    });
  const shop = await deployed(app(undefined));
  const url = shop.resolve(shop.queue('a').queueUrl);
  expect((await shop.json(app('g'))).codes).toEqual(['subscription-taken']);
  await expect(shop.deploy(app('g'))).rejects.toThrow('already exists with different attributes');
  await shop.follow(app('g'), async () => expect(await shop.reached('a')).toEqual(['a']));
  expect(shop.resolve(shop.queue('a').queueUrl)).toBe(url);
});

it('hands a deleted subscription back to CloudFormation before it changes it', async () => {
  const shop = await deployed(routerApp(PLAIN));
  const next = routerApp(PLAIN, { safetyNet: false });
  shop.runtime.faults.subscriptionState = () => 'unconfirmed';
  expect((await shop.json(next)).codes).toEqual(['subscription-unconfirmed']);
  delete shop.runtime.faults.subscriptionState;

  await shop.runtime.runChecks();
  const { Subscriptions } = await shop.sns.listSubscriptionsByTopic({ TopicArn: shop.topicArn() });
  await shop.sns.unsubscribe(Subscriptions.find(({ Endpoint }) => Endpoint.includes('Fallback')));
  await shop.runtime.runChecks();
  expect((await shop.json(next)).codes).toEqual(['subscription-missing']);
  await expect(shop.deploy(next)).rejects.toThrow('Subscription does not exist');
  expect(await shop.follow(next)).toBe(2);
  expect((await shop.sns.listSubscriptionsByTopic({ TopicArn: shop.topicArn() })).Subscriptions).toHaveLength(2);
});
