// The JSON Schema of a route table, which the build writes to dist/routes.schema.json. It holds the shape of each part.
// What depends on another part, such as whether a header is declared, is left to the readers.

import {
  DESTINATION,
  type Definition,
  EXAMPLE_KEYS,
  HEADER_KEYS,
  HEADER_TYPES,
  OPERATORS,
  OUTCOMES,
  ROUTE_KEYS,
  ref,
  type Schema,
  TABLE_KEYS,
} from './grammar';

function objectOf<Keys extends object>(properties: Keys, ...required: (keyof Keys)[]): Schema {
  return { type: 'object', properties, additionalProperties: false, ...(required.length > 0 && { required }) };
}

const requiring = (keys: readonly string[]): Schema[] => keys.map((key) => ({ required: [key] }));

const definitions: Record<Definition, Schema> = {
  header: { anyOf: [HEADER_KEYS.type, objectOf(HEADER_KEYS, 'type')] },
  route: {
    ...objectOf(ROUTE_KEYS, 'name'),
    anyOf: requiring(['when', 'slip']),
    oneOf: requiring(Object.keys(OUTCOMES)),
  },
  example: {
    ...objectOf(EXAMPLE_KEYS, 'to'),
    anyOf: requiring(Object.keys(EXAMPLE_KEYS).filter((key) => key !== 'to')),
  },
  clause: { type: 'object', additionalProperties: ref('condition') },
  condition: {
    anyOf: [
      ref('value'),
      { type: 'array', items: ref('condition'), minItems: 1 },
      { ...objectOf(OPERATORS), minProperties: 1 },
    ],
  },
  value: { anyOf: [...new Set(Object.values(HEADER_TYPES).map(({ type }) => type))].map((type) => ({ type })) },
  destination: DESTINATION,
};

/** Draft 7 is the latest that every common editor reads in full. */
export const ROUTES_SCHEMA: Schema = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  title: 'sns-router route table',
  ...objectOf(TABLE_KEYS, 'headers', 'routes'),
  definitions,
};
