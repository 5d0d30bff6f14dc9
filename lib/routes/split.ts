// A split route after validation, and the values that it may give its parts.

import { quote } from '../util/text';
import { breaksFilters, isSendableNumber, sqsForbids } from './attributes';
import { type Field, type Split, typeName } from './table';

export type SetValue = Extract<Split['set'][number], { value: unknown }>['value'];

export const SPLIT_LIMITS = {
  /** Of one message. */
  parts: 1_000,
  /** How often a message and then its parts can be split. */
  depth: 3,
  /** The product of the counts of nested splits. */
  nestedParts: 10_000,
  /** Of one message's parts together. Each repeats the parent's attributes. */
  bytes: 8 * 1024 * 1024,
} as const;

/** Why a part cannot have this value in an attribute, as the end of a sentence. `field` is its declaration. */
export function setValueProblem(value: unknown, field: Field | undefined): string | undefined {
  const list = Array.isArray(value);
  const elements: unknown[] = list ? value : [value];
  const isNumber = typeof value === 'number';
  if (!isNumber && !elements.every((element) => typeof element === 'string'))
    return `is ${quote(value)}, and an attribute holds a string, a number or a list of strings`;
  if (field && (isNumber !== (field.type === 'number') || (list && !field.list)))
    return `is ${quote(value)}, but the header is declared "${typeName(field)}"`;
  if (isNumber) return isSendableNumber(value) ? undefined : 'is beyond the range of a Number attribute';
  if (value === '' || elements.length === 0) return 'is empty, and an attribute cannot be';
  return (elements as string[]).some((text) => breaksFilters(text) || sqsForbids(text))
    ? `is ${quote(value)}, and a quote, a backslash or a control character would hide the parts from SNS's filters`
    : undefined;
}

/** As a table writes it. */
export function pathText(path: readonly string[]): string {
  return ['body', ...path].join('.');
}
