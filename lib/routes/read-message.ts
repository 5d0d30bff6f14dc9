// The one reader of messages: it gives the values that the table and SNS's filters compare.

import { isObject } from '../util/json';
import { quote } from '../util/text';
import { breaksFilters, type EnvelopeAttributes, exactNumber, type FilterValue, parseStringArray } from './attributes';
import { Body, type Found, pathFinder } from './body';
import { isPointer, offloadAttribute } from './body-pointer';
import { reason, wrongType } from './match';
import { type Field, readsBody } from './table';

/** Whether SNS's filters saw a message as we do. It is `unknown` where no recording settles that. */
export type Visibility = 'yes' | 'no' | 'unknown';

/** The parts of an SNS envelope that hold fields. */
export interface MessageContent {
  readonly MessageAttributes?: EnvelopeAttributes | undefined;
  readonly Message?: string | undefined;
  readonly Subject?: string | undefined;
}

type Values = Record<string, FilterValue>;

export interface Reading {
  /** By header name, for the table. Attributes that it does not declare are among them. */
  readonly values: Readonly<Values>;
  /** Why the table cannot be applied to the message, if it cannot. */
  readonly malformed: string | undefined;
  /** For filter policies on attributes. */
  readonly attributes: Readonly<Values>;
  /** To filter policies on attributes. */
  readonly visibility: Visibility;
  readonly attributeCount: number;
  /** For filter policies on the body. */
  readonly body: Body;
  /** An attribute that breaks filters on attributes, or has a label, may do the same to filters on the body. */
  readonly irregular: boolean;
}

export type MessageReader = (message: MessageContent) => Reading;

export interface ReaderOptions {
  /** Whether filters are known to see a message that has a labelled attribute, where that is not a declared header. */
  readonly trustLabelledAttributes?: boolean | undefined;
}

/** No inherited properties, and quicker than an object with no prototype at all. */
const BARE = Object.create(null);

const OFFLOADED = reason('offloaded', 'its body is kept in S3, and the table reads headers from the body');

export function messageReader(fields: readonly Field[], options: ReaderOptions = {}): MessageReader {
  const read = attributeReader(
    fields.filter(({ source }) => source.kind === 'attribute'),
    options,
  );
  const lifted = fields.flatMap((field) => {
    const { source } = field;
    return source.kind === 'attribute'
      ? []
      : { field, find: source.kind === 'body' ? pathFinder(source.path) : undefined };
  });
  if (lifted.length === 0) return read;
  const needsBody = readsBody({ headers: fields });

  return (message) => {
    const reading = read(message);
    // Its headers are unknown, not absent, so a route on their absence must not take it.
    if (needsBody && isOffloaded(message)) reading.malformed ??= OFFLOADED;
    const values: Values = Object.assign(Object.create(BARE), reading.attributes);
    for (const { field, find } of lifted) {
      const json = find && reading.body.json;
      const value = find ? json && bodyValue(find(json), field) : message.Subject;
      if (value instanceof Mismatch) reading.malformed ??= wrongType(field, value.actual);
      // An attribute of the same name is not the header.
      if (value === undefined || value === null || value instanceof Mismatch) {
        if (field.name in values) delete values[field.name];
      } else values[field.name] = value;
    }
    reading.values = values;
    return reading;
  };
}

/** Whether the body is a pointer to S3. */
function isOffloaded({ MessageAttributes, Message = '' }: MessageContent): boolean {
  return offloadAttribute(MessageAttributes) !== undefined || isPointer(Message);
}

class Mismatch {
  constructor(readonly actual: string) {}
}

function bodyValue({ values }: Found, { type, list }: Field): FilterValue | Mismatch {
  const [only] = values;
  if (!list && values.length === 1 && typeof only === type) return only as FilterValue;
  const present = values.filter((value) => value !== null && !(isObject(value) && isEmpty(value)));
  const wrong = present.find((value) => typeof value !== type);
  if (wrong !== undefined) return new Mismatch(isObject(wrong) ? 'an object' : quote(wrong));
  if (present.length === 0) return undefined;
  if (list) return present as string[];
  return present.length === 1 ? (present[0] as FilterValue) : new Mismatch(`${present.length} values`);
}

function isEmpty(object: object): boolean {
  for (const _ in object) return false;
  return true;
}

function attributeReader(
  fields: readonly Field[],
  { trustLabelledAttributes }: ReaderOptions,
): (message: MessageContent) => { -readonly [K in keyof Reading]: Reading[K] } {
  const declared = new Map(fields.map((field) => [field.name, field]));

  return ({ MessageAttributes: attributes, Message = '' }) => {
    const values: Values = Object.create(BARE);
    let malformed: string | undefined;
    // Filters see a message only if it has an attribute that they can compare, and none that breaks them.
    let comparable: Visibility = 'no';
    let broken = false;
    let labelled = false;
    let attributeCount = 0;

    for (const name in attributes) {
      const { Type, Value } = attributes[name] as EnvelopeAttributes[string];
      const base = Type === 'String' || Type === 'Number' ? Type : baseType(Type);
      const field = declared.get(name);
      attributeCount++;
      const plain = Type === base;
      labelled ||= !plain && (!trustLabelledAttributes || field !== undefined);
      if (
        field &&
        base !== (field.type === 'string' ? 'String' : 'Number') &&
        !(field.list && base === 'String.Array')
      ) {
        malformed ??= wrongType(field, `a ${quote(Type)} attribute`);
      }
      if (base === 'String') {
        values[name] = Value;
        if (plain) broken ||= breaksFilters(Value);
        else labelled ||= breaksFilters(Value);
        if (comparable !== 'yes') comparable = plain ? 'yes' : 'unknown';
      } else if (base === 'Number') {
        const number = exactNumber(Value);
        values[name] = number ?? Number.NaN;
        if (comparable !== 'yes') comparable = plain && number !== undefined ? 'yes' : 'unknown';
        if (field && number === undefined) {
          malformed ??= reason(
            'inexact-number',
            `header ${quote(name)} is ${quote(Value)}, which a double cannot hold`,
          );
        }
      } else if (base === 'String.Array') {
        const items = parseStringArray(Value);
        broken ||= items === undefined;
        if (field?.list && !items?.every((item) => typeof item === 'string'))
          malformed ??= wrongType(field, quote(Value));
        if (items?.length) values[name] = items;
        if (comparable !== 'yes') comparable = items?.length ? 'yes' : 'unknown';
      }
    }
    const visibility = broken ? 'no' : labelled ? 'unknown' : comparable;
    const body = new Body(Message);
    return { values, malformed, attributes: values, visibility, attributeCount, body, irregular: broken || labelled };
  };
}

/** `Number.java.lang.Long` is a Number with a label, but an array is not one of its elements. */
function baseType(type: string): string {
  const [base = '', label] = type.split('.');
  return type === 'String.Array' ? type : label === 'Array' ? 'Array' : base;
}

/** The text of the header that labels a message, whatever its type. It reads that header alone. */
export function typeReader(field: Field): (message: MessageContent) => string | undefined {
  const { name, source } = field;
  if (source.kind === 'attribute') {
    return ({ MessageAttributes = {} }) =>
      Object.hasOwn(MessageAttributes, name) ? MessageAttributes[name]?.Value : undefined;
  }
  const read = messageReader([{ ...field, list: source.kind === 'body' }]);
  return (message) => [read(message).values[name]].flat()[0]?.toString();
}
