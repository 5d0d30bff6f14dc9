import fc from 'fast-check';
import { expect, it } from 'vitest';
import { auditSubscriptions } from '../../lib/analysis/audit/audit';
import { matchesFilterPolicy } from '../../lib/filter/match';
import { attributesOf } from '../support/messages';
import { scaled } from '../support/scale';

const pick = (...values) => fc.constantFrom(...values);
const WORDS = ['a.x', 'a.y', 'A.X', 'b.x', '5', '10.0.0.1', '::1'];
const NUMBERS = [0, 5, 7.5, 10];
const entry = fc.oneof(
  pick(...WORDS, ...NUMBERS, true, null),
  pick({ prefix: 'a.' }, { suffix: '.x' }, { wildcard: 'a*x' }, { 'equals-ignore-case': 'a.X' }, { exactly: 'b.x' }),
  pick(
    { prefix: { 'equals-ignore-case': 'A.' } },
    { suffix: { 'equals-ignore-case': '.X' } },
    { cidr: '10.0.0.0/8' },
    { cidr: '0.0.0.0/0' },
  ),
  pick(['>', 5], ['<=', 5], ['=', 10], ['>=', 0, '<', 10]).map((numeric) => ({ numeric })),
  pick('a.x', ['a.y', 'b.x'], 5, [0, 10], { prefix: 'a.' }, { suffix: ['.x', '.y'] }, { wildcard: '*.*' }).map(
    (but) => ({ 'anything-but': but }),
  ),
  pick({ exists: true }, { exists: false }),
);
const flat = fc.dictionary(pick('type', 'size', 'other'), fc.array(entry, { minLength: 1, maxLength: 3 }), {
  minKeys: 1,
  maxKeys: 2,
});
const policy = fc.oneof(
  { arbitrary: flat, weight: 3 },
  fc.tuple(flat, flat).map(($or) => ({ $or })),
);
const message = fc.dictionary(pick('type', 'size', 'other'), pick(...WORDS, 'z'), { minKeys: 1 });

const audit = (policies, max = 1000) =>
  auditSubscriptions(
    { subscriptions: policies.map((policy, at) => ({ name: String(at), topic: 't', policy })), unread: [] },
    max,
  );

it('gives only samples that do what it says, and misses no overlap or gap that a random message finds', () => {
  const seen = { overlaps: 0, gaps: 0 };
  fc.assert(
    fc.property(
      fc.array(policy, { minLength: 2, maxLength: 5 }),
      fc.array(message, { minLength: 40, maxLength: 40 }),
      (policies, messages) => {
        const { refused, overlaps, gaps } = audit(policies);
        const getting = (headers) =>
          policies.flatMap((each, at) => (matchesFilterPolicy(each, attributesOf(headers)) ? String(at) : []));
        expect(refused).toEqual([]);
        for (const { subscriptions, sample } of overlaps.filter(({ sample }) => sample)) {
          expect(getting(sample)).toEqual(expect.arrayContaining(subscriptions));
          seen.overlaps++;
        }
        for (const sample of gaps[0].samples) expect(getting(sample)).toEqual([]);
        seen.gaps += gaps[0].samples.length - 1;

        for (const headers of messages) {
          const names = getting(headers);
          if (names.length === 0) expect(gaps[0].samples.length).toBeGreaterThan(1);
          if (names.length > 1)
            expect(overlaps.map(({ subscriptions }) => subscriptions)).toContainEqual(names.slice(-2));
        }
      },
    ),
    { seed: 3, numRuns: scaled(400), endOnFailure: true },
  );
  for (const count of Object.values(seen)) expect(count).toBeGreaterThan(scaled(400));
});

it('knows that no attribute is a String and a Number at once', () => {
  expect(audit([{ size: ['5'] }, { size: [5] }]).overlaps).toEqual([]);
  expect(audit([{ size: [{ 'anything-but': '5' }] }, { size: [5] }]).overlaps).toMatchObject([{ sample: { size: 5 } }]);
});

it('shows that a policy and its opposite still miss the message with no attributes', () => {
  expect(audit([{ type: ['a'] }, { type: [{ exists: false }, { 'anything-but': 'a' }] }])).toMatchObject({
    ok: false,
    overlaps: [],
    gaps: [{ samples: [{}] }],
  });
});

it('finds no gap beside a subscription with no filter', () => {
  expect(audit([{ type: ['a'] }, undefined, {}])).toMatchObject({ ok: true, gaps: [], unfiltered: ['1', '2'] });
});

it('counts the overlaps of 200 policies that it does not list', () => {
  const policies = Array.from({ length: 200 }, (_, at) => ({ size: [{ numeric: ['>', at] }] }));
  expect(audit(policies, 50)).toMatchObject({
    overlaps: { length: 50 },
    omitted: { overlaps: (200 * 199) / 2 - 50 },
    unjudged: [],
  });
});
