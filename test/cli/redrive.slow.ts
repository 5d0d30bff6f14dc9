import { expect, it } from 'vitest';
import { operatedRouter, REFUNDS, tableWith } from '../support/stack-command';

it('loses none of 10,000 messages when it is killed half-way and run again at once', async () => {
  const router = await operatedRouter(tableWith(REFUNDS));
  await router.park('unknown', 20);
  await router.park('refunded', 10_000);
  const first = router.start(['redrive', router.file]);
  let sends = 0;
  // Killed with a send on its way that then fails: had it deleted first, that batch would be gone.
  router.runtime.faults.call = ({ action }) => {
    if (action !== 'SendMessageBatch' || ++sends <= 500) return undefined;
    first.child.kill('SIGKILL');
    return 'throttle';
  };
  expect((await first.ended).status).toBeNull();
  delete router.runtime.faults.call;
  expect(await router.depth(router.url('refunds'))).toEqual([5_000, 0]);
  expect((await router.depth(router.url('unmatched')))[1]).toBeGreaterThan(20);

  expect(await router.json('redrive', router.file)).toMatchObject({ status: 1, stayed: 20, unreached: 0 });
  const bodies = (await router.received('refunds')).map(({ Body }) => Body);
  expect(new Set(bodies)).toEqual(new Set(Array.from({ length: 10_000 }, (_, at) => `refunded-${at}`)));
  expect(bodies.length).toBeLessThanOrEqual(10_080);
  expect(await router.depth(router.url('unmatched'))).toEqual([20, 0]);
}, 180_000);

it('counts once, and releases, a message that it holds for longer than one lease', async () => {
  const router = await operatedRouter(tableWith(REFUNDS));
  await router.park('unknown', 4);
  await router.park('refunded', 26);
  const result = await router.json('redrive', router.file, '--rate', '2');
  expect(result).toMatchObject({ redriven: 26, stayed: 4, unreached: 0, stderr: expect.stringContaining('4 staying') });
  const receives = (await router.received('unmatched')).map(({ Attributes }) => Attributes.ApproximateReceiveCount);
  // The first lease, one longer hold, and this receive.
  expect(receives).toEqual(['3', '3', '3', '3']);
});
