import { Duration } from 'aws-cdk-lib';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { matchesFilterPolicy } from '../../lib/filter/match';
import { PARAMETER_BYTES, readPlan, writePlan } from '../../lib/formats/plan-parameter';
import { PlanHistory } from '../../lib/router/history';
import { messageReader } from '../../lib/routes/read-message';
import { deploymentOf } from '../support/deployment';
import { attributesOf, envelopeOf } from '../support/messages';
import { DESTINATIONS, definitionOf, randomHeaders, randomRoute } from '../support/random-tables';
import { firstMatch } from '../support/reference';
import { testRouter } from '../support/router';
import { scaled } from '../support/scale';

const MINUTE = 60_000;
const minutes = (min, max) => fc.noBias(fc.integer({ min: min * MINUTE, max: max * MINUTE }));

const edit = fc.record({
  kind: fc.constantFrom('add', 'remove', 'replace', 'redirect', 'redirect', 'roll back'),
  at: fc.nat(9),
  route: randomRoute(),
});
/**
 * A deploy writes the parameter, then the router Lambda, whose old instances may live on. It may then stall,
 * until after the next deploy. Once SNS shows the policies, each takes effect after its own delay.
 */
const deploy = fc.record({
  edit,
  pause: minutes(2, 70),
  functionDelay: minutes(0, 2),
  stall: fc.oneof(fc.constant(0), fc.constant(0), minutes(0, 90)),
  lags: fc.tuple(...DESTINATIONS.map(() => minutes(0, 25))),
});
const message = fc.record({
  headers: randomHeaders,
  release: fc.noBias(fc.nat(59)),
  after: minutes(0, 40),
  wait: fc.oneof(fc.constant(0), minutes(0, 90)),
});
const story = fc.record({
  routes: fc.array(randomRoute(), { minLength: 2, maxLength: 6 }),
  deploys: fc.array(deploy, { minLength: 1, maxLength: 5 }),
  messages: fc.array(message, { minLength: 100, maxLength: 100 }),
});

function releasesOf({ routes, deploys }) {
  const releases = [{ routes, since: 0, functionAt: 0, shownAt: 0, policyAt: DESTINATIONS.map(() => 0) }];
  for (const { edit, pause, functionDelay, stall, lags } of deploys) {
    const last = releases.at(-1);
    const at = edit.at % last.routes.length;
    const next = {
      add: () => last.routes.toSpliced(at, 0, edit.route),
      remove: () => (last.routes.length > 1 ? last.routes.toSpliced(at, 1) : last.routes),
      replace: () => last.routes.with(at, edit.route),
      redirect: () => last.routes.with(at, { when: last.routes[at].when, to: DESTINATIONS[edit.at % 4] }),
      'roll back': () => (releases.at(-2) ?? last).routes,
    }[edit.kind]();
    const since = last.since + pause;
    if (last.shownAt > since) Object.assign(last, { shownAt: Infinity, policyAt: lags.map(() => Infinity) });
    const shownAt = since + functionDelay + stall;
    releases.push({
      routes: next,
      since,
      functionAt: since + functionDelay,
      shownAt,
      policyAt: lags.map((lag) => shownAt + lag),
    });
  }
  return releases.map((release) => ({ ...release, ...deploymentOf(definitionOf(release.routes)) }));
}

/** As Parameter Store has it at a time: a version for each change of the value, and when SNS first showed each. */
function recordAt(releases, time) {
  const [versions, seen] = [[], new Map()];
  for (const { since, snapshot, shownAt } of releases.filter(({ since }) => since <= time)) {
    if (snapshot !== versions.at(-1)?.value) versions.push({ version: versions.length + 1, since, value: snapshot });
    if (shownAt <= time && !seen.has(versions.length)) seen.set(versions.length, shownAt);
  }
  return { versions, live: { since: 0, checkedAt: time, seen, drift: new Map() } };
}

function* play({ releases, messages }, { settleMillis = 30 * MINUTE, readOnce = false, unwatched = false } = {}) {
  for (const { headers, release, after, wait } of messages) {
    const published = releases[release % releases.length].since + after;
    const attributes = attributesOf(headers);
    const takes = (release, name) => {
      const policy = release.plan.destinations.get(name)?.policy;
      return policy !== undefined && matchesFilterPolicy(policy, attributes);
    };
    const bySns = DESTINATIONS.filter((name, queue) =>
      takes(
        releases.findLast(({ policyAt }) => policyAt[queue] <= published),
        name,
      ),
    );
    const outlives = published % 2 ? 20 * MINUTE : 0;
    const running = releases.findLast(({ functionAt }) => functionAt + outlives <= published + wait) ?? releases[0];
    const record = recordAt(releases, readOnce ? running.functionAt : published);
    const history = new PlanHistory(
      unwatched ? { ...record, live: undefined } : record,
      running.destinations,
      settleMillis,
    );
    const decision = running.decide(envelopeOf(attributes, { at: published }), history);

    const live = releases.filter(
      ({ since }, position) =>
        since <= published + wait &&
        releases.slice(position + 1).every(({ shownAt }) => shownAt > published - settleMillis),
    );
    const same = (of) => live.every((release) => JSON.stringify(of(release)) === JSON.stringify(of(running)));
    yield {
      arrived: [...bySns, ...decision.send],
      decision,
      expected: firstMatch(running.definition, headers),
      named: releases.flatMap(({ definition }) => firstMatch(definition, headers).to),
      unchanged: same((release) => [
        firstMatch(release.definition, headers).to.toSorted(),
        DESTINATIONS.map((name) => takes(release, name)),
      ]),
    };
  }
}

