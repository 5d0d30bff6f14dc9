// Headers that a person typed: `type=order.placed amount=12000`.

import { nearest } from '../util/suggestion';
import { quote } from '../util/text';
import {
  attributeNameProblem,
  DECIMAL,
  type MessageAttribute,
  type MessageAttributes,
  parseStringArray,
} from './attributes';
import type { Field } from './table';

const DATA_TYPES = ['String', 'Number', 'String.Array'];

/** `declared` is a table's headers, or none where no table is at hand. */
export function parseHeaderArguments(args: readonly string[], declared: readonly Field[] = []): MessageAttributes {
  const attributes = new Map<string, MessageAttribute>();
  for (const argument of args) {
    const [, name, forced, value] = /^([^=:]*)(?::([^=]*))?=(.*)$/s.exec(argument) ?? [];
    if (name === undefined || value === undefined) {
      throw new Error(`${quote(argument)} is not a header. Write name=value, as in type=order.placed.`);
    }
    const problem = attributeNameProblem(name);
    if (problem) throw new Error(`SNS refuses ${quote(name)} as the name of a header. ${problem}`);
    if (attributes.has(name)) throw new Error(`The header ${quote(name)} is given twice. Give it once.`);
    const inBody = declared.some((header) => header.name === name && header.source.kind === 'body');
    if (value === '' && !inBody)
      throw new Error(`SNS refuses an empty header. Give ${quote(name)} a value, or leave it out.`);
    attributes.set(name, attribute(name, forced ?? defaultType(name, value, declared), value));
  }
  return Object.fromEntries(attributes);
}

/** An undeclared header is allowed, so one that looks like a declared header that is absent gets only a warning. */
export function spellingWarnings(attributes: MessageAttributes, declared: readonly Field[]): string[] {
  const names = declared.map(({ name }) => name);
  const absent = names.filter((name) => !Object.hasOwn(attributes, name));
  return Object.keys(attributes).flatMap((name) => {
    const meant = names.includes(name) ? undefined : nearest(name, absent);
    return meant ? `warning: The table does not declare ${quote(name)}. Did you mean ${quote(meant)}?` : [];
  });
}

function attribute(name: string, type: string, value: string): MessageAttribute {
  const DataType = DATA_TYPES.find((each) => each.toLowerCase() === type.toLowerCase());
  if (!DataType) throw new Error(`${quote(type)} is not a data type. After ${name}: use ${DATA_TYPES.join(', ')}.`);
  if (DataType === 'Number' && !DECIMAL.test(value)) {
    throw new Error(
      `The header ${quote(name)} is a number, and ${quote(value)} is not. Write it like 12000.5, or send text with ${name}:String=...`,
    );
  }
  if (DataType === 'String.Array' && !parseStringArray(value)) {
    throw new Error(`${quote(value)} is not a String.Array. Write it as JSON, like '${name}:String.Array=["a","b"]'.`);
  }
  return { DataType, StringValue: value };
}

/** A list is written as JSON, or as its only element. */
export function defaultType(name: string, text: string, declared: readonly Field[]): string {
  const field = declared.find((header) => header.name === name);
  if (field?.list && text.startsWith('[')) return 'String.Array';
  return field?.type === 'number' ? 'Number' : 'String';
}
