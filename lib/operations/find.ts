// Searches the archive by id or by header.

import type { Envelope } from '../aws/envelope';
import type { ArchiveRecord } from '../formats/archive';
import { RESERVED_ATTRIBUTES } from '../formats/attribute-budget';
import { exactNumber } from '../routes/attributes';
import { messageReader } from '../routes/read-message';
import type { Field } from '../routes/table';
import type { Selection } from './archive/reader';

export interface Query {
  /** Any of these, as SNS's message id or as `sns-router.id`, and the parts that were split from it. */
  readonly ids?: ReadonlySet<string> | undefined;
  /** All of these. A name is a declared header, or any attribute. */
  readonly headers: readonly (readonly [name: string, value: string])[];
}

/** JSON spells these as they are, however deeply it is nested, unless it uses `\u`. */
const LITERAL = /^[\w .:@#+-]+$/;

export function querySelection(
  { ids, headers }: Query,
  fields: readonly Field[],
): Pick<Selection, 'mayMatch' | 'matches'> {
  const fieldOf = (name: string): Field | undefined => fields.find((field) => field.name === name);
  const read = messageReader(fields.filter((field) => headers.some(([name]) => name === field.name)));
  // A number has many spellings.
  const literals = headers.flatMap(([name, value]) =>
    fieldOf(name)?.type !== 'number' && LITERAL.test(value) ? value : [],
  );
  const tests = headers.map(([name, text]) => {
    const isAttribute = (fieldOf(name)?.source.kind ?? 'attribute') === 'attribute';
    const number = fieldOf(name)?.type === 'number' ? exactNumber(text) : undefined;
    const equals = (value: unknown): boolean => value !== undefined && (value === number || String(value) === text);
    return (envelope: Envelope): boolean => {
      if (isAttribute && envelope.MessageAttributes?.[name]?.Value === text) return true;
      const value = read(envelope).values[name];
      return Array.isArray(value) ? value.some(equals) : equals(value);
    };
  });
  return {
    mayMatch: ({ id, messageId, envelope }: ArchiveRecord) =>
      (!ids || ids.has(id) || ids.has(messageId) || isPartOf(ids, id, envelope)) &&
      (literals.every((literal) => envelope.includes(literal)) || envelope.includes('\\u')),
    matches: ({ envelope }) => tests.every((test) => test(envelope)),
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
