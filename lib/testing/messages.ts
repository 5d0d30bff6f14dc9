// Messages as a test writes and reads them, to and from the runtime's own form.

import { ID_ATTRIBUTE, toAttribute } from '../client/attributes';
import { decodeMessage } from '../client/consume/message';
import { NOTE_ATTRIBUTE, readNote } from '../formats/parked-note';
import type { Message } from '../local/messages';
import type { StoredMessage } from '../local/sqs/store';
import type { MessageAttribute } from '../routes/attributes';
import { slipAttributes } from '../routes/slip';
import { quote } from '../util/text';
import type { QueuedMessage, TestMessage } from './types';

export function encode({ headers, body = {}, id, groupId, slip = [] }: TestMessage): Message {
  const given = Object.entries({
    ...headers,
    ...slipAttributes(slip),
    ...(id !== undefined && { [ID_ATTRIBUTE]: id }),
  });
  const attributes = given
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => [name, attributeOf(name, value)]);
  return {
    body: typeof body === 'string' ? body : JSON.stringify(body),
    attributes: Object.fromEntries(attributes),
    groupId,
  };
}

function attributeOf(name: string, value: unknown): MessageAttribute {
  // Unlike a publisher, a test may send text that hides the message from SNS's filters.
  if (typeof value === 'string') return { DataType: 'String', StringValue: value };
  if (value instanceof Uint8Array) return { DataType: 'Binary', BinaryValue: Buffer.from(value).toString('base64') };
  const attribute = toAttribute(name, value);
  if (typeof attribute === 'string') throw new Error(`The header ${quote(name)} cannot be sent. ${attribute}`);
  return attribute;
}

export function decode({ messageId, body, attributes: all }: StoredMessage): QueuedMessage {
  const { [NOTE_ATTRIBUTE]: noted, ...attributes } = all;
  if (!noted?.StringValue) return decodeMessage({ id: messageId, body, attributes, system: {} }).message;
  const { form, reason, messageId: id } = readNote(noted.StringValue);
  return { ...decodeMessage({ id, body, attributes, system: {} }, form === 'raw').message, reason };
}
