import { Duration } from 'aws-cdk-lib';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { matchesFilterPolicy } from '../../lib/filter/match';
import { PARAMETER_BYTES, readPlan, writePlan } from '../../lib/formats/plan-parameter';
import { destinationsIn } from '../../lib/router/action';
import { decider } from '../../lib/router/decide';
import { expectedHistory, observedHistory } from '../../lib/router/history';
import { advance } from '../../lib/verifier/check/advance';
import { observeOwn } from '../../lib/verifier/check/observe-own';
import { settler } from '../../lib/verifier/settle';
import { deploymentOf } from '../support/deployment';
import { attributesOf, envelopeOf } from '../support/messages';
import { DESTINATIONS, definitionOf, randomHeaders, randomRoute } from '../support/random-tables';
import { firstMatch } from '../support/reference';
import { testRouter } from '../support/router';
import { scaled } from '../support/scale';

const MINUTE = 60_000;
const minutes = (min, max) => fc.noBias(fc.integer({ min: min * MINUTE, max: max * MINUTE }));
/** A route for each destination, so that none leaves the stack. */
const KEEPERS = DESTINATIONS.map((to) => ({ when: { type: `only-${to}` }, to }));

/** A deploy writes the plan, and may be rolled back before any reading has seen it. A person may delete a subscription. */
const change = fc.record({
  kind: fc.constantFrom('add', 'replace', 'redirect', 'redirect', 'blink', 'blink', 'delete', 'delete', 'restore'),
  at: fc.nat(9),
  route: randomRoute(),
  pause: minutes(2, 45),
  lags: fc.tuple(...DESTINATIONS.map(() => minutes(0, 25))),
  shownAfter: minutes(0, 1),
});
const message = fc.record({
  headers: randomHeaders,
  change: fc.noBias(fc.nat(59)),
  after: fc.oneof(minutes(0, 1), minutes(0, 40)),
});
const story = fc.record({
  routes: fc.array(randomRoute(), { minLength: 2, maxLength: 5 }),
  changes: fc.array(change, { minLength: 1, maxLength: 4 }),
  messages: fc.array(message, { minLength: 100, maxLength: 100 }),
});

/** The releases, and each subscription's states, with when SNS lists each and when it applies it. */
function worldOf({ routes, changes }) {
  const releases = [];
  const states = DESTINATIONS.map(() => []);
  const release = (routes, since, lags = [], shownAfter = 0) => {
    const next = { ...deploymentOf(definitionOf([...KEEPERS, ...routes])), list: routes, since };
    if (next.snapshot === releases.at(-1)?.snapshot) return;
    releases.push(next);
    for (const [queue, name] of DESTINATIONS.entries()) {
      const [last, { policy }] = [states[queue].at(-1), next.plan.destinations.get(name)];
      if (last && !last.id) continue;
      states[queue].push({
        id: last?.id ?? 'first',
        policy,
        shownAt: since + shownAfter,
        appliedAt: since + (lags[queue] ?? 0),
      });
    }
  };
  release(routes, 1);
  const times = [5 * MINUTE];
  for (const { kind, at, route, pause, lags, shownAfter } of changes) {
    const [time, { list, plan }, queue] = [times.at(-1) + pause, releases.at(-1), at % DESTINATIONS.length];
    times.push(time);
    const [own, position] = [states[queue], at % list.length];
    const redirected = list.with(position, { when: list[position].when, to: DESTINATIONS[queue] });
    if (kind === 'add') release(list.toSpliced(position, 0, route), time, lags, shownAfter);
    else if (kind === 'replace') release(list.with(position, route), time, lags, shownAfter);
    else if (kind === 'redirect') release(redirected, time, lags, shownAfter);
    else if (kind === 'blink') {
      release(redirected, time);
      release(list, time + 1, lags);
    } else {
      const restored = kind === 'restore' && {
        id: `at-${time}`,
        policy: plan.destinations.get(DESTINATIONS[queue]).policy,
      };
      own.push({ shownAt: time + shownAfter, appliedAt: time });
      if (restored) own.push({ ...restored, shownAt: time + shownAfter, appliedAt: time + lags[queue] });
    }
  }
  return { releases, states, times };
}

