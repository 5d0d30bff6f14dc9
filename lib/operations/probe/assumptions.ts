// What the compiler, the router Lambda or discovery takes for certain, although no recording shows it. The answers
// are written by hand, so that on the local runtime they test the model too.

import type { Filter } from '../../filter/subscription';
import { attributes, body, type Draft, probeMessage } from './messages';
import type { ProbeMessage } from './topic';

export interface Assumption extends Filter {
  readonly id: string;
  readonly assumption: string;
  readonly matches: readonly ProbeMessage[];
  readonly misses: readonly ProbeMessage[];
}

type Stated = [id: string, assumption: string, policy: Filter['policy'], matches: Draft[], misses: Draft[]];

export function onAttributes(...[id, assumption, policy, matches, misses]: Stated): Assumption {
  const named = (kind: string, drafts: Draft[]) =>
    drafts.map((draft, at) => probeMessage(`${id}-${kind}-${at}`, draft));
  return { id, assumption, policy, matches: named('match', matches), misses: named('miss', misses) };
}

export function onBody(...stated: Stated): Assumption {
  return { ...onAttributes(...stated), scope: 'MessageBody' };
}

/** The messages of `onAttributes` or `onBody` that differ only in `probe_a`. */
const attribute = (...values: (string | number)[]): Draft[] => values.map((probe_a) => attributes({ probe_a }));
const member = (...values: unknown[]): Draft[] => values.map((probe_a) => body({ probe_a }));

const UNDER_AN_ARRAY: Readonly<Record<string, [entry: unknown, match: unknown, miss: unknown]>> = {
  prefix: [{ prefix: 'in/' }, 'in/a+b.csv', 'out/in/'],
  suffix: [{ suffix: '.csv' }, 'a.csv', 'a.csv.gz'],
  wildcard: [{ wildcard: 'in/*.csv' }, 'in/a/b.csv', 'in/a.txt'],
  'equals-ignore-case': [{ 'equals-ignore-case': 'put' }, 'Put', 'Puts'],
  cidr: [{ cidr: '10.0.0.0/8' }, '10.1.2.3', '11.1.2.3'],
  numeric: [{ numeric: ['>', 5, '<=', 10] }, 10, 5],
  exists: [{ exists: true }, '', undefined],
  boolean: [true, true, false],
};
const IS_X = { probe_a: ['x'] };
const BINARY = { DataType: 'Binary', BinaryValue: 'eA==' };
const MAX = Number.MAX_SAFE_INTEGER;

