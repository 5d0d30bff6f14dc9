import { expect, it } from 'vitest';
import { defineRoutes, RouteTableError } from '../../lib';

const test = ({ amount }) => amount > 5;
const definition = () => ({
  headers: { type: { type: 'string', values: ['a'] }, amount: 'number' },
  routes: [{ name: 'a', when: { type: ['a'] }, test, to: ['q'] }],
  examples: [{ headers: { type: 'a', amount: 6 }, to: 'q' }],
});

it('keeps the table as it was defined, whatever becomes of the definition', () => {
  const given = definition();
  const routes = defineRoutes(given);
  given.routes.push({ name: 'late', when: {}, to: 'late' });
  given.routes[0].when.type.push('b');
  given.headers.type.values.push('b');
  given.headers.amount = 'string';
  given.examples[0].headers.amount = 1;
  expect(routes.definition).toEqual(definition());
  expect(routes.headers).toEqual(definition().headers);
  expect(routes.match({ type: 'a', amount: 6 }).to).toEqual(['q']);
});

it('refuses a change to the table itself', () => {
  const routes = defineRoutes(definition());
  expect(() => routes.definition.routes.push({ name: 'late', when: {}, to: 'late' })).toThrow(TypeError);
  expect(() => routes.headers.type.values.push('b')).toThrow(TypeError);
});

it('refuses a condition that holds itself, with its own error', () => {
  const loop = [];
  loop.push(loop);
  const routes = [{ name: 'r', when: { type: loop }, to: 'q' }];
  expect(() => defineRoutes({ headers: { type: 'string' }, routes })).toThrow(RouteTableError);
});
