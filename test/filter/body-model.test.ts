import { describe, expect, it } from 'vitest';
import { defineRoutes, filterPolicyProblems, matchesBodyFilterPolicy } from '../../lib';
import { bodyPolicyTest } from '../../lib/filter/match-body';
import { Body } from '../../lib/routes/body';
import { hasShared, readShared } from '../support/shared';

describe.skipIf(!hasShared)('the outcomes recorded on SNS, in the body scope', () => {
  const wrong = (file, isRight) =>
    readShared(`sns-cases/${file}-body-scope.json`).flatMap((each) => (isRight(each) ? [] : each.id));

  it('are all matched as recorded', () => {
    const isRight = ({ policy, policyText, body, delivered }) =>
      matchesBodyFilterPolicy(policyText ?? policy, body) === delivered;
    expect(wrong('match', isRight)).toEqual([]);
  });

  it('are all accepted or refused as recorded', () => {
    const isRight = ({ policy, policyText, accepted }) =>
      (filterPolicyProblems(policyText ?? policy, 'MessageBody').length === 0) === accepted;
    expect(wrong('validity', isRight)).toEqual([]);
  });
});

it.each([
  [{ a: { b: ['x'] } }, '{"a":[[{"b":["y","x"]}]]}', 'yes'],
  [{ a: { b: ['x'] } }, '{"a.b":"x","c":{"b":1}}', 'yes'],
  [{ a: { b: ['x'], c: [1] } }, '{"a":[{"b":"y"},{"b":"x","c":1}]}', 'yes'],
  [{ a: { b: ['x'], c: [1] } }, '{"a":[{"b":"x"},{"c":1}]}', 'maybe'],
  [{ a: ['x'] }, '{"a":"y","a":"x"}', 'maybe'],
  [{ a: ['x'] }, '{"\\u0061" : "y","a":"x"}', 'maybe'],
  [{ a: ['x'] }, '{"a":"x","note":"{\\"a\\":1} \\u00e9"}', 'yes'],
  [{ a: [{ exists: false }] }, '{"a":null}', 'maybe'],
  [{ a: [{ exists: false }] }, 'text', 'maybe'],
  [{ a: { b: [{ exists: false }] } }, '{}', 'maybe'],
  [{ a: [{ 'anything-but': 'x' }] }, '{"a":null}', 'maybe'],
  [{ a: [{ numeric: ['>', 5] }] }, '{"a":9007199254740993}', 'maybe'],
  [{ a: [{ numeric: ['>', 5] }] }, '{"a":1700000000000000,"b":9007199254740993}', 'yes'],
  [{ a: [{ numeric: ['>', 5] }] }, '{"\\u0061": [9007199254740993]}', 'maybe'],
  [{ a: { b: [{ numeric: ['>', 5] }] } }, '{"a.b":9007199254740993}', 'maybe'],
  [{ 'a/"b': ['x'] }, '{"a\\/\\"b":"y","a/\\"b":"x"}', 'maybe'],
  [{ 'a/"b': ['x'] }, '{"a\\/\\"b":"x","c":"a/\\"b"}', 'yes'],
  [{ constructor: [{ exists: true }] }, '{}', 'no'],
])('is sure of SNS only where a recording is: %j on %s is %s', (policy, text, verdict) => {
  expect(bodyPolicyTest(policy)(new Body(text))).toBe(verdict);
});

it.each([
  [16, 60],
  [150, 10],
  [2, 100_000],
])('judges a policy on a path of %i keys of %i characters', (depth, length) => {
  const keys = Array.from({ length: depth }, (_, at) => `${at}`.padEnd(length, 'k'));
  const nested = (value) => keys.reduceRight((inner, key) => ({ [key]: inner }), value);
  const test = bodyPolicyTest(nested(['x']));
  const members = JSON.stringify(nested('x')).slice(1, -1);
  const bodies = [`{${members}}`, `{${members},"note":"\\u00e9"}`, `{${members},${members}}`];
  expect(bodies.map((text) => test(new Body(text)))).toEqual(['yes', 'yes', 'maybe']);
});

it('reads a body that is nested 100,000 deep, and does not trust SNS with it', () => {
  const body = `{"a":${'['.repeat(100_000)}{"b":"x"}${']'.repeat(100_000)}}`;
  const routes = defineRoutes({
    headers: { type: { type: 'string', from: 'body.a.b' } },
    routes: [{ name: 'x', when: { type: 'x' }, to: 'x' }],
  });
  expect([routes.matchMessage({ body }).to, bodyPolicyTest({ a: { b: ['x'] } })(new Body(body))]).toEqual([
    ['x'],
    'maybe',
  ]);
  const policy = Array.from({ length: 100_000 }).reduce((inner) => ({ a: inner }), ['x']);
  expect(filterPolicyProblems(policy, 'MessageBody')).toEqual([expect.stringMatching(/nested too deep/)]);
});
