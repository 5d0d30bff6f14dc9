import { expect, it } from 'vitest';
import orders from '../../examples/orders/routes';
import { defineRoutes } from '../../lib';
import { runCommand, tempFile } from '../support/command';
import { attributesOf } from '../support/messages';
import { operatedRouter } from '../support/stack-command';

const tableOf = (...routes) => ({ headers: { type: 'string', amount: 'number' }, routes });
const on = (type, more) => ({ name: type, when: { type }, ...more });
const TAP = { name: 'copy', when: {}, to: 'audit', tap: true };
const SHARED = { name: 'shared', when: {}, external: true, continue: true };
const bodies = async (router, name) => (await router.received(name)).map(({ Body }) => Body).sort();
const fail = () => {
  throw new Error('no');
};

it.each([
  ['a tap alone', [TAP], 'unmatched', ['audit']],
  ['a tap, then a queue', [TAP, on('a', { to: 'q' })], 'routed', ['audit', 'q']],
  ['a tap, then a drop', [TAP, on('a', { drop: true })], 'dropped', ['audit']],
  ['a tap, then an external route', [TAP, on('a', { external: true })], 'external', ['audit']],
  ['a tap after a route that stops', [on('a', { to: 'q' }), TAP], 'routed', ['q']],
  ['a tap, then a test that throws', [TAP, on('a', { to: 'q', test: fail })], 'unmatched', ['audit']],
  ['a tap whose test throws', [{ ...TAP, test: fail }, on('a', { to: 'q' })], 'unmatched', []],
  ['an external route that continues', [SHARED], 'external', []],
  ['the same, then a queue', [SHARED, on('a', { to: 'q' })], 'routed', ['q']],
  ['the same, then a drop', [SHARED, on('a', { drop: true })], 'external', []],
  ['no routes', [], 'unmatched', []],
])('gives the outcome of %s', (_, routes, outcome, to) => {
  expect(defineRoutes(tableOf(...routes)).match({ type: 'a' })).toMatchObject({ outcome, to });
});

it.each([true, false])(
  "parks a renamed type that the example's audit route copies, and redrives it with no second copy (safety net: %s)",
  async (safetyNet) => {
    const { examples: _, ...definition } = orders.definition;
    const router = await operatedRouter(definition, { safetyNet });
    await router.publish({ type: 'order.created' }, 'renamed');
    expect(await bodies(router, 'audit')).toEqual(['renamed']);
    expect(router.count('Unroutable', 'order.created')).toBe(1);

    const fixed = { ...definition, routes: [...definition.routes, on('order.created', { to: 'fulfilment' })] };
    await router.redeploy(fixed);
    const described = { ...fixed, routes: fixed.routes.map((route) => ({ ...route, description: 'Ours' })) };
    const result = await router.json('redrive', tempFile('routes.json', described));
    expect(result).toMatchObject({ status: 0, tableDiffers: false, redriven: 1 });
    expect([await bodies(router, 'fulfilment'), await bodies(router, 'audit')]).toEqual([['renamed'], []]);
  },
);

it('copies once whatever becomes of a message, by either path, and a redrive keeps what is external', async () => {
  const slow = { name: 'slow', when: { type: { regex: '^[a-z]+$' } }, to: 'slow', tap: true };
  const routes = [TAP, slow, on('ping', { drop: true }), on('theirs', { external: true })];
  const router = await operatedRouter(tableOf(...routes));
  for (const type of ['ping', 'theirs', 'new', 'moved']) await router.publish({ type }, type);
  await router.publish({ type: 'new', amount: 'many' }, 'malformed');
  // SQS refuses this one raw, so the tap has no copy although its subscription has no filter.
  const crowded = Object.fromEntries([...'abcdefghi'].map((name) => [name, name]));
  await router.send(attributesOf({ ...crowded, type: 'new', amount: 'many' }), 'crowded');
  expect(await bodies(router, 'audit')).toEqual(['malformed', 'moved', 'new', 'ping', 'theirs']);
  expect(await bodies(router, 'slow')).toEqual(['moved', 'new', 'ping', 'theirs']);
  expect([router.count('Unroutable'), router.count('Dropped')]).toEqual([4, 1]);

  const fixed = {
    headers: { type: 'string' },
    routes: [...routes, on('new', { to: 'q' }), on('moved', { external: true })],
  };
  const enveloped = { rawMessageDelivery: false };
  await router.redeploy(fixed, { destinations: { audit: enveloped, slow: enveloped, q: enveloped } });
  const result = await router.json('redrive', tempFile('routes.json', fixed));
  expect(result).toMatchObject({ redriven: 3, stayed: 1, groups: [{ type: 'moved', reason: 'external' }] });
  expect(result.to).toEqual({ q: 3, slow: 2, audit: 1 });
});

it('runs a router with no routes, which parks everything', async () => {
  const router = await operatedRouter(tableOf());
  await router.publish({ type: 'a' }, 'first');
  await router.runtime.idle();
  expect(await router.json('redrive', router.file)).toMatchObject({ stayed: 1 });
  expect(await bodies(router, 'unmatched')).toEqual(['first']);
  expect(router.count('Unroutable', 'a')).toBe(1);
  const statuses = [];
  for (const args of [['check'], ['graph'], ['diff', router.file]])
    statuses.push((await runCommand([...args, router.file])).status);
  expect(statuses).toEqual([0, 0, 0]);
});

it('has check warn of a continue route that hides types which nobody listed, and of no other', async () => {
  const check = async (...routes) => (await runCommand(['check', tempFile('t.json', tableOf(...routes))])).stdout;
  const audit = { name: 'audit', when: { type: { prefix: 'order.' } }, to: 'audit' };
  const placed = on('order.placed', { to: 'q' });
  expect(await check({ ...audit, continue: true }, placed)).toMatch(
    /"audit" is the only match.*tap: true.*\n +type=order\./,
  );
  for (const routes of [
    [{ ...audit, tap: true }, placed],
    [on('order.paid', { to: 'audit', continue: true }), placed],
    [
      { ...audit, continue: true },
      { name: 'rest', when: {}, to: 'q' },
    ],
  ])
    expect(await check(...routes)).not.toContain('Warning');
});

it('has explain say that SNS gives a tap with no filter even a message with no attributes', async () => {
  const { status, stdout } = await runCommand(['explain', tempFile('t.json', tableOf(TAP))], {
    input: '{"headers":{}}',
  });
  expect(status).toBe(1);
  expect(stdout).toMatch(/is unmatched, with a copy to audit.*SNS delivers it to audit\..*unmatched queue/s);
});
