// Message attributes as plain values, both ways.

import type { SendableAttribute } from '../aws/envelope';
import { RESERVED_ATTRIBUTES } from '../formats/attribute-budget';
import {
  attributeNameProblem,
  breaksFilters,
  exactNumber,
  parseStringArray,
  type Scalar,
  sqsForbids,
} from '../routes/attributes';
import { quote } from '../util/text';

export const ID_ATTRIBUTE = RESERVED_ATTRIBUTES.id;

/** A String, a Number, a `String.Array` or a Binary attribute. */
export type AttributeValue = string | number | readonly Scalar[] | Uint8Array;

const ABOVE_BMP = /[\ud800-\udfff]/;

/** The attribute, or a sentence that says why SNS could not carry it or filter on it. */
export function toAttribute(name: string, value: unknown): SendableAttribute | string {
  const badName = attributeNameProblem(name);
  if (badName) return `AWS refuses that name. ${badName}`;
  if (typeof value === 'number') {
    const size = Math.abs(value);
    if (size === 0 || (size >= 1e-128 && size < 1e126)) return { DataType: 'Number', StringValue: String(value) };
    return `SNS has no number ${value}. Give one between 1e-128 and 1e126 in size, or zero.`;
  }
  if (value instanceof Uint8Array && value.length > 0) return { DataType: 'Binary', BinaryValue: value };
  const isList = Array.isArray(value) && value.every(isScalar);
  if (!isList && (typeof value !== 'string' || value === '')) {
    return `SNS cannot carry ${quote(value)}. Give a string or bytes that are not empty, a number, or a flat array.`;
  }
  if ([value].flat().some((each) => typeof each === 'string' && breaksFilters(each))) {
    return 'A quote, a backslash or a control character hides a message from all filters. Encode it, or move it to the body.';
  }
  const text = isList ? JSON.stringify(value) : String(value);
  if (ABOVE_BMP.test(text) || sqsForbids(text)) {
    return 'SNS refuses emoji and other characters above U+FFFD in an attribute. Encode it, or move it to the body.';
  }
  return { DataType: isList ? 'String.Array' : 'String', StringValue: text };
}

/** A number that a double would change, and a broken array, stay the text that was sent. */
export function fromAttribute({ DataType = '', StringValue = '', BinaryValue }: SendableAttribute): AttributeValue {
  if (BinaryValue) return BinaryValue;
  if (DataType === 'String.Array') return parseStringArray(StringValue) ?? StringValue;
  return (DataType.startsWith('Number') ? exactNumber(StringValue) : undefined) ?? StringValue;
}

function isScalar(value: unknown): boolean {
  return value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
}
