import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { runCommand } from '../support/command';
import { operatedRouter } from '../support/stack-command';
import { discoveringRouter } from '../support/subscribers';

const NEGATIVE = { name: 'negative', when: { amount: { lt: 0 } }, park: true, description: 'ask billing' };
const tableOf = (...routes) => ({
  headers: { type: 'string', amount: 'number' },
  routes: [...routes, { name: 'placed', when: { type: 'placed' }, to: 'orders' }],
});

it.each([true, false])('parks what a park route takes, until the route goes (safety net: %s)', async (safetyNet) => {
  const router = await operatedRouter(tableOf(NEGATIVE), { safetyNet });
  await router.publish({ type: 'placed', amount: -1 }, 'bad');
  await router.publish({ type: 'placed', amount: 1 }, 'good');
  expect(await router.received('orders')).toMatchObject([{ Body: 'good' }]);
  expect(router.count('Unroutable', 'placed')).toBe(1);
  const groups = [{ reason: 'parked-by-route', detail: 'route "negative" parks it (ask billing)', count: 1 }];
  expect(await router.json('redrive')).toMatchObject({ status: 1, redriven: 0, groups });

  await router.redeploy(tableOf());
  expect(await router.json('redrive')).toMatchObject({ status: 0, to: { orders: 1 } });
});

it('parks it although another team takes it', async () => {
  const router = await discoveringRouter(tableOf(NEGATIVE));
  await router.subscribe('team', { type: ['placed'] });
  await router.publish({ type: 'placed', amount: -1 }, 'bad');
  expect(await router.parked()).toEqual(['bad parked-by-route']);
});

it('is shown by explain, check and graph', async () => {
  const { file } = await operatedRouter(tableOf(NEGATIVE));
  const explained = await runCommand(['explain', file, 'type=placed', 'amount=-1']);
  expect([explained.status, explained.stdout]).toEqual([1, expect.stringContaining('is parked (route negative)')]);
  expect(JSON.parse((await runCommand(['check', file, '--json'])).stdout)).toMatchObject({
    ok: true,
    routes: expect.arrayContaining([expect.objectContaining({ route: 'negative', path: 'function' })]),
  });
  expect((await runCommand(['graph', file])).stdout).toContain('router -.->|"negative"| unmatched');
});

it.each([
  [{ continue: true }, 'A park cannot continue'],
  [{ to: 'q' }, 'It has to and park'],
  [{ park: 'yes' }, 'park can only be true'],
])('refuses a park route with %j', (more, message) => {
  expect(() => defineRoutes(tableOf({ ...NEGATIVE, ...more }))).toThrow(message);
});
