import { expect, it, vi } from 'vitest';
import { defineRoutes } from '../../lib';
import { tableOf } from '../../lib/routes/define';
import { failedExamples } from '../../lib/routes/examples';

const withHeader = (x, when = {}, more = {}) =>
  defineRoutes({ headers: { type: 'string', x }, routes: [{ name: 'r', when, to: 'q' }], ...more });

it.each([
  [{ type: 'string', from: 'body.Records[0].key' }, /has an index.*Leave it out/],
  [{ type: 'string', from: 'detail.state' }, /no place in a message.*body\.detail/],
  [{ type: 'string', from: 'body.a..b' }, /empty key/],
  [{ type: 'string', from: `body${'.a'.repeat(17)}` }, /over 16 keys deep/],
  [{ type: 'number', from: 'subject' }, /subject is one string/],
  ['boolean', /no boolean attributes/],
  ['strings', /Did you mean "string"/],
])('refuses the declaration %j, with the fix', (declaration, message) => {
  expect(() => withHeader(declaration)).toThrow(message);
});

it('refuses two headers of which one path holds the other', () => {
  const headers = { type: { type: 'string', from: 'body.a[].b' }, x: { type: 'string', from: 'body.a' } };
  expect(() => defineRoutes({ headers, routes: [] })).toThrow(/headers\.x\.from: Its path is that of "type"/);
});

it.each([
  ['paid', ['new', 'paid'], true],
  ['paid', 'paid', true],
  [{ not: 'paid' }, ['new', 'paid'], false],
  [{ not: 'paid' }, ['new'], true],
  [{ not: 'paid' }, [], false],
  [{ prefix: 'a', suffix: 'z' }, ['ab', 'yz'], false],
  [{ prefix: 'a', not: 'b' }, ['ab', 'c'], true],
  [{ exists: false }, [], true],
])('on a list, %j holds for %j: %s', (x, value, holds) => {
  expect(withHeader('string[]', { x }).match({ x: value }).outcome).toBe(holds ? 'routed' : 'unmatched');
});

it('does not take an attribute for the body header of the same name', () => {
  const routes = withHeader({ type: 'string', from: 'body.x' }, { x: 'a' });
  const attributes = { x: { DataType: 'String', StringValue: 'a' } };
  expect(['{}', '{"x":"a"}'].map((body) => routes.matchMessage({ attributes, body }).outcome)).toEqual([
    'unmatched',
    'routed',
  ]);
});

it('never parses the body for a table with no from', () => {
  const parse = vi.spyOn(JSON, 'parse');
  expect(withHeader('string').matchMessage({ body: '{"x":"a"}' }).to).toEqual(['q']);
  expect(parse).not.toHaveBeenCalledWith('{"x":"a"}');
});

it('checks examples that have a body or a subject', () => {
  const examples = [
    { body: { x: true }, to: 'q' },
    { body: '{"x":"true"}', to: 'q' },
    { subject: 'Hello', to: [] },
  ];
  const routes = withHeader({ type: 'boolean', from: 'body.x' }, { x: true }, { examples });
  expect(failedExamples(tableOf(routes))).toEqual([expect.stringMatching(/^examples\[1\].*wrong-type/)]);
});
