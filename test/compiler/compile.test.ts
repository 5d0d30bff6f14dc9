import { describe, expect, it } from 'vitest';
import { matchesFilterPolicy } from '../../lib/filter/match';
import { filterPolicyProblems } from '../../lib/filter/problems';
import { deploymentOf } from '../support/deployment';
import { attributesOf } from '../support/messages';
import { REALISTIC } from '../support/realistic-tables';
import { hasShared, readShared } from '../support/shared';
import { nativeShares } from '../support/shares';

const HEADERS = { type: 'string', region: 'string', tier: 'string', amount: 'number' };

function planOf(routes, headers = {}, options = {}) {
  const named = routes.map((route, at) => ({ name: `r${at}`, ...route }));
  return deploymentOf({ headers: { ...HEADERS, ...headers }, routes: named }, { safetyNet: false, ...options }).plan;
}
const policyOf = (plan, name = 'q') => plan.destinations.get(name).policy;

describe.skipIf(!hasShared)('the reference tables', () => {
  const shares = (name) => nativeShares(readShared(`tables/${name}.json`), readShared(`tables/${name}.traffic.json`));

  it('are delivered by SNS alone, and spare the router Lambda with the safety net off', () => {
    expect(shares('orders')).toEqual({ native: 1, spared: 1 });
    expect(shares('fan-out').native).toBe(1);
    expect(Math.min(...Object.values(shares('alerts')))).toBeGreaterThanOrEqual(0.95);
  });
});

// SNS cannot say "none of these suffixes" (uploads) or "not this, in any case" (sensors), so those complements are wide.
it.each([
  ['payments', 1],
  ['tenants', 1],
  ['logins', 1],
  ['tickets', 1],
  ['sensors', 0.92],
  ['uploads', 0.47],
])('has SNS deliver all routable traffic of the %s table, and keeps %d of it from the fallback', (name, spared) => {
  const { traffic, ...definition } = REALISTIC[name];
  expect(nativeShares(definition, traffic)).toEqual({ native: 1, spared: expect.closeTo(spared, 2) });
});

it('lifts a key that all branches share out of the $or', () => {
  const plan = planOf([
    { when: { region: 'eu', type: 'a', amount: { gt: 1 } }, to: 'q' },
    { when: { region: 'eu', type: 'b', tier: 'pro' }, to: 'q' },
  ]);
  expect(policyOf(plan)).toEqual({
    region: ['eu'],
    $or: expect.arrayContaining([
      { type: ['a'], amount: [{ numeric: ['>', 1] }] },
      { type: ['b'], tier: ['pro'] },
    ]),
  });
});

it('makes a regex native for known values', () => {
  const plan = planOf([{ when: { tier: { regex: 'o' } }, to: 'q' }], {
    tier: { type: 'string', values: ['free', 'gold', 'pro'] },
  });
  expect(policyOf(plan)).toEqual({ tier: ['gold', 'pro'] });
  expect(plan.routes).toMatchObject([{ path: 'partly-native', why: expect.stringMatching(/known values/) }]);
});

it('gives a destination that takes everything no filter, and the fallback no subscription', () => {
  const plan = planOf([{ when: {}, to: 'q' }]);
  expect([policyOf(plan), plan.fallback.policy]).toEqual([{}, undefined]);
});

it('fills a policy to the limit and leaves the rest to the router Lambda', () => {
  const plan = planOf([{ when: { type: Array.from({ length: 200 }, (_, at) => `t${at}`) }, to: 'q' }]);
  expect(policyOf(plan).type).toHaveLength(150);
  expect(plan.routes).toMatchObject([{ path: 'partly-native', why: expect.stringMatching(/no room/) }]);
  const left = ['t0', 't99', 't199'].filter((type) => !policyOf(plan).type.includes(type));
  expect(left.map((type) => matchesFilterPolicy(plan.fallback.policy, attributesOf({ type })))).toEqual([true]);
});

it('stays within the wildcard points', () => {
  const plan = planOf([
    { when: { type: Array.from({ length: 20 }, (_, at) => ({ wildcard: `a${at}-*z` })) }, to: 'q' },
  ]);
  expect(policyOf(plan).type).toHaveLength(10);
});

it('says for each route who handles it, and why', () => {
  const plan = planOf([
    { when: { type: 'a.1' }, to: 'one' },
    { when: { type: 'a.1', amount: 5 }, to: 'never' },
    { when: { amount: { gt: 5, lt: 5 } }, to: 'never' },
    { when: { type: { prefix: 'a.' } }, to: 'rest' },
    { when: { type: 'b' }, test: () => true, to: 'tested' },
    { when: { type: ['b', 'c'] }, to: 'after' },
    { when: { type: 'd' }, drop: true },
  ]);
  expect(plan.routes.map(({ path, why, fix }) => `${path}: ${why} ${fix}`)).toEqual(
    [
      /^native/,
      /^dead: .*taken first by "r0"/,
      /^dead: .*contradict/,
      /^function: .*"type" to exclude the messages that route "r0" matches.*List the known values/,
      /^function: .*its test/,
      /^partly-native: The test of an earlier route/,
      /^function: .*dropped/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect([...plan.destinations.keys()]).toContain('never');
});

it('feeds a FIFO destination by one path only', () => {
  const routes = [
    { when: { type: 'a' }, to: ['mixed', 'pure'] },
    { when: { type: { regex: 'x' } }, to: 'mixed' },
  ];
  const plan = planOf(routes, {}, { fifo: true });
  expect([policyOf(plan, 'mixed'), policyOf(plan, 'pure')]).toEqual([undefined, { type: ['a'] }]);
  expect(plan.routes[0].why).toMatch(/FIFO/);
});

it('falls back to the router Lambda for a table that would blow up, and still emits only sound policies', () => {
  const pairs = Array.from({ length: 60 }, (_, at) => ({
    when: { type: { regex: `a${at}x` }, region: { regex: `b${at}x` } },
    to: `q${at % 3}`,
  }));
  const plan = planOf([{ when: { tier: 'pro' }, to: 'q' }, ...pairs, { when: {}, to: 'rest' }]);
  expect(policyOf(plan)).toEqual({ tier: ['pro'] });
  expect(plan.routes.at(-1)).toMatchObject({ path: 'function', why: expect.stringMatching(/too complex/) });
  const { policy } = plan.fallback;
  expect(filterPolicyProblems(policy)).toEqual([]);
  expect(matchesFilterPolicy(policy, attributesOf({ type: 'a59x', region: 'b59x' }))).toBe(true);
});

it('returns a plan of plain data', () => {
  const plan = planOf([{ when: { type: 'a', amount: { gt: 1 } }, to: 'q' }]);
  expect(structuredClone(plan)).toStrictEqual(plan);
});
