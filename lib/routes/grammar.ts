// What a route table may hold: each key with its type, limits and description, as a piece of JSON Schema. The readers
// take their keys and checks from here, and json-schema.ts assembles the same pieces. A new key is one more entry.

import { type Operator, TABLE_LIMITS } from './table';

export interface Schema {
  readonly type?: 'string' | 'number' | 'boolean' | 'array' | 'object';
  readonly const?: unknown;
  readonly maxLength?: number;
  readonly pattern?: string;
  readonly [keyword: string]: unknown;
}

type Keys = Readonly<Record<string, Schema>>;

/** The names that json-schema.ts defines. */
export type Definition = 'header' | 'route' | 'example' | 'clause' | 'condition' | 'value' | 'destination';

export const ref = (name: Definition): Schema => ({ $ref: `#/definitions/${name}` });
const listOf = (name: Definition, limits: Schema = {}): Schema => ({ type: 'array', items: ref(name), ...limits });
const oneOrList = (name: Definition, minItems: number): Schema => ({ anyOf: [ref(name), listOf(name, { minItems })] });
const text = (maxLength: number, description: string): Schema => ({ type: 'string', maxLength, description });
const flag = (description: string): Schema => ({ type: 'boolean', description });

export const DESTINATION: Schema = { type: 'string', pattern: '^(?!__proto__$)[\\w-]{1,80}$' };
export const BODY_PREFIX = 'body.';
const BODY_PATH: Schema = {
  type: 'string',
  pattern: `^${BODY_PREFIX.replace('.', '\\.')}`,
  maxLength: TABLE_LIMITS.pathLength,
};

export const HEADER_TYPES = {
  string: { type: 'string', list: false },
  number: { type: 'number', list: false },
  boolean: { type: 'boolean', list: false },
  'string[]': { type: 'string', list: true },
} as const;

export const TABLE_KEYS = {
  headers: {
    type: 'object',
    maxProperties: TABLE_LIMITS.headers,
    additionalProperties: ref('header'),
    description: 'The headers that routes may name, each with its type.',
  },
  routes: listOf('route', { maxItems: TABLE_LIMITS.routes, description: 'Tried in order. The first match wins.' }),
  typeHeader: { type: 'string', default: 'type', description: 'The string header that labels the Unroutable metric.' },
  examples: listOf('example', { description: 'Messages, and where each must go. Synth and check run them.' }),
  $schema: { description: 'Where an editor finds this schema.' },
} as const satisfies Keys;

export const HEADER_KEYS = {
  type: { enum: Object.keys(HEADER_TYPES), description: 'Only a header from the body can be a boolean.' },
  values: listOf('value', { minItems: 1, description: 'The known values. Others can still arrive.' }),
  from: {
    anyOf: [{ const: 'subject' }, BODY_PATH],
    description: '"subject", or a path such as "body.detail.state". The default is the attribute of this name.',
  },
} as const satisfies Keys;

export const SET_FROM_KEYS = {
  from: { ...BODY_PATH, description: 'A path in the body of the parent, such as "body.id".' },
} as const satisfies Keys;

const SET_VALUES: readonly Schema[] = [
  { type: 'string', minLength: 1 },
  { type: 'number' },
  { type: 'array', items: { type: 'string' }, minItems: 1 },
  { type: 'object', properties: SET_FROM_KEYS, required: ['from'], additionalProperties: false },
];

export const ROUTE_KEYS = {
  name: { ...text(TABLE_LIMITS.routeNameLength, 'Unique in the table.'), pattern: '\\S' },
  when: { ...oneOrList('clause', 1), description: 'Conditions by header, or a list of alternatives. {} matches all.' },
  to: { ...oneOrList('destination', 1), description: 'The destination, or several.' },
  drop: { const: true, description: 'Discards the message, and counts it.' },
  park: { const: true, description: 'Keeps the message in the unmatched queue, as one that is known to be invalid.' },
  external: { const: true, description: "Leaves the message to a subscription that is not the router's." },
  split: {
    anyOf: [{ const: 'body' }, BODY_PATH],
    description: 'The path of a list, such as "body.lines". Each element is published as a message of its own.',
  },
  set: {
    type: 'object',
    additionalProperties: { anyOf: SET_VALUES },
    description: "With split: attributes for the parts, over the parent's own.",
  },
  slip: listOf('destination', {
    minItems: 1,
    maxItems: TABLE_LIMITS.stops,
    description: 'The destinations that a message may name as its stops. The route needs no when.',
  }),
  continue: flag('Whether later routes are tried after this one has matched.'),
  tap: flag('Delivers a copy and goes on, without counting as a match.'),
  // JSON cannot hold a function.
  test: { not: {}, description: 'A function of the headers. It needs a TypeScript or JavaScript table.' },
  description: text(TABLE_LIMITS.descriptionLength, 'Shown by sns-router check.'),
} as const satisfies Keys;

/** A route has exactly one of these keys. */
export const OUTCOMES = {
  to: 'routed',
  drop: 'dropped',
  park: 'parked',
  external: 'external',
  split: 'split',
  slip: 'routed',
} as const;

export const EXAMPLE_KEYS = {
  headers: { type: 'object', description: "The message's headers." },
  body: { description: "The message's body, as text or as JSON." },
  subject: { type: 'string', description: "The message's subject." },
  to: { ...oneOrList('destination', 0), description: 'The destinations that must get it, or [] for none.' },
} as const satisfies Keys;

const pattern = (description: string): Schema => text(TABLE_LIMITS.patternLength, description);
const bound = (comparison: string): Schema => ({ type: 'number', description: `The value is ${comparison} this.` });

/** An operator that takes a string or a number applies only to headers of that type. */
export const OPERATORS = {
  prefix: pattern('The value starts with this text.'),
  suffix: pattern('The value ends with this text.'),
  equalsIgnoreCase: pattern('The value is the same in lower case.'),
  wildcard: pattern('The value fits this pattern, where * is any run of characters.'),
  cidr: pattern('The value is an IP address in this range, such as "10.0.0.0/8".'),
  regex: pattern('The value contains a match, in RE2 syntax.'),
  gt: bound('greater than'),
  gte: bound('at least'),
  lt: bound('less than'),
  lte: bound('at most'),
  exists: flag('Whether the header is present.'),
  not: { allOf: [ref('condition')], description: 'The header is present, and does not meet this condition.' },
} as const satisfies Record<Operator, Schema>;

/** Whether a value is the constant, or the scalar, that a schema describes. */
export function fits(schema: Schema, value: unknown): boolean {
  if ('const' in schema) return value === schema.const;
  if (typeof value !== schema.type) return false;
  const { maxLength = Number.POSITIVE_INFINITY, pattern } = schema;
  return typeof value !== 'string' || (value.length <= maxLength && (!pattern || new RegExp(pattern).test(value)));
}
