import { PublishBatchCommand } from '@aws-sdk/client-sns';
import { expect, it } from 'vitest';
import { Quotas } from '../../lib/local/quotas';
import { chunks } from '../../lib/util/collections';
import { attributesOf } from '../support/messages';
import { hasShared, readShared } from '../support/shared';
import { discoveringRouter } from '../support/subscribers';

it("reads 200 filtered and 2,000 unfiltered subscriptions within the quotas, and within the router Lambda's timeout", async () => {
  const router = await discoveringRouter();
  const teams = [];
  for (let at = 0; at < 2_199; at++)
    teams.push(await router.subscribe(`team-${at}`, at < 199 ? { type: [`type-${at}`] } : undefined));
  router.runtime.faults.enforceQuotas = true;
  const [quotas, overQuota] = [new Quotas(), []];
  router.runtime.faults.call = (call) => void (quotas.admit(call) || overQuota.push(call));
  const check = async () => {
    await router.check();
    expect(router.events('invoked').filter(({ error }) => error)).toEqual([]);
    const { subscribers } = (await router.json('status')).routers[0].discovery;
    return new Set(subscribers.map(({ subscriptionArn }) => subscriptionArn));
  };
  for (let runs = 0; runs < 3; runs++) await check();
  expect((await check()).size).toBe(199);

  await teams[0].remove();
  const added = await router.subscribe('added', { type: ['added'] });
  await teams[1_000].change({ type: ['filtered'] });
  let known = await check();
  expect([known.has(teams[0].arn), known.has(added.arn)]).toEqual([false, true]);
  for (let runs = 1; runs < 4 && !known.has(teams[1_000].arn); runs++) known = await check();
  expect([known.size, known.has(teams[1_000].arn)]).toEqual([200, true]);
  expect([router.count('DriftCheckFailed'), overQuota]).toEqual([0, []]);
});

it.skipIf(!hasShared)('parks exactly what no filter took, on a real topic with 145 subscriptions', async () => {
  const router = await discoveringRouter({ headers: { eventType: 'string' }, typeHeader: 'eventType', routes: [] });
  const real = readShared('real-topic.json');
  const teams = await Promise.all(real.map(({ queue, policy, scope }) => router.subscribe(queue, policy, { scope })));
  await router.check();
  const listed = real.flatMap(({ policy }) => policy?.eventType ?? []).filter((type) => typeof type === 'string');
  const types = [...new Set(listed), ...Array.from({ length: 100 }, (_, at) => `unknown.${at}`)];
  const bodyOf = (eventType) => JSON.stringify({ eventType });
  for (const eventType of types) await router.publish({ eventType }, bodyOf(eventType));
  const parked = await router.parked();
  const filtered = teams.filter((_, at) => Object.keys(real[at].policy ?? {}).length > 0);
  const taken = new Set((await Promise.all(filtered.map((team) => team.bodies()))).flat());
  const untaken = types.map(bodyOf).filter((body) => !taken.has(body));
  expect([teams.length, untaken.length >= 100, taken.size > 100]).toEqual([145, true, true]);
  expect(parked).toEqual(untaken.map((body) => `${body} no-route`).sort());

  const late = await router.subscribe('late', { eventType: ['unknown.0'] });
  for (const expected of [[], ['body no-route']]) {
    await router.check();
    await router.publish({ eventType: 'unknown.0' });
    expect(await router.parked()).toEqual(expected);
    await late.remove();
  }
});

it.skipIf(!hasShared)("gives counts that agree with each of a real topic's 145 queues, and fit a screen", async () => {
  const router = await discoveringRouter({ headers: { eventType: 'string' }, typeHeader: 'eventType', routes: [] });
  const real = readShared('real-topic.json');
  const teams = await Promise.all(real.map(({ queue, policy, scope }) => router.subscribe(queue, policy, { scope })));
  const listed = real.flatMap(({ policy }) => policy?.eventType ?? []).filter((type) => typeof type === 'string');
  const types = [...new Set(listed), 'unknown.a', 'unknown.b'];
  // The first round is counted by the verifier, and the second, whose packs are settled, by the router.
  for (const round of [types.filter((_, at) => at % 3 === 0), types.slice(0, -2)]) {
    for (const some of chunks(round, 10)) {
      const PublishBatchRequestEntries = some.map((eventType, at) => ({
        Id: `${at}`,
        Message: JSON.stringify({ eventType }),
        MessageAttributes: attributesOf({ eventType }),
      }));
      await router.sns.send(new PublishBatchCommand({ TopicArn: router.topicArn, PublishBatchRequestEntries }));
    }
    await router.runtime.idle();
  }
  const traffic = await router.json('traffic');
  const counted = traffic.types.flatMap(({ type, to }) =>
    Object.entries(to).flatMap(([name, count]) => Array(count).fill(`${name} ${type}`)),
  );
  const bodies = await Promise.all(teams.map((team) => team.bodies()));
  const queued = bodies.flatMap((some, at) => some.map((body) => `${real[at].queue} ${JSON.parse(body).eventType}`));
  expect([teams.length, queued.length > 1000]).toEqual([145, true]);
  expect(counted.sort()).toEqual(queued.sort());
  expect(traffic.idle).toEqual(real.flatMap(({ queue }, at) => (bodies[at].length > 0 ? [] : queue)).sort());
  expect(traffic.types.reduce((sum, { parked }) => sum + parked, 0)).toBe((await router.parked()).length);

  const lines = (await router.run('traffic')).stdout.split('\n');
  expect([lines.length <= 40, lines.filter(({ length }) => length > 132)]).toEqual([true, []]);
  const { stdout } = await router.run('traffic', '--all');
  expect(
    [...traffic.types.map(({ type }) => type), ...real.map(({ queue }) => queue)].filter(
      (each) => !stdout.includes(each),
    ),
  ).toEqual([]);
});