it('loses nothing over any sequence of deploys, repeats only what moved, and does lose without any one safeguard', () => {
  const seen = { settling: 0, freshness: 0, watching: 0, repeated: 0, unchanged: 0 };
  fc.assert(
    fc.property(story, (drawn) => {
      const given = { releases: releasesOf(drawn), messages: drawn.messages };
      for (const { arrived, decision, expected, named, unchanged } of play(given)) {
        expect(arrived).toEqual(expect.arrayContaining(expected.to));
        expect(named).toEqual(expect.arrayContaining(arrived));
        expect([decision.park !== undefined, decision.dropped === true]).toEqual([
          expected.outcome === 'unmatched',
          expected.outcome === 'dropped',
        ]);
        const repeats = arrived.length - new Set(arrived).size;
        expect(decision.repeats ?? 0).toBeGreaterThanOrEqual(repeats);
        if (unchanged) expect([arrived.toSorted(), decision.repeats ?? 0]).toEqual([expected.to.toSorted(), 0]);
        seen.repeated += repeats;
        seen.unchanged += Number(unchanged);
      }
      const without = { settling: { settleMillis: 0 }, freshness: { readOnce: true }, watching: { unwatched: true } };
      for (const [safeguard, options] of Object.entries(without)) {
        if (seen[safeguard] > scaled(10)) continue;
        for (const { arrived, expected } of play(given, options))
          seen[safeguard] += Number(expected.to.some((name) => !arrived.includes(name)));
      }
    }),
    { seed: Number(process.env.SEED ?? 4), numRuns: Number(process.env.RUNS ?? scaled(150)), endOnFailure: true },
  );
  expect(Object.entries(seen).filter(([, count]) => count <= scaled(10))).toEqual([]);
});

describe('the plan parameter', () => {
  const destination = (name, ...type) => ({
    name,
    raw: true,
    fifo: false,
    subscription: { policy: { type }, target: 't', digest: `${name}${type.length}` },
  });
  const delivered = (versions, own, name, type, at) =>
    new PlanHistory({ versions }, own, 30 * MINUTE).delivered(
      name,
      messageReader([])({ MessageAttributes: { type: { Type: 'String', Value: type } } }),
      new Date(at * MINUTE).toISOString(),
    );
  const version = (number, at, value) => ({ version: number, since: at * MINUTE, value });

  it('is read in version 1', () => {
    const stored = '{"v":1,"destinations":{"a":{"target":"t","policy":{"type":["x"]}},"b":{"digest":"b1"}}}';
    const own = [destination('a', 'x', 'y'), destination('b', 'x')];
    const versions = [version(1, 0, stored), version(2, 100, writePlan(own))];
    expect(
      [
        ['a', 'x'],
        ['a', 'y'],
        ['a', 'z'],
        ['b', 'x'],
      ].map((each) => delivered(versions, own, ...each, 110)),
    ).toEqual(['yes', 'maybe', 'no', 'yes']);
    expect(delivered(versions, own, 'a', 'y', 131)).toBe('yes');
  });

  it('keeps digests of what outgrows it, and then distrusts a changed destination whole', () => {
    const types = (count) => Array.from({ length: count }, (_, at) => `${'long.'.repeat(20)}${at}`);
    const before = [destination('big', ...types(100)), destination('same', ...types(99)), destination('small', 'x')];
    const own = before.with(0, destination('big', ...types(101)));
    expect(writePlan(own).length).toBeLessThanOrEqual(PARAMETER_BYTES);
    expect(readPlan(writePlan(own)).get('small')).toHaveProperty('policy');
    const versions = [version(1, 0, writePlan(before)), version(2, 100, writePlan(own))];
    expect(['big', 'same'].map((name) => delivered(versions, own, name, types(1)[0], 110))).toEqual(['maybe', 'yes']);
  });

  it.each([
    ['was dropped from the history', (own) => [version(7, 100, writePlan(own))]],
    ['is of a later release', (own) => [version(1, 0, '{"v":2}'), version(2, 100, writePlan(own))]],
    ['is the last that a stale read shows', () => [version(1, 0, writePlan([]))]],
  ])('vouches for nothing where the plan before %s', (_, versionsOf) => {
    const own = [destination('a', 'x')];
    expect(delivered(versionsOf(own), own, 'a', 'x', 110)).toBe('maybe');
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
