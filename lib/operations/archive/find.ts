// Searches the archive by id, by header or by a path in the body.

import type { Envelope } from '../../aws/envelope';
import { RESERVED_ATTRIBUTES } from '../../formats/attribute-budget';
import { exactNumber } from '../../routes/attributes';
import { Body, pathFinder } from '../../routes/body';
import { BODY_PREFIX } from '../../routes/grammar';
import { messageReader } from '../../routes/read-message';
import type { Field } from '../../routes/table';
import { isObject } from '../../util/json';
import type { ArchiveFilter } from './reader';

export interface Query {
  /** Any of these, as SNS's message id or as `sns-router.id`, and the parts that were split from it. */
  readonly ids?: ReadonlySet<string> | undefined;
  /** All of these. A name is a declared header, any attribute, or a path such as `body.orderId`. */
  readonly headers: readonly (readonly [name: string, value: string])[];
}

/** JSON spells these as they are, however deeply it is nested, unless it uses `\u`. */
const LITERAL = /^[\w .:@#+-]+$/;
/** Without its backslash, as a line has so many that a search for one is slow. */
const ASCII_ESCAPE = 'u00';
/** To look for more in a line takes longer than to parse it. */
const MAX_LITERAL_IDS = 4;
const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

export function querySelection(
  { ids, headers }: Query,
  fields: readonly Field[],
): Pick<ArchiveFilter, 'mayHold' | 'mayMatch' | 'matches'> {
  const fieldOf = (name: string): Field | undefined => fields.find((field) => field.name === name);
  const read = messageReader(fields.filter((field) => headers.some(([name]) => name === field.name)));
  const isPath = (name: string): boolean => name.startsWith(BODY_PREFIX) && !fieldOf(name);
  // A number has many spellings.
  const literals = headers.flatMap(([name, value]) =>
    fieldOf(name)?.type === 'number' || (isPath(name) && NUMBER.test(value)) || !LITERAL.test(value) ? [] : value,
  );
  // A part's id starts with its parent's.
  const someIds = ids && ids.size <= MAX_LITERAL_IDS && [...ids].every((id) => LITERAL.test(id)) ? [...ids] : [''];
  const tests = headers.map(([name, text]) => {
    const isAttribute = (fieldOf(name)?.source.kind ?? 'attribute') === 'attribute';
    const number = fieldOf(name)?.type === 'number' ? exactNumber(text) : undefined;
    const equals = (value: unknown): boolean => value !== undefined && (value === number || String(value) === text);
    const inBody = isPath(name) ? bodyTest(name, text) : undefined;
    return (envelope: Envelope): boolean => {
      if (isAttribute && envelope.MessageAttributes?.[name]?.Value === text) return true;
      if (inBody?.(envelope.Message)) return true;
      const value = read(envelope).values[name];
      return Array.isArray(value) ? value.some(equals) : equals(value);
    };
  });
  return {
    mayHold: (line) =>
      (someIds.some((id) => line.includes(id)) && literals.every((literal) => line.includes(literal))) ||
      line.includes(ASCII_ESCAPE),
    mayMatch: ({ id, messageId, envelope }) => !ids || ids.has(id) || ids.has(messageId) || isPartOf(ids, id, envelope),
    matches: ({ envelope }) => tests.every((test) => test(envelope)),
  };
}

/** The text does not say its type, so `4711` finds both the number and the string. */
function bodyTest(name: string, text: string): (body: string) => boolean {
  const find = pathFinder(name.slice(BODY_PREFIX.length).replaceAll('[]', '').split('.'));
  const number = NUMBER.test(text) ? Number(text) : undefined;
  // A double cannot tell a long id from its neighbours, so the body must hold those very digits.
  const isRounded = exactNumber(text) === undefined || Math.abs(Number(text)) > Number.MAX_SAFE_INTEGER;
  return (body) => {
    const { json } = new Body(body);
    const equals = (value: unknown): boolean =>
      typeof value === 'number'
        ? value === number && (!isRounded || body.includes(text))
        : !isObject(value) && String(value) === text;
    return json !== null && find(json).values.some(equals);
  };
}

/** A part's id is that of its parent, `#` and its index. */
function isPartOf(ids: ReadonlySet<string>, id: string, envelope: string): boolean {
  if (!id.includes('#') || !envelope.includes(`"${RESERVED_ATTRIBUTES.part}"`)) return false;
  return [...ids].some((parent) => id.startsWith(parent) && /^(#\d+)+$/.test(id.slice(parent.length)));
}

/** The attributes, and the headers that the table lifts. What has no faithful value in JSON stays the text that was sent. */
export function headersReader(fields: readonly Field[]): (envelope: Envelope) => Record<string, unknown> {
  const read = messageReader(fields);
  return (envelope) => {
    const sent = Object.entries(envelope.MessageAttributes ?? {}).map(([name, { Value }]) => [name, Value]);
    const typed = Object.entries(read(envelope).values).filter(([, value]) => !Number.isNaN(value));
    return Object.fromEntries([...sent, ...typed].filter(([name]) => name !== RESERVED_ATTRIBUTES.id));
  };
}
