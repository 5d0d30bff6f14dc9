import { Topic } from 'aws-cdk-lib/aws-sns';
import { expect, it } from 'vitest';
import { operatedRouter, tableWith } from '../support/stack-command';
import { discoveringRouter } from '../support/subscribers';

it('explains a message as the deployed router treats it, whatever the kind and form of each destination', async () => {
  const table = tableWith({ name: 'all', when: { type: 'wide' }, to: ['wrapped', 'far'] });
  const router = await operatedRouter(table, (stack) => ({
    destinations: { wrapped: { rawMessageDelivery: false }, far: { topic: new Topic(stack, 'Far') } },
  }));
  const wide = Array.from({ length: 10 }, (_, at) => `a${at}=x`);
  for (const file of [[], [router.file]]) {
    const path = async (type) => (await router.json('explain', ...file, `type=${type}`, ...wide)).path;
    expect(await path('wide')).toMatchObject({ sns: ['wrapped'], function: ['far'], parked: null });
    expect(await path('placed')).toMatchObject({ sns: [], parked: expect.stringMatching(/^too-many-attributes/) });
  }
});

it('begins with who gets the message: destinations, and subscribers with a filter or without', async () => {
  const router = await discoveringRouter(tableWith({ name: 'pings', when: { type: ['ping', 'pong'] }, drop: true }));
  await router.subscribe('billing', { type: ['placed', 'ping'] });
  await router.subscribe('shipping', { type: ['sent'] });
  await router.check();
  const text = async (type) => (await router.run('explain', `type=${type}`)).stdout;
  expect(await text('pong')).toMatch(/^Nobody that the router knows of gets it. It is dropped.\n/);
  expect(await text('new')).toMatch(/^Nobody that the router knows of gets it. It is kept in the unmatched queue.\n/);
  expect(await text('ping')).toMatch(/^It goes to 1 receiver:\n {2}billing +subscriber, from SNS\n\n/);
  expect(await text('ping')).not.toContain('drops it');

  await router.subscribe('lake');
  await router.check();
  expect((await router.json('explain', 'type=placed')).receivers).toEqual([
    { name: 'orders', kind: 'destination', by: 'sns' },
    { name: 'billing', kind: 'subscriber', by: 'sns' },
    { name: 'lake', kind: 'subscriber', by: 'sns' },
  ]);
});
