// Messages in the JSON forms that AWS's tools print, and in the one that `publish` reads.

import type { Sample } from '../../analysis/samples/sample';
import type { Envelope } from '../../aws/envelope';
import { NOTE_ATTRIBUTE } from '../../formats/parked-note';
import { envelopeWith, withHeaders } from '../../operations/explain/message';
import { readParked } from '../../router/parked';
import type { MessageAttribute, MessageAttributes } from '../../routes/attributes';
import type { Field } from '../../routes/table';
import { isObject } from '../../util/json';
import { quote } from '../../util/text';

const FORMS =
  'Give an SNS envelope, an SQS message, the output of "aws sqs receive-message", a Lambda event, or {"headers": {...}}. Give a bare body with --body.';

export function readMessages(json: unknown, declared: readonly Field[]): Envelope[] {
  const list = isObject(json) ? (json.Messages ?? json.Records ?? [json]) : json;
  if (!Array.isArray(list)) throw new Error(`${quote(json)} is not a message. ${FORMS}`);
  if (list.length === 0) throw new Error(`The input holds no message. ${FORMS}`);
  return list.map((each) => readMessage(each, declared));
}

function readMessage(given: unknown, declared: readonly Field[]): Envelope {
  // A Lambda event's record and a line of `peek` each hold an envelope.
  const message = (isObject(given) && [given.Sns, given.envelope].find(isObject)) || given;
  if (!isObject(message)) throw new Error(`${quote(message)} is not a message. ${FORMS}`);
  const subject = [message.Subject, message.subject].find((each) => typeof each === 'string');
  if (isObject(message.headers)) {
    const lifted = new Set(declared.flatMap(({ name, source }) => (source.kind === 'attribute' ? [] : name)));
    const headers = Object.entries(message.headers).filter(([, value]) => value !== null);
    const values = Object.fromEntries(headers.filter(([name]) => lifted.has(name))) as Sample;
    const attributes = attributesOf(Object.fromEntries(headers.filter(([name]) => !lifted.has(name))), fromHeader);
    const body = message.body === undefined ? undefined : textOf(message.body);
    return envelopeWith({ attributes, ...withHeaders({ body, subject }, declared, values) });
  }

  const listed = message.MessageAttributes ?? message.messageAttributes;
  const body = message.Body ?? message.body;
  if (listed === undefined ? typeof (body ?? message.Message) !== 'string' : !isObject(listed)) {
    throw new Error(`${quote(message)} is not a message. ${FORMS}`);
  }
  const attributes = attributesOf(isObject(listed) ? listed : {}, fromAttribute);
  // A message with attributes of its own was delivered raw, even if its body looks like an envelope.
  const raw = Object.keys(attributes).length > 0 && !Object.hasOwn(attributes, NOTE_ATTRIBUTE);
  if (raw || typeof body !== 'string')
    return envelopeWith({ attributes, body: textOf(body ?? message.Message), subject });
  return readParked({ id: '', body, attributes, system: {} }).message.envelope;
}

function attributesOf(given: object, read: (value: unknown, name: string) => MessageAttribute): MessageAttributes {
  return Object.fromEntries(
    Object.entries(given).flatMap(([name, value]) => (value === null ? [] : [[name, read(value, name)]])),
  );
}

function fromHeader(value: unknown, name: string): MessageAttribute {
  if (Array.isArray(value)) return { DataType: 'String.Array', StringValue: JSON.stringify(value) };
  if (typeof value === 'string') return { DataType: 'String', StringValue: value };
  if (typeof value === 'number') return { DataType: 'Number', StringValue: String(value) };
  throw new Error(`The header ${quote(name)} is ${quote(value)}. Give a string or a number.`);
}

/** An envelope, the SDKs and Lambda's events each spell an attribute in their own way. */
function fromAttribute(given: unknown, name: string): MessageAttribute {
  const fields = isObject(given) ? given : {};
  const DataType = fields.DataType ?? fields.dataType ?? fields.Type;
  const value = fields.StringValue ?? fields.stringValue ?? fields.Value ?? fields.BinaryValue ?? fields.binaryValue;
  if (typeof DataType === 'string' && DataType.startsWith('Binary')) return { DataType, BinaryValue: textOf(value) };
  const known = typeof DataType === 'string' && /^(String|Number)(\..+)?$/.test(DataType);
  if (known && typeof value === 'string') return { DataType, StringValue: value };
  throw new Error(
    `The attribute ${quote(name)} is ${quote(given)}. Write it as {"DataType": "String", "StringValue": "..."}.`,
  );
}

function textOf(body: unknown): string {
  return typeof body === 'string' ? body : (JSON.stringify(body) ?? '');
}
