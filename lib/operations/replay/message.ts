// An archived message as a replay sends it.

import { createHash } from 'node:crypto';
import type { SnsMessage } from '../../aws/message';
import { hasRoomFor, RESERVED_ATTRIBUTES } from '../../formats/attribute-budget';
import type { Archived } from '../archive/reader';

export interface ReplayForm {
  readonly run: string;
  readonly reprocess: boolean;
  readonly toTopic: boolean;
}

export function replayedMessage({ record, envelope }: Archived, { run, reprocess, toTopic }: ReplayForm): SnsMessage {
  // A FIFO queue or topic would discard the old id as a repeat. A topic's sender takes it from the envelope.
  const MessageId = derivedUuid(run, record.messageId);
  const message = { groupId: record.groupId, deduplicationId: MessageId };
  if (!reprocess) {
    return toTopic
      ? { ...message, envelope: { ...envelope, MessageId } }
      : { ...message, envelope, original: record.envelope };
  }
  const { MessageAttributes: attributes = {} } = envelope;
  const { id } = RESERVED_ATTRIBUTES;
  // With no room, it never had the attribute, and a consumer sees the envelope's id or SQS's. Both are new.
  const MessageAttributes =
    id in attributes || hasRoomFor(attributes, id)
      ? { ...attributes, [id]: { Type: 'String', Value: derivedUuid(run, record.id) } }
      : attributes;
  return { ...message, envelope: { ...envelope, MessageId, MessageAttributes } };
}

function derivedUuid(run: string, id: string): string {
  const hex = createHash('sha256').update(`${run} ${id}`).digest('hex');
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');
}
