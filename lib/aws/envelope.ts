// The JSON in which SNS wraps a message for a subscription without raw delivery.

import { type EnvelopeAttributes, MAX_ATTRIBUTES, type SendableAttribute, sqsForbids } from '../routes/attributes';
import { reason } from '../routes/match';
import { isObject } from '../util/json';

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
  let parsed: unknown;
  try {
    parsed = JSON.parse(body);
  } catch {
    return undefined;
  }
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

const SIGNATURE_START = /"SignatureVersion" ?: ?"\d/g;
/** Each leads from the end of one value to the start of the next. `indexOf` crosses a value far sooner than they would. */
const SIGNATURE_FIELDS = ['Signature', 'SigningCertURL', 'UnsubscribeURL'].map(
  (name) => new RegExp(`",\\s*"${name}" ?: ?"`, 'y'),
);

/** An envelope's text without the fields that sign it, which are half of a small message. */
export function withoutSignature(text: string, { Message }: Envelope): string {
  SIGNATURE_START.lastIndex = Message.length;
  const found = SIGNATURE_START.exec(text);
  if (!found) return text;
  let quote = SIGNATURE_START.lastIndex;
  for (const field of SIGNATURE_FIELDS) {
    field.lastIndex = quote;
    if (!field.test(text)) return text;
    quote = text.indexOf('"', field.lastIndex);
  }
  return text[quote - 1] === '\\' ? text : `${text.slice(0, found.index)}"Signature":"${text.slice(quote)}`;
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
