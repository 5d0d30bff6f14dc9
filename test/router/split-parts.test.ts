import fc from 'fast-check';
import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { splitAction } from '../../lib/router/split/parts';
import { writePointer } from '../../lib/routes/body-pointer';
import { tableOf } from '../../lib/routes/define';
import { attributesOf, envelopeOf } from '../support/messages';

const headers = { type: 'string', amount: 'number', tags: 'string[]', site: { type: 'string', from: 'body.site' } };
const define = (route) => defineRoutes({ headers, routes: [{ name: 'r', when: {}, split: 'body.lines', ...route }] });
function cut(body, route = {}, attributes = {}) {
  const envelope = envelopeOf(attributesOf(attributes), {
    body: typeof body === 'string' ? body : JSON.stringify(body),
  });
  const { parts, reason } = splitAction({ envelope }, tableOf(define(route)).rules[0].split);
  return reason ?? parts.map((part) => part.envelope);
}
const bodies = (...args) => cut(...args).map(({ Message }) => Message);
const named = (count) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`a${at}`, 'x']));
const from = (name) => ({ set: { [name]: { from: 'body.v' } } });
const ones = (count) => ({ lines: Array(count).fill(1) });

it("keeps each element's text", () => {
  const elements = ['12345678901234567890', '{"n": 1.10, "s": "],\\"\\\\"}', '1e400', '-0', 'null', '"\\u00e9"', '[]'];
  expect(bodies(` {"lines":0, "li\\u006ees" : [ ${elements.join(' ,\n')} ] } `)).toEqual(elements);
});

it('finds the elements that JSON.parse finds', () => {
  const property = fc.property(
    fc.array(fc.jsonValue(), { minLength: 1 }),
    fc.jsonValue(),
    fc.nat(2),
    (lines, other, space) => {
      const text = JSON.stringify({ other, lines, last: other }, null, space);
      expect(bodies(text).map((each) => JSON.parse(each))).toEqual(JSON.parse(text).lines);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});

it('follows a path as a body header does', () => {
  expect(bodies({ a: [{ b: [1, 2] }, {}, { b: [3] }], 'a.b': [4] }, { split: 'body.a.b' })).toEqual([
    '1',
    '2',
    '3',
    '4',
  ]);
});

it.each([
  ['order', '12345678901234567890', 'Number', '12345678901234567890'],
  ['amount', '1.50', 'Number', '1.5'],
  ['tags', '["a", "b"]', 'String.Array', '["a","b"]'],
  ['type', '"x"', 'String', 'x'],
])('sets %s from %s in the parent', (name, json, Type, Value) => {
  expect(cut(`{"v":${json},"lines":[{"v":0}]}`, from(name))[0].MessageAttributes[name]).toEqual({ Type, Value });
});

it.each([
  ['is not JSON', 'text'],
  ['is in S3', writePointer({ bucket: 'b', key: 'k' }), { split: 'body' }, { ExtendedPayloadSize: 9 }],
  ['is an object, not a list', { lines: {} }],
  ['list of lists', `${'['.repeat(50_000)}${']'.repeat(50_000)}`],
  ['1001 parts', ones(1001)],
  ['no room', ones(1), {}, named(9)],
  ['part 1 has 262', { lines: [1, 'x'.repeat(262_100)] }],
  ['bytes in all', ones(1000), {}, { big: 'x'.repeat(9000) }],
  ['11 x 1000 parts', ones(1000), {}, { 'sns-router.part': '0/11' }],
  ['50 x 50 x 5 parts', ones(5), {}, { 'sns-router.splits': '50', 'sns-router.part': '0/50' }],
  ['is missing', ones(1), from('order')],
  ['is empty', { ...ones(1), v: '' }, from('order')],
  ['is null', { ...ones(1), v: null }, from('order')],
  ['hide the parts', { ...ones(1), v: 'a"b' }, from('order')],
  ['declared "string"', { ...ones(1), v: 7 }, from('type')],
  ['too many digits', '{"lines":[1],"v":12345678901234567890}', from('amount')],
  ['beyond the range', '{"lines":[1],"v":1e400}', from('order')],
  ['beyond the range', '{"lines":[1],"v":1e126}', from('order')],
])('gives no part where the reason says "%s"', (why, ...args) => {
  expect(cut(...args)).toMatch(new RegExp(`^cannot-split: .*${why}`));
});

it('gives up trace context to make room, the least needed first', () => {
  const [{ MessageAttributes }] = cut(ones(1), {}, { ...named(7), traceparent: 't', tracestate: 's', baggage: 'b' });
  expect(Object.keys(MessageAttributes).slice(7)).toEqual(['traceparent', 'sns-router.id', 'sns-router.part']);
});

it.each([
  [{ split: 'lines' }, 'no place in a message'],
  [{ to: 'q' }, 'exactly one'],
  [{ continue: true }, 'cannot continue'],
  [{ tap: true }, 'can be a tap'],
  [{ split: undefined, to: 'q', set: {} }, 'Only a split'],
  [{ set: [] }, 'Expected attributes'],
  [{ set: { 'sns-router.id': 'x' } }, 'reserved'],
  [{ set: { site: 'east' } }, 'read from the body'],
  [{ set: { amount: 'x' } }, 'declared "number"'],
  [{ set: { a: true } }, 'an attribute holds'],
  [{ set: { a: { form: 'body.id' } } }, 'Unknown property'],
])('refuses a table with %j', (route, message) => {
  expect(() => define(route)).toThrow(message);
});
