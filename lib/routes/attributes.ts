// Message attributes, and what SNS's filters and SQS make of them.

import { quote } from '../util/text';

/** The shape that the SNS and SQS clients use. */
export interface MessageAttribute {
  readonly DataType: string | undefined;
  readonly StringValue?: string | undefined;
  readonly BinaryValue?: Uint8Array | string | undefined;
}

/** As they send it. */
export interface SendableAttribute extends MessageAttribute {
  readonly BinaryValue?: Uint8Array;
}

export type MessageAttributes = Readonly<Record<string, MessageAttribute>>;
/** The shape in an SNS envelope. A Binary value is in base64. */
export type EnvelopeAttributes = Readonly<Record<string, { readonly Type: string; readonly Value: string }>>;

export type Scalar = string | number | boolean | null;

/** A String, a Number, a `String.Array` or a Binary attribute. */
export type AttributeValue = string | number | readonly Scalar[] | Uint8Array;

/** An attribute as a filter sees it. Absent and Binary attributes are `undefined`. */
export type FilterValue = Scalar | readonly Scalar[] | undefined;

/** On an SQS message, and so on a raw delivery. */
export const MAX_ATTRIBUTES = 10;

// biome-ignore lint/suspicious/noControlCharactersInRegex: control characters are what it looks for
const BREAKS_FILTERS = /["\\\x00-\x1f\x7f-\x9f]/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: control characters are what it looks for
const SUSPECT_IN_SQS = /[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]/;
const FORBIDDEN_IN_SQS = /[^\t\n\r\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/u;
const SUBJECT = /^\P{Cc}{1,100}$/u;
export const DECIMAL = /^[+-]?(?:(\d+)(?:\.(\d*))?|\.(\d+))(?:e[+-]?\d+)?$/i;

/** One such character in any String attribute hides the whole message from every filtered subscription. */
export function breaksFilters(value: string): boolean {
  return BREAKS_FILTERS.test(value);
}

export function sqsForbids(text: string): boolean {
  // The first expression is several times quicker, and wrong only about surrogates that come in pairs.
  return SUSPECT_IN_SQS.test(text) && FORBIDDEN_IN_SQS.test(text);
}

/** Whether SNS takes it as a message's subject, and SQS in an envelope. */
export function isSubject(value: unknown): value is string {
  return typeof value === 'string' && SUBJECT.test(value) && !sqsForbids(value);
}

export function isSendableNumber(value: number): boolean {
  const size = Math.abs(value);
  return size === 0 || (size >= 1e-128 && size < 1e126);
}

/** The number that a decimal text stands for, unless it is no number or a double would change its value. */
export function exactNumber(text: string): number | undefined {
  const value = Number(text);
  if (!Number.isFinite(value)) return undefined;
  const shortest = String(value);
  return shortest === text || significantDigits(text) === significantDigits(shortest) ? value : undefined;
}

function significantDigits(text: string): string | undefined {
  const parts = DECIMAL.exec(text);
  if (!parts) return undefined;
  const digits = parts.slice(1).join('');
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return digits.slice(0, end).replace(/^0+/, '');
}

/** The elements of a `String.Array`, unless it is broken. */
export function parseStringArray(text: string): Scalar[] | undefined {
  try {
    const parsed: unknown = JSON.parse(text);
    return Array.isArray(parsed) && parsed.every((item) => item === null || typeof item !== 'object')
      ? parsed
      : undefined;
  } catch {
    return undefined;
  }
}

/** Why SNS or SQS would refuse this as the name of a message attribute, if they would. */
export function attributeNameProblem(name: string): string | undefined {
  if (!/^[\w.-]{1,256}$/.test(name)) return 'Use 1 to 256 letters, digits, "_", "-" or ".".';
  if (/^\.|\.\.|\.$/.test(name)) return 'It may not start or end with a dot, or hold two in a row.';
  if (/^(aws|amazon)\./i.test(name)) return 'The prefixes "AWS." and "Amazon." are reserved.';
  return undefined;
}

/** The value's own type gives the attribute's, whatever a table declares. */
export function attributeOf(value: AttributeValue): SendableAttribute {
  if (typeof value === 'string') return { DataType: 'String', StringValue: value };
  if (typeof value === 'number') return { DataType: 'Number', StringValue: String(value) };
  if (value instanceof Uint8Array) return { DataType: 'Binary', BinaryValue: value };
  return { DataType: 'String.Array', StringValue: JSON.stringify(value) };
}

/** For a value that a user gave: the attribute, or a sentence that says why there is none. */
export function toAttribute(name: string, value: unknown): SendableAttribute | string {
  const badName = attributeNameProblem(name);
  if (badName) return `AWS refuses that name. ${badName}`;
  if (typeof value === 'number') {
    if (isSendableNumber(value)) return attributeOf(value);
    return `SNS has no number ${value}. Give one between 1e-128 and 1e126 in size, or zero.`;
  }
  if ((typeof value === 'string' || value instanceof Uint8Array) && value.length > 0) return attributeOf(value);
  if (Array.isArray(value) && value.every(isScalar)) return attributeOf(value);
  return `SNS cannot carry ${quote(value)}. Give a string or bytes that are not empty, a number, or a flat array.`;
}

/** Throws for a header that no attribute can hold. It lets through a wrong type, and text that filters cannot see. */
export function toAttributes(headers: Readonly<Record<string, unknown>>): Record<string, SendableAttribute> {
  const attributes = definedEntries(headers).map(([name, value]) => {
    const attribute = toAttribute(name, value);
    if (typeof attribute === 'string') throw new Error(`The header ${quote(name)} cannot be sent. ${attribute}`);
    return [name, attribute];
  });
  return Object.fromEntries(attributes);
}

/** A header that is `null` is absent. */
export function definedEntries(headers: object): [string, unknown][] {
  return Object.entries(headers).filter(([, value]) => value !== undefined && value !== null);
}

function isScalar(value: unknown): value is Scalar {
  return value === null || typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value);
}

export function toEnvelopeAttributes(attributes: MessageAttributes): EnvelopeAttributes {
  const base64 = (bytes: Uint8Array | string = ''): string =>
    typeof bytes === 'string' ? bytes : Buffer.from(bytes).toString('base64');
  return Object.fromEntries(
    Object.entries(attributes).map(([name, { DataType = 'String', StringValue, BinaryValue }]) => [
      name,
      { Type: DataType, Value: StringValue ?? base64(BinaryValue) },
    ]),
  );
}
