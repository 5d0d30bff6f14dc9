// Messages in the JSON forms that AWS's tools print, and in the one that `publish` reads.

import type { Sample } from '../../analysis/samples/sample';
import type { Envelope } from '../../aws/envelope';
import { startSlip } from '../../client/publish/slip';
import { NOTE_ATTRIBUTE } from '../../formats/parked-note';
import { envelopeWith, withHeaders } from '../../operations/explain/message';
import { readParked } from '../../router/parked';
import { definedEntries, type MessageAttribute, toAttributes } from '../../routes/attributes';
import type { JsonObject } from '../../routes/body';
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
  if (isObject(message.headers)) return fromLine(message, message.headers, subject, declared);

  const listed = message.MessageAttributes ?? message.messageAttributes;
  const body = message.Body ?? message.body;
  if (listed === undefined ? typeof (body ?? message.Message) !== 'string' : !isObject(listed)) {
    throw new Error(`${quote(message)} is not a message. ${FORMS}`);
  }
  const attributes = Object.fromEntries(
    definedEntries(isObject(listed) ? listed : {}).map(([name, value]) => [name, fromAttribute(value, name)]),
  );
  // A message with attributes of its own was delivered raw, even if its body looks like an envelope.
  const raw = Object.keys(attributes).length > 0 && !Object.hasOwn(attributes, NOTE_ATTRIBUTE);
  if (raw || typeof body !== 'string')
    return envelopeWith({ attributes, body: textOf(body ?? message.Message), subject });
  return readParked({ id: '', body, attributes, system: {} }).message.envelope;
}

/** A line of a file for `publish`. */
function fromLine(
  { attributes: others, slip, body }: JsonObject,
  given: JsonObject,
  subject: string | undefined,
  declared: readonly Field[],
): Envelope {
  const lifted = new Set(declared.flatMap(({ name, source }) => (source.kind === 'attribute' ? [] : name)));
  const headers = definedEntries(given);
  const attributes = toAttributes({
    ...(isObject(others) && others),
    ...Object.fromEntries(headers.filter(([name]) => !lifted.has(name))),
    ...(slip !== undefined && startSlip(slip, undefined)),
  });
  const values = Object.fromEntries(headers.filter(([name]) => lifted.has(name))) as Sample;
  const parts = { body: body === undefined ? undefined : textOf(body), subject };
  return envelopeWith({ attributes, ...withHeaders(parts, declared, values) });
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
