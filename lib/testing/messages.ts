// Messages as a test writes and reads them, to and from the runtime's own form.

import { ID_ATTRIBUTE } from '../client/attributes';
import { decodeMessage } from '../client/consume/message';
import { NOTE_ATTRIBUTE, readNote } from '../formats/parked-note';
import type { Message } from '../local/messages';
import type { StoredMessage } from '../local/sqs/store';
import { toAttributes } from '../routes/attributes';
import { slipAttributes } from '../routes/slip';
import type { QueuedMessage, TestMessage } from './types';

export function encode({ headers, body = {}, id, groupId, slip = [] }: TestMessage): Message {
  const attributes = toAttributes({
    ...headers,
    ...slipAttributes(slip),
    ...(id !== undefined && { [ID_ATTRIBUTE]: id }),
  });
  // The runtime keeps bytes in base64.
  const stored = Object.entries(attributes).map(([name, { BinaryValue, ...attribute }]) => [
    name,
    BinaryValue ? { ...attribute, BinaryValue: Buffer.from(BinaryValue).toString('base64') } : attribute,
  ]);
  return {
    body: typeof body === 'string' ? body : JSON.stringify(body),
    attributes: Object.fromEntries(stored),
    groupId,
  };
}

export function decode({ messageId, body, attributes: all }: StoredMessage): QueuedMessage {
  const { [NOTE_ATTRIBUTE]: noted, ...attributes } = all;
  if (!noted?.StringValue) return decodeMessage({ id: messageId, body, attributes, system: {} }).message;
  const { form, reason, messageId: id } = readNote(noted.StringValue);
  return { ...decodeMessage({ id, body, attributes, system: {} }, form === 'raw').message, reason };
}
