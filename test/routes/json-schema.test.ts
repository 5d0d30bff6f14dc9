import Ajv from 'ajv';
import { expect, it } from 'vitest';
import { defineRoutes, RouteTableError } from '../../lib';
import { EXAMPLE_KEYS, HEADER_KEYS, OPERATORS, ROUTE_KEYS, TABLE_KEYS } from '../../lib/routes/grammar';
import { ROUTES_SCHEMA } from '../../lib/routes/json-schema';
import { TABLE_LIMITS } from '../../lib/routes/table';

const shipped = require('sns-router/routes.schema.json');
const bySchema = new Ajv({ strictTypes: true }).compile(shipped);

function byReader(table) {
  try {
    return Boolean(defineRoutes(table));
  } catch (error) {
    if (error instanceof RouteTableError) return false;
    throw error;
  }
}

const headers = { type: 'string', n: 'number' };
const table = (more) => ({ headers, routes: [], ...more });
const route = (more) => table({ routes: [{ name: 'r', when: {}, to: 'q', ...more }] });
const header = (h) => table({ headers: { ...headers, h } });
const example = (one) => table({ examples: [one] });
const when = (type) => route({ when: { type } });
const long = (length) => 'a'.repeat(length);
const { routeNameLength, descriptionLength, patternLength, pathLength } = TABLE_LIMITS;
const manyHeaders = (count) =>
  table({
    headers: {
      type: 'string',
      ...Object.fromEntries(Array.from({ length: count - 1 }, (_, at) => [`h${at}`, 'string'])),
    },
  });

const GOOD = [
  table({ $schema: 'x', typeHeader: 'type' }),
  manyHeaders(TABLE_LIMITS.headers),
  ...[
    'string[]',
    { type: 'number', values: [1] },
    { type: 'boolean', from: 'body.a' },
    { type: 'string', from: 'subject' },
  ].map(header),
  ...[
    { to: ['a', long(80)], continue: true },
    { tap: true },
    { to: undefined, drop: true },
    { to: undefined, park: true },
    { to: undefined, external: true },
    { to: undefined, split: 'body.lines', set: { type: 'line', order: { from: 'body.id' } } },
    { to: undefined, when: undefined, slip: ['a', 'b'] },
  ].map(route),
  route({
    name: long(routeNameLength),
    description: long(descriptionLength),
    when: [{ n: { gt: 1, gte: 1, lt: 9, lte: 9 } }, { n: 1 }],
  }),
  when(['a', { not: [{ prefix: long(patternLength), suffix: 'a', equalsIgnoreCase: 'a' }] }, { exists: false }]),
  when({ wildcard: '*', cidr: '10.0.0.0/8', regex: 'a' }),
  ...[
    { headers: {}, to: [] },
    { body: { a: 1 }, subject: 's', to: 'q' },
  ].map(example),
];
const BAD = [
  ...[{ split: 'lines' }, { slip: [] }, { slip: 'a' }].map((more) => route({ to: undefined, ...more })),
  ...[{ split: 'body.lines' }, { slip: ['a'] }].map(route),
  ...[[], {}, { headers }, table({ rutes: [] }), table({ typeHeader: 1 }), manyHeaders(TABLE_LIMITS.headers + 1)],
  ...['text', {}, { type: 'string', values: [] }, { type: 'string', values: [null] }, { type: 'string', x: 1 }].map(
    header,
  ),
  ...['bodyx', `body.${long(pathLength)}`].map((from) => header({ type: 'string', from })),
  ...[undefined, ' ', long(routeNameLength + 1)].map((name) => route({ name })),
  ...[undefined, [], 'a b', long(81), '__proto__', [1]].map((to) => route({ to })),
  ...[{ when: undefined }, { when: [] }, { drop: true }, { to: undefined, drop: false }, { too: 'q' }].map(route),
  ...[{ continue: 1 }, { tap: 'yes' }, { test: 'x' }, { description: long(descriptionLength + 1) }].map(route),
  ...[
    null,
    [],
    {},
    { starts: 'a' },
    { prefix: 1 },
    { prefix: long(patternLength + 1) },
    { exists: 1 },
    { not: {} },
  ].map(when),
  route({ when: { n: { gt: '1' } } }),
  ...[{ to: [] }, { headers: {} }, { subject: 1, to: [] }, { headers: {}, to: [], x: 1 }].map(example),
];

it('ships the schema that the grammar gives', () => {
  expect(shipped).toEqual(ROUTES_SCHEMA);
});

it.each([
  ['accept', GOOD, true],
  ['refuse', BAD, false],
])('has the schema and the validation %s the same tables', (_, tables, verdict) => {
  for (const text of tables.map((each) => JSON.stringify(each))) {
    const verdicts = { schema: bySchema(JSON.parse(text)), reader: byReader(JSON.parse(text)) };
    expect(verdicts, text.slice(0, 300)).toEqual({ schema: verdict, reader: verdict });
  }
});

it('describes every key, and has a good table for each that JSON can hold', () => {
  const keys = [TABLE_KEYS, HEADER_KEYS, ROUTE_KEYS, EXAMPLE_KEYS, OPERATORS].flatMap(Object.entries);
  expect(keys.filter(([, { description }]) => !description)).toEqual([]);
  expect(keys.map(([key]) => key).filter((key) => !JSON.stringify(GOOD).includes(`"${key}":`))).toEqual(['test']);
});
