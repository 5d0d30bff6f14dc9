// The router Lambda's reads of Parameter Store, through the SDK, on the local runtime.

import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { expect, it } from 'vitest';
import { writePlan } from '../../lib/formats/plan-parameter';
import { FreshHistory } from '../../lib/router/fresh-history';
import { PlanReader } from '../../lib/router/plan-reader';
import { messageReader } from '../../lib/routes/read-message';
import { testRuntime } from '../support/runtime';

const planOf = (...type) => [
  { name: 'a', raw: true, fifo: false, subscription: { policy: { type }, target: 't', digest: type.join() } },
];
const X = messageReader([])({ MessageAttributes: { type: { Type: 'String', Value: 'x' } } });

async function parameterStore(settleMillis = 60_000) {
  const { runtime, events } = await testRuntime();
  const ssm = new SSMClient(runtime.clientConfig);
  return {
    deploy: (plan) =>
      ssm.send(new PutParameterCommand({ Name: '/plan', Type: 'String', Value: writePlan(plan), Overwrite: true })),
    reads: () => events('call').flatMap(({ action }) => (action.startsWith('Get') ? action : [])),
    instance(destinations, refreshMillis = 0) {
      const fresh = new FreshHistory(
        new PlanReader(ssm, { plan: '/plan', settleMillis }),
        { destinations, settleMillis },
        refreshMillis,
      );
      return (at = Date.now() + 1) =>
        fresh.decideWith((history) => history.delivered('a', X, new Date(at).toISOString()));
    },
  };
}

it('trusts SNS only on a history read after the publish, however recent its last read', async () => {
  const { deploy, instance } = await parameterStore();
  await deploy(planOf('x'));
  const delivered = instance(planOf('x'), 200);
  expect(await delivered()).toBe('yes');
  await deploy(planOf('y'));
  expect(await delivered()).toBe('maybe');
});

it('reads at most once in each interval, and not at all for a backlog', async () => {
  const { deploy, instance, reads } = await parameterStore();
  await deploy(planOf('x'));
  const [delivered, began] = [instance(planOf('x'), 100), Date.now()];
  for (let batch = 0; batch < 5; batch++) await delivered();
  const count = reads().length;
  expect(count).toBeLessThanOrEqual(2 + (Date.now() - began) / 100);
  for (let batch = 0; batch < 1000; batch++) expect(await delivered(began - 1000)).toBe('yes');
  expect(reads()).toEqual(Array(count).fill('GetParameters'));
});

it('reads earlier plans only for a message that they may have applied to', async () => {
  const { deploy, instance, reads } = await parameterStore(1000);
  for (let version = 0; version < 25; version++) await deploy(planOf('x', String(version)));
  const delivered = instance(planOf('x', '24'));
  expect([await delivered(Date.now() + 2000), reads().length]).toEqual(['yes', 1]);
  expect([await delivered(1), reads().length]).toEqual(['yes', 1 + 1 + 3]);
});
