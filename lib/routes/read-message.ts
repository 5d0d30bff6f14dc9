// The one reader of messages: it gives the values that the table and SNS's filters compare.

import { quote } from '../util/text';
import { breaksFilters, type EnvelopeAttributes, exactNumber, type FilterValue, parseStringArray } from './attributes';
import { reason, wrongType } from './match';
import type { Field } from './table';

/** Whether SNS's filters saw a message as we do. It is `unknown` where no recording settles that. */
export type Visibility = 'yes' | 'no' | 'unknown';

/** The parts of an SNS envelope that hold fields. */
export interface MessageContent {
  readonly MessageAttributes?: EnvelopeAttributes | undefined;
}

export interface Reading {
  /** By name, for the table and for filter policies. */
  readonly values: Readonly<Record<string, FilterValue>>;
  /** Why the table cannot be applied to the message, if it cannot. */
  readonly malformed: string | undefined;
  readonly visibility: Visibility;
  readonly attributeCount: number;
}

export type MessageReader = (message: MessageContent) => Reading;

export interface ReaderOptions {
  /** Whether filters are known to see a message that has a labelled attribute, where that is not a declared header. */
  readonly trustLabelledAttributes?: boolean | undefined;
}

/** No inherited properties, and quicker than an object with no prototype at all. */
const BARE = Object.create(null);

export function messageReader(
  fields: readonly Field[],
  { trustLabelledAttributes }: ReaderOptions = {},
): MessageReader {
  const declared = new Map(fields.map((field) => [field.name, field]));

  return ({ MessageAttributes: attributes }) => {
    const values: Record<string, FilterValue> = Object.create(BARE);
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
      if (field && base !== (field.type === 'string' ? 'String' : 'Number')) {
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
        if (items?.length) values[name] = items;
        if (comparable !== 'yes') comparable = items?.length ? 'yes' : 'unknown';
      }
    }
    return { values, malformed, visibility: broken ? 'no' : labelled ? 'unknown' : comparable, attributeCount };
  };
}

/** `Number.java.lang.Long` is a Number with a label, but an array is not one of its elements. */
function baseType(type: string): string {
  const [base = '', label] = type.split('.');
  return type === 'String.Array' ? type : label === 'Array' ? 'Array' : base;
}