/** The timeline after the check of each minute. */
function timelinesOf({ releases, states, times }, { settleMillis, listingLagMillis, planned }) {
  const entries = DESTINATIONS.map((name) => [name, { kind: 'queue', target: name, url: `/1/${name}`, raw: true }]);
  const timelines = [undefined];
  for (let time = MINUTE; time < times.at(-1) + 45 * MINUTE; time += MINUTE) {
    const queues = DESTINATIONS.map((name, queue) => {
      const { id, policy } = states[queue].findLast(({ shownAt }) => shownAt <= time);
      const confirmed = {
        id,
        status: 'confirmed',
        policyText: JSON.stringify(policy),
        scope: 'MessageAttributes',
        raw: true,
      };
      return [name, id && policy ? confirmed : { id: '', status: 'missing' }];
    });
    const written = releases.filter(({ since }) => since <= time);
    timelines.push(
      advance(timelines.at(-1), {
        ...{ startedAt: time, endedAt: time + 1, settleMillis, listingLagMillis },
        destinations: written.at(-1).router.destinations,
        directory: new Map(entries),
        plans: written.slice(planned ? -3 : -1).map(({ since, snapshot }) => ({ since, value: snapshot })),
        own: { listed: [], queues: new Map(queues), confirmed: new Map() },
      }),
    );
  }
  return timelines;
}

function* play(world, messages, options = {}) {
  const { settleMillis = 30 * MINUTE, listingLagMillis = MINUTE, planned = true, verified = true } = options;
  const { releases, states, times } = world;
  const timelines = timelinesOf(world, { settleMillis, listingLagMillis, planned });
  const releaseAt = (time) => releases.findLast(({ since }) => since <= time);
  for (const { headers, change, after } of messages) {
    const at = times[change % times.length] + after;
    const attributes = attributesOf(headers);
    const bySns = DESTINATIONS.filter((_, queue) => {
      const { policy } = states[queue].findLast(({ appliedAt }) => appliedAt <= at);
      return policy !== undefined && matchesFilterPolicy(policy, attributes);
    });
    const message = { envelope: envelopeOf(attributes, { at }) };
    const { router, definition } = releaseAt(at);
    const job = decider(router)(message, expectedHistory(router.destinations, timelines[Math.floor(at / MINUTE)].body));
    const { body, mark } = timelines[Math.floor(at / MINUTE) + 3];
    const later = releaseAt(at + 3 * MINUTE).router;
    const evidence = { history: observedHistory(later.destinations, body, mark.coveredUntil), registrations: {} };
    const jobs = [job, ...(verified ? [settler(later)(message, { unverified: job.delivered }, at, evidence)] : [])];
    yield {
      arrived: [...bySns, ...jobs.flatMap(destinationsIn)],
      repeats: jobs.flatMap(({ actions }) => actions.filter(({ repeat }) => repeat)).length,
      expected: firstMatch(definition, headers).to,
      named: releases.flatMap(({ definition }) => firstMatch(definition, headers).to),
      informed: times.every((time) => at < time || at > time + 2 * MINUTE),
      calm: times.slice(1).every((time) => at < time - 2 * MINUTE || at > time + 33 * MINUTE),
    };
  }
}

it('loses nothing over any sequence of deploys and deletions, repeats nothing once they have settled, and does lose without any one safeguard', () => {
  const without = {
    settling: { settleMillis: 0 },
    lag: { listingLagMillis: 0 },
    plans: { planned: false },
    verifier: { verified: false },
  };
  const seen = { ...Object.fromEntries(Object.keys(without).map((name) => [name, 0])), repeated: 0, calm: 0 };
  fc.assert(
    fc.property(story, (drawn) => {
      const world = worldOf(drawn);
      for (const { arrived, repeats, expected, named, informed, calm } of play(world, drawn.messages)) {
        expect(arrived).toEqual(expect.arrayContaining(expected));
        expect(named).toEqual(expect.arrayContaining(arrived));
        const copies = arrived.length - new Set(arrived).size;
        if (informed) expect(repeats).toBeGreaterThanOrEqual(copies);
        if (calm) expect(copies).toBe(0);
        seen.repeated += copies;
        seen.calm += Number(calm);
      }
      for (const [safeguard, options] of Object.entries(without)) {
        if (seen[safeguard] > 0) continue;
        for (const { arrived, expected } of play(world, drawn.messages, options))
          seen[safeguard] += Number(expected.some((name) => !arrived.includes(name)));
      }
    }),
    { seed: Number(process.env.SEED ?? 4), numRuns: Number(process.env.RUNS ?? scaled(300)), endOnFailure: true },
  );
  expect(Object.keys(seen).filter((name) => seen[name] === 0)).toEqual([]);
});

