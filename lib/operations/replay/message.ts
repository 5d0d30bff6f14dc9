// An archived message as a replay sends it.

import { createHash } from 'node:crypto';
import type { SnsMessage } from '../../aws/message';
import { makeRoomFor, RESERVED_ATTRIBUTES } from '../../formats/attribute-budget';
import { reprocessedId } from '../../formats/reprocessed-id';
import type { Archived } from '../archive/order';

export interface ReplayForm {
  readonly run: string;
  readonly reprocess: boolean;
  readonly toTopic: boolean;
  /** To a queue that takes envelopes, which hold any number of attributes. */
  readonly enveloped: boolean;
}

const { id: ID, laterStops: LATER_STOPS } = RESERVED_ATTRIBUTES;

export function replayedMessage({ record, envelope }: Archived, form: ReplayForm): SnsMessage {
  const { run, reprocess, toTopic, enveloped } = form;
  // A FIFO queue or topic would discard the old id as a repeat. A topic's sender takes it from the envelope.
  const MessageId = derivedUuid(run, record.messageId);
  const message = { groupId: record.groupId, deduplicationId: MessageId };
  if (!reprocess) {
    return toTopic
      ? { ...message, envelope: { ...envelope, MessageId } }
      : { ...message, envelope, original: record.envelope };
  }
  // The later stops of a slip have run. Under a new id, `forward` would run them again.
  const { [LATER_STOPS]: _, ...attributes } = envelope.MessageAttributes ?? {};
  const others = enveloped || ID in attributes ? attributes : makeRoomFor(attributes, ID);
  const id = { Type: 'String', Value: reprocessedId(run, derivedUuid(run, record.id)) };
  const MessageAttributes = others ? { ...others, [ID]: id } : attributes;
  return { ...message, envelope: { ...envelope, MessageId, MessageAttributes } };
}

export function hasId({ envelope }: SnsMessage): boolean {
  return envelope.MessageAttributes?.[ID] !== undefined;
}

function derivedUuid(run: string, id: string): string {
  const hex = createHash('sha256').update(`${run} ${id}`).digest('hex');
  return hex.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');
}
