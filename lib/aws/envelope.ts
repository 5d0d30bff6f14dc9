// The JSON in which SNS wraps a message for a subscription without raw delivery.

import { type EnvelopeAttributes, MAX_ATTRIBUTES, type SendableAttribute, sqsForbids } from '../routes/attributes';
import { reason } from '../routes/match';
import { isObject, tryParseJson } from '../util/json';

export interface Envelope {
  readonly Type: 'Notification';
  readonly MessageId: string;
  readonly TopicArn: string;
  readonly Subject?: string;
  readonly Message: string;
  readonly Timestamp: string;
  readonly MessageAttributes?: EnvelopeAttributes;
}

export function parseEnvelope(body: string): Envelope | undefined {
  const parsed = tryParseJson(body);
  return isEnvelope(parsed) ? parsed : undefined;
}

function isEnvelope(value: unknown): value is Envelope {
  if (!isObject(value) || value.Type !== 'Notification' || typeof value.Message !== 'string') return false;
  if (typeof value.MessageId !== 'string' || typeof value.TopicArn !== 'string') return false;
  const { MessageAttributes: attributes, Timestamp } = value;
  if (typeof Timestamp !== 'string') return false;
  if (attributes === undefined) return true;
  if (!isObject(attributes)) return false;
  for (const name in attributes) {
    const attribute = attributes[name];
    if (!isObject(attribute) || typeof attribute.Type !== 'string' || typeof attribute.Value !== 'string') return false;
  }
  return true;
}

/** Each leads to the start of a value. `indexOf` crosses the value far sooner than they would. */
const SIGNATURE_FIELDS = [
  /"SignatureVersion" ?: ?"\d",\s*"Signature" ?: ?"/y,
  /",\s*"SigningCertURL" ?: ?"/y,
  /",\s*"UnsubscribeURL" ?: ?"/y,
];

/** An envelope's text, apart from the fields that sign it, which are half of a small message. */
export interface CutEnvelope {
  readonly unsigned: string;
  /** Those fields as they were written, and not checked. Empty if there are none to cut. */
  readonly signature: string;
}

export function cutSignature(text: string): CutEnvelope {
  const start = text.indexOf('SignatureVersion"') - 1;
  let quote = start;
  for (const field of SIGNATURE_FIELDS) {
    field.lastIndex = quote;
    quote = quote > 0 && field.test(text) ? text.indexOf('"', field.lastIndex) : -1;
  }
  if (quote < 0 || text[quote - 1] === '\\') return { unsigned: text, signature: '' };
  return {
    unsigned: `${text.slice(0, start)}"Signature":"${text.slice(quote)}`,
    signature: text.slice(start, quote + 1),
  };
}

/** Whether the whole text is JSON, given that the rest of it is. */
export function isWellSigned({ signature }: CutEnvelope): boolean {
  return tryParseJson(`{${signature}}`) !== undefined;
}

export function fromEnvelopeAttributes(attributes: EnvelopeAttributes = {}): Record<string, SendableAttribute> {
  return Object.fromEntries(
    Object.entries(attributes).map(([name, { Type: DataType, Value }]) => [
      name,
      DataType.startsWith('Binary')
        ? { DataType, BinaryValue: Buffer.from(Value, 'base64') }
        : { DataType, StringValue: Value },
    ]),
  );
}

/** Why SQS would refuse the message outside an envelope, if it would. */
export function rawRefusal(
  { Message, MessageAttributes: attributes = {} }: Envelope,
  count = Object.keys(attributes).length,
): string | undefined {
  if (count > MAX_ATTRIBUTES) {
    return reason('too-many-attributes', `it has ${count} attributes, and raw delivery carries ${MAX_ATTRIBUTES}`);
  }
  let forbidden = sqsForbids(Message);
  for (const name in attributes) forbidden ||= sqsForbids(attributes[name]?.Value ?? '');
  return forbidden ? reason('forbidden-characters', 'it holds a character that SQS does not allow') : undefined;
}
