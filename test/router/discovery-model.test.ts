import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { FilterIndex } from '../../lib/filter/filter-index';
import { filterTest } from '../../lib/filter/subscription';
import { readDiscovery, writeDiscovery } from '../../lib/formats/discovery';
import { fitDiscovery, mergeDiscovery } from '../../lib/router/discovery/merge';
import { Subscribers } from '../../lib/router/discovery/subscribers';
import { messageReader } from '../../lib/routes/read-message';
import { attributesOf, envelopeOf } from '../support/messages';

const MINUTE = 60_000;
const NOTHING = { since: 0, subscribers: [], ignored: [], own: [], others: '' };
const read = messageReader([]);

/** A check at this minute, which finds these policies by subscription id. */
function checked(known, minute, policies, protocol = 'sqs', endpoint = 'arn:aws:sqs:r:1:q') {
  const entries = Object.entries(policies);
  const stateOf = (policy) => ({
    status: 'confirmed',
    policyText: JSON.stringify(policy),
    scope: 'MessageAttributes',
    raw: false,
  });
  return mergeDiscovery(known, {
    listed: entries.map(([id]) => ({ arn: `arn:topic:${id}`, protocol, endpoint })),
    states: new Map(entries.map(([id, policy]) => [id, stateOf(policy)])),
    leaving: new Set(),
    lastCheckedAt: (minute - 1) * MINUTE,
    now: minute * MINUTE,
    settleMillis: 15 * MINUTE,
  });
}

function taken(discovery, checkedAt, minute) {
  return ['old', 'both', 'new'].filter((type) => {
    const envelope = { ...envelopeOf(attributesOf({ type })), Timestamp: new Date(minute * MINUTE).toISOString() };
    return new Subscribers(discovery, checkedAt * MINUTE).isTaken(envelope, read(envelope));
  });
}

it('trusts a subscription from when it was first seen to when it was last seen, and while a change settles only where both filters agree', () => {
  const first = checked(NOTHING, 10, { a: { type: ['old', 'both'] } });
  const changed = checked(first, 20, { a: { type: ['both', 'new'] } });
  const gone = checked(changed, 50, {});
  expect([9, 10, 19.5, 34, 35, 48.5, 49.5].map((minute) => taken(gone, 50, minute).join())).toEqual([
    '',
    'old,both',
    'both',
    'both',
    'both,new',
    'both,new',
    '',
  ]);
  expect([taken(first, 10, 12.9), taken(first, 10, 13)]).toEqual([['old', 'both'], []]);
  const later = checked(changed, 100, { a: { type: ['both', 'new'] } });
  expect([later.subscribers[0].filters.length, taken(later, 100, 30), taken(later, 100, 36)]).toEqual([
    1,
    [],
    ['both', 'new'],
  ]);
});

it.each([
  [false, { type: [{ prefix: 'a' }] }, ['ab']],
  [true, { type: [{ prefix: 'a' }] }, 'ab'],
  [true, { type: ['ab'] }, ['ab']],
  [true, { type: [{ 'anything-but': 'x' }] }, ['ab']],
  [false, { $or: [{ type: ['x'] }, { type: ['x', 'ab'] }] }, 'ab'],
  [true, { $or: [{ type: ['x'] }, { type: ['ab'] }] }, 'ab'],
  [false, { type: ['ab', { numeric: ['<', 5] }] }, 'ab'],
])('trusts a match only where it is recorded: %s for %j and %j', (trusted, policy, type) => {
  const list = { type: { DataType: 'String.Array', StringValue: JSON.stringify(type) } };
  const attributes = Array.isArray(type) ? list : attributesOf({ type });
  const envelope = { ...envelopeOf(attributes), Timestamp: new Date(MINUTE).toISOString() };
  const subscribers = new Subscribers(checked(NOTHING, 1, { a: policy }), MINUTE);
  expect(subscribers.wanting(read(envelope))).toHaveLength(1);
  expect(subscribers.isTaken(envelope, read(envelope))).toBe(trusted);
});

it('lists a policy that it does not understand, and stores no endpoint that could hold a secret', () => {
  const found = checked(NOTHING, 1, { a: { type: [{ 'sounds-like': 'old' }] } }, 'https', 'https://example.com/secret');
  expect(found).toMatchObject({ subscribers: [], ignored: [{ id: 'a', problem: 'not-understood' }] });
  expect(JSON.stringify(found)).not.toContain('secret');
});

it('leaves out the largest filters where not all fit, and reads no value that is torn', () => {
  const noise = (seed, count) =>
    Array.from({ length: count }, (_, at) => createHash('sha256').update(`${seed} ${at}`).digest('hex'));
  const large = Object.fromEntries(Array.from({ length: 12 }, (_, at) => [`large${at}`, { type: noise(at, 100) }]));
  const whole = checked(NOTHING, 1, { ...large, small: { type: ['old'] } });
  const { discovery, parts } = fitDiscovery(whole);
  expect(writeDiscovery(whole)).toBeUndefined();
  expect(new Set(discovery.ignored.map(({ problem }) => problem))).toEqual(new Set(['too-large']));
  expect([discovery.subscribers.length + discovery.ignored.length, taken(discovery, 1, 1)]).toEqual([13, ['old']]);
  expect(Math.max(...parts.map(({ length }) => length))).toBeLessThanOrEqual(4096);
  expect(readDiscovery([...parts, 'left over']).discovery).toEqual(discovery);
  for (const torn of [parts.slice(0, -1), parts.with(1, undefined), parts.with(1, parts[2]), ['-'], []])
    expect(readDiscovery(torn)).toBeUndefined();
});

it.each(['MessageAttributes', 'MessageBody'])('has an index that misses no filter in the scope %s', (scope) => {
  const conditions = [['x'], ['x', 1], [1], [{ prefix: 'x' }], ['y', { exists: false }], [{ 'anything-but': 'x' }]];
  const policies = conditions.flatMap((a) => [
    { a },
    ...conditions.flatMap((b) => [{ a, 'b.c': b }, { $or: [{ a }, { 'b.c': b }] }]),
  ]);
  const index = new FilterIndex(
    scope,
    policies.map((policy) => [policy, policy]),
  );
  const values = [undefined, 'x', 'y', 1, ['y', 'x']];
  const attribute = (name, value) =>
    value && {
      [name]: Array.isArray(value)
        ? { DataType: 'String.Array', StringValue: JSON.stringify(value) }
        : attributesOf({ value }).value,
    };
  for (const [a, c] of values.flatMap((a) => values.map((c) => [a, c]))) {
    const attributes = { ...attributesOf({ z: 'z' }), ...attribute('a', a), ...attribute('b.c', c) };
    const reading = read(envelopeOf(attributes, { body: JSON.stringify({ a, b: { c } }) }));
    const matching = policies.filter((policy) => filterTest({ policy, scope })(reading) === 'yes');
    expect(matching.length).toBeGreaterThan(0);
    expect(index.candidates(reading)).toEqual(expect.arrayContaining(matching));
    expect(index.candidates(reading).length).toBeLessThan(policies.length);
  }
});
