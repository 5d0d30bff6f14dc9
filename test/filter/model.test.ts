import { describe, expect, it } from 'vitest';
import { matchesFilterPolicy } from '../../lib/filter/match';
import { filterPolicyProblems } from '../../lib/filter/problems';
import { policyUsage } from '../../lib/filter/usage';
import { exactNumber, sqsForbids } from '../../lib/routes/attributes';
import { hasShared, readShared } from '../support/shared';

const text = (StringValue) => ({ DataType: 'String', StringValue });

describe.skipIf(!hasShared)('outcomes recorded on SNS', () => {
  it('delivers exactly the messages that SNS delivered', () => {
    const cases = readShared('sns-cases/match.json');
    const wrong = cases.filter((each) => matchesFilterPolicy(each.policy, each.attributes) !== each.delivered);
    expect(cases.length).toBeGreaterThan(0);
    expect(wrong).toEqual([]);
  });

  it.each(['object', 'text'])('refuses exactly the policies that SNS refused, given as %s', (form) => {
    const cases = readShared('sns-cases/validity.json');
    const given = (each) => (form === 'object' ? each.policy : (each.policyText ?? JSON.stringify(each.policy)));
    const wrong = cases.filter((each) => (filterPolicyProblems(given(each)).length === 0) !== each.accepted);
    expect(cases.length).toBeGreaterThan(0);
    expect(wrong).toEqual([]);
  });
});

describe('matchesFilterPolicy', () => {
  it('hides a message without attributes from every policy but the empty one', () => {
    expect(matchesFilterPolicy({ a: [{ exists: false }] }, {})).toBe(false);
    expect(matchesFilterPolicy({ a: [{ exists: false }] }, { b: text('x') })).toBe(true);
    expect(matchesFilterPolicy({}, {})).toBe(true);
  });

  it.each(['say "hi"', 'back\\slash', 'tab\there'])('hides a message with an unrelated attribute %j', (note) => {
    expect(matchesFilterPolicy({ a: ['x'] }, { a: text('x'), note: text(note) })).toBe(false);
  });

  it('does not find inherited properties among the attributes', () => {
    expect(matchesFilterPolicy({ constructor: [{ exists: true }] }, { a: text('x') })).toBe(false);
  });

  it.each([
    [{ 'anything-but': { prefix: ['a', 'b'] } }, 'cat', 'bat'],
    [{ wildcard: 'ab*bc' }, 'abbc', 'abc'],
    [{ prefix: { 'equals-ignore-case': 'AB' } }, 'aBc', 'cab'],
    [{ 'equals-ignore-case': 'k' }, 'K', '\u212a'],
    [{ cidr: '2001:db8::/32' }, '2001:DB8::1', '32.1.13.184'],
  ])('%j takes %j and not %j', (entry, hit, miss) => {
    expect(matchesFilterPolicy({ a: [entry] }, { a: text(hit) })).toBe(true);
    expect(matchesFilterPolicy({ a: [entry] }, { a: text(miss) })).toBe(false);
  });
});

describe('filterPolicyProblems', () => {
  const pair = (value) => ({ a: [value], b: [value] });

  it.each([
    [{ $or: [pair('1'), pair('2'), pair('3')] }, /6 keys/],
    [{ $or: [pair('1')] }, /two or more/],
    [{ $or: [{ numeric: ['x'] }, { a: ['y'] }] }, /reserved word/],
    [{ a: [{ cidr: '10.0.0.1/32' }] }, /single address/],
    [{ a: [{ numeric: ['>=', 5, '<=', 5] }] }, /greater upper bound/],
    ['{"a":[0.10000000000000000001]}', /double/],
    ['{"a":', /not JSON/],
    [[], /JSON object/],
  ])('refuses %j', (policy, reason) => {
    expect(filterPolicyProblems(policy)).toEqual([expect.stringMatching(reason)]);
  });

  it('counts an anything-but list by its length for our own budget', () => {
    expect(policyUsage({ a: [{ 'anything-but': ['x', 'y', 'z'] }], b: [1, 2] }).combinations).toBe(6);
  });
});

it('reads a number only where a double keeps its decimal value', () => {
  expect(['0.1', '1.0e2', '+007.50', '.5', '0.0'].map(exactNumber)).toEqual([0.1, 100, 7.5, 0.5, 0]);
  for (const inexact of ['9007199254740993', '0.10000000000000000001', '1e-400', '1e400', '', '0x10', ' 1']) {
    expect(exactNumber(inexact)).toBeUndefined();
  }
});

it('knows the characters that SQS forbids', () => {
  expect(['\x00', '\uffff', '\ud83d'].filter(sqsForbids)).toHaveLength(3);
  expect(['😀', '\t\r\n', 'é'].filter(sqsForbids)).toEqual([]);
});