it("does not let the plan stand in for the confirmation of another account's queue", () => {
  const subscription = { policy: { type: ['a'] }, target: 't', digest: 'd' };
  const destination = { name: 'q', raw: true, fifo: false, target: 't', subscription };
  const stateOf = (account) => {
    const directory = new Map([['q', { ...destination, kind: 'queue', url: `https://sqs.test/${account}/q` }]]);
    const plans = [{ since: 0, value: writePlan([destination]) }];
    const deploys = { destinations: new Map([['q', destination]]), directory, plans, home: 'https://sqs.test/1/' };
    return observeOwn(undefined, deploys, undefined, { changedAfter: 0, endedAt: 1, settleMillis: 0 })[0].state;
  };
  expect([stateOf(1), stateOf(2)]).toMatchObject([{ policy: subscription.policy }, 'unknown']);
});

describe('the plan parameter', () => {
  const destination = (name, ...type) => ({
    name,
    raw: true,
    fifo: false,
    subscription: { policy: { type }, target: 't', digest: `${name}${type.length}` },
  });

  it('keeps digests of what outgrows it', () => {
    const types = Array.from({ length: 100 }, (_, at) => `${'long.'.repeat(20)}${at}`);
    const text = writePlan([destination('big', ...types), destination('small', 'x')]);
    expect(text.length).toBeLessThanOrEqual(PARAMETER_BYTES);
    expect([...readPlan(text).values()]).toEqual([{ digest: 'big100' }, { target: 't', policy: { type: ['x'] } }]);
  });

  it('holds nothing that Parameter Store would take for a reference', () => {
    const text = writePlan([destination('a', '{{{ssm:x}}', 'é')]);
    expect(text).not.toMatch(/\{\{|é/);
    expect(readPlan(text).get('a').policy).toEqual({ type: ['{{{ssm:x}}', 'é'] });
  });
});

describe('a deploy on the local runtime, with lagging policies', () => {
  const tableOf = (left, right) => ({
    headers: { type: 'string' },
    routes: [
      { name: 'left', when: { type: left }, to: 'left' },
      { name: 'right', when: { type: right }, to: 'right' },
    ],
  });

  it.each([
    [30, ['moves'], 1],
    [0, [], 0],
  ])('with a settle time of %i minutes, delivers %j to the new queue', async (settle, moved, repeats) => {
    const router = await testRouter(tableOf(['stays', 'moves'], ['other']), { settleTime: Duration.minutes(settle) });
    router.runtime.faults.policyDelayMs = (queue) => (queue.includes('right') ? 15 * MINUTE : 0);
    await router.redeploy(tableOf(['stays'], ['other', 'moves']));
    await router.runtime.runSchedules();
    for (const type of ['stays', 'moves']) await router.publish({ type }, type);
    expect((await router.received('left')).map(({ Body }) => Body)).toEqual(['stays']);
    expect((await router.received('right')).map(({ Body }) => Body)).toEqual(moved);
    expect(router.count('Repeated')).toBe(repeats);
  });

  it('sends to the new queue of a destination whose queue was replaced', async () => {
    const table = tableOf({ regex: 'x' }, 'y');
    const router = await testRouter(table, (stack) => ({
      destinations: { left: { queue: new Queue(stack, 'Mine', { queueName: 'old' }) } },
    }));
    await router.publish({ type: 'x' });
    expect(await router.received('left')).toHaveLength(1);
    await router.redeploy(table, (stack) => ({
      destinations: { left: { queue: new Queue(stack, 'Mine', { queueName: 'new' }) } },
    }));
    await router.publish({ type: 'x' });
    expect([router.url('left').endsWith('/new'), (await router.received('left')).length]).toEqual([true, 1]);
  });
});