export const ASSUMPTIONS: readonly Assumption[] = [
  ...Object.entries(UNDER_AN_ARRAY).map(([name, [entry, match, miss]]) =>
    onBody(
      `body-array-${name}`,
      `In a body, ${name} matches under an array, and among an array's values`,
      { probe_a: { b: [entry] } },
      member([{ b: match }], [{ b: miss }, { b: match }], { b: [miss, match] }),
      member([{ b: miss }], [], { b: [miss] }),
    ),
  ),
  onBody(
    'body-same-element',
    'Two keys match in one element of an array that has others',
    { probe_a: { b: ['x'], c: ['y'] } },
    member([{ b: 'z' }, { b: 'x', c: 'y' }, { c: 'z' }]),
    member([{ b: 'x', c: 'z' }, { b: 'x' }]),
  ),
  onBody(
    'body-nested-or',
    '$or works inside a nested object, beside a key, and under an array',
    { probe_a: { b: ['x'], $or: [{ c: ['y'], d: { e: ['y'] } }, { c: ['z'] }] } },
    member({ b: 'x', c: 'y', d: { e: 'y' } }, { b: 'x', c: 'z' }, [{ b: 'y' }, { b: 'x', c: 'z' }]),
    member({ b: 'x', c: 'y' }, { b: 'y', c: 'z' }),
  ),
  onBody(
    'body-absent-in-or',
    'In a body, exists: false works beside a value and inside $or',
    { $or: [{ probe_a: [{ exists: false }, 'x'], probe_b: ['x'] }, { probe_a: ['y'] }] },
    [body({ probe_b: 'x' }), body({ probe_a: 'x', probe_b: 'x' }), ...member('y')],
    [body({ probe_a: 'z', probe_b: 'x' }), body({ probe_b: 'y' })],
  ),
  onBody('body-false', 'In a body, false matches only false', { probe_a: [false] }, member(false), member('false', 0)),
  onBody(
    'body-spellings',
    'A body filter reads escapes, exponents and text outside ASCII as JSON does',
    { probe_a: ['x', 'é🎉', { prefix: 'y' }], probe_b: [100] },
    ['"\\u0078"', '"\\u00e9\\ud83c\\udf89"', '"é🎉"', '"y\\"\\n"'].map((a) => body(`"probe_a":${a},"probe_b":1.0e2`)),
    [body({ probe_a: 'X', probe_b: 100 })],
  ),
  onBody(
    'body-bystanders',
    'A body filter ignores a repeated key, a long number and deep nesting under other keys',
    IS_X,
    ['1,"probe_b":2', '9007199254740993', `${'{"b":'.repeat(490)}1${'}'.repeat(490)}`].map((b) =>
      body(`"probe_b":${b},"probe_a":"x"`),
    ),
    member('y'),
  ),
  // The router Lambda cannot tell that a message was published so.
  onBody(
    'body-message-structure',
    'With MessageStructure=json, a body filter sees the message that queues get',
    IS_X,
    [{ ...body({ probe_a: 'x' }), structured: true }],
    [{ ...body({ probe_a: 'y' }), structured: true }],
  ),
  onAttributes(
    'disjoint-or',
    '$or may have five keys that repeat, and loses no match where its branches are disjoint',
    { $or: [{ probe_a: ['x'], probe_b: ['x'] }, { probe_a: ['y'], probe_b: ['x', 'y'] }, { probe_a: ['z'] }] },
    ['xx', 'yx', 'yy', 'zy'].map(([probe_a = '', probe_b = '']) => attributes({ probe_a, probe_b })),
    [attributes({ probe_a: 'x', probe_b: 'y' })],
  ),
  onAttributes(
    'numbers-and-ranges',
    'One key may have numbers and ranges, which are exact from a fraction up to 2^53',
    { probe_a: [7, { numeric: ['<', 0.1] }, { numeric: ['>=', MAX] }] },
    attribute(7, 0.09999999999999999, -MAX, MAX),
    attribute(0.1, MAX - 1, '7'),
  ),
  onAttributes(
    'address-as-text',
    'prefix and anything-but read an IP address as text',
    { probe_a: [{ prefix: '10.' }], probe_b: [{ 'anything-but': ['x'] }] },
    [attributes({ probe_a: '10.0.0.1', probe_b: '10.0.0.1' })],
    [attributes({ probe_a: '11.0.0.1', probe_b: '10.0.0.1' })],
  ),
  onAttributes(
    'cidr-families',
    'cidr matches IPv6 in any hexadecimal spelling, and an IPv4 range takes no IPv6 address with a dotted quad',
    { probe_a: [{ cidr: '2001:db8::/32' }, { cidr: '10.0.0.0/8' }] },
    attribute('2001:db8::1', '2001:0DB8:0:0:0:0:0:1', '10.0.0.1'),
    attribute('2001:db9::1', '::ffff:10.0.0.1'),
  ),
  onAttributes(
    'text-outside-ascii',
    'An attribute outside ASCII is compared as it is',
    { probe_a: ['é', { prefix: '日' }, { suffix: 'ß' }] },
    attribute('é', '日x', 'xß'),
    attribute('e\u0301', 'xss'),
  ),
  onAttributes(
    'anything-but-types',
    'anything-but matches a value of another type',
    { probe_a: [{ 'anything-but': { prefix: '1' } }], probe_b: [{ 'anything-but': [1, 2] }] },
    [attributes({ probe_a: 100, probe_b: '1' }), attributes({ probe_a: 'x', probe_b: 3 })],
    [attributes({ probe_a: '100', probe_b: 3 }), attributes({ probe_a: 'x', probe_b: 2 })],
  ),
  onAttributes(
    'binary-absent',
    'A Binary attribute counts as absent, and hides no other',
    { probe_a: [{ exists: false }], probe_b: ['x'] },
    [{ attributes: { probe_a: BINARY, ...attributes({ probe_b: 'x' }).attributes } }],
    [attributes({ probe_a: 'x', probe_b: 'x' })],
  ),
];

export function deliveryProblems({ matches, misses }: Assumption, arrived: ReadonlyMap<string, unknown>): string[] {
  const shown = ({ body: text, attributes: given }: ProbeMessage): string =>
    (given ? JSON.stringify(given) : text).slice(0, 200);
  return [
    ...matches.filter((message) => !arrived.has(message.body)).map((message) => `missing ${shown(message)}`),
    ...misses.filter((message) => arrived.has(message.body)).map((message) => `unexpected ${shown(message)}`),
  ];
}
