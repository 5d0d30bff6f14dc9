// Message attributes as plain values, both ways.

import { RESERVED_ATTRIBUTES } from '../formats/attribute-budget';
import {
  type AttributeValue,
  breaksFilters,
  exactNumber,
  parseStringArray,
  type SendableAttribute,
  sqsForbids,
  toAttribute,
} from '../routes/attributes';

export const ID_ATTRIBUTE = RESERVED_ATTRIBUTES.id;

const ABOVE_BMP = /[\ud800-\udfff]/;

/** `toAttribute` for a publisher, which also refuses text that could keep the message from its subscribers. */
export function toFilterableAttribute(name: string, value: unknown): SendableAttribute | string {
  const attribute = toAttribute(name, value);
  if (typeof attribute === 'string') return attribute;
  if ((Array.isArray(value) ? value : [value]).some((each) => typeof each === 'string' && breaksFilters(each))) {
    return 'A quote, a backslash or a control character hides a message from all filters. Encode it, or move it to the body.';
  }
  const { StringValue: text = '' } = attribute;
  if (ABOVE_BMP.test(text) || sqsForbids(text)) {
    return 'SNS refuses emoji and other characters above U+FFFD in an attribute. Encode it, or move it to the body.';
  }
  return attribute;
}

/** A number that a double would change, and a broken array, stay the text that was sent. */
export function fromAttribute({ DataType = '', StringValue = '', BinaryValue }: SendableAttribute): AttributeValue {
  if (BinaryValue) return BinaryValue;
  if (DataType === 'String.Array') return parseStringArray(StringValue) ?? StringValue;
  return (DataType.startsWith('Number') ? exactNumber(StringValue) : undefined) ?? StringValue;
}
