import { expect, it } from 'vitest';
import { deployTable } from '../../lib/cli/dev/table-stack';
import { tempFile } from '../support/command';
import { receiveAll, testRuntime } from '../support/runtime';
import { operatedRouter } from '../support/stack-command';
import { inGroups, wideName, wideTable } from '../support/wide-router';

it('routes to 200 destinations, checks them for drift and changes a rule', { timeout: 300_000 }, async () => {
  const table = wideTable();
  const router = await operatedRouter(table, { destinations: inGroups(table) });
  const received = async (at) => (await receiveAll(router.sqs, router.directory.get(wideName(at)).url)).length;
  expect(JSON.stringify(router.manifest).length).toBeLessThan(4096);
  for (let at = 0; at < 200; at++) await router.publish({ type: `t${at}` });
  await router.runtime.idle();
  for (let at = 0; at < 200; at++) expect(await received(at)).toBe(1);
  await router.runtime.runSchedules();
  expect(router.count('Drifted') + router.count('DriftCheckFailed')).toBe(0);

  await router.redeploy(wideTable(200, (at) => (at === 199 ? 'changed' : `t${at}`)));
  for (const type of ['changed', 't0']) await router.publish({ type });
  await router.runtime.idle();
  // Only the destination whose rule changed gets a repeat, which the router Lambda sends.
  expect([await received(199), await received(0)]).toEqual([2, 1]);
  expect(await router.run('status', '--all')).toMatchObject({ status: 0, stdout: expect.stringContaining('d199') });
});

it('runs more destinations in dev than one stack holds', { timeout: 120_000 }, async () => {
  const { runtime, sqs } = await testRuntime();
  const {
    routers: [{ queues }],
  } = await deployTable(runtime, tempFile('routes.json', wideTable(101)), { safetyNet: true });
  expect(new Set(Object.values(queues)).size).toBe(101);
  expect(await receiveAll(sqs, queues[wideName(100)])).toEqual([]);
});
