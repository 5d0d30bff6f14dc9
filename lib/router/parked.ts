// A message in the unmatched queue: the forms in which it is stored, and how it is read back.

import { randomUUID } from 'node:crypto';
import { rawRefusal } from '../aws/envelope';
import { LIMITS } from '../aws/limits';
import { fromEnveloped, fromRaw, type ReceivedMessage, type SnsMessage } from '../aws/message';
import { entryBytes, type QueueEntry, queueEntry } from '../aws/queue-entry';
import { hasRoomFor } from '../formats/attribute-budget';
import type { Owed } from '../formats/pack';
import { NOTE_ATTRIBUTE, type ParkedNote, readNote } from '../formats/parked-note';
import { asciiJson } from '../util/json';

export interface Parked extends Omit<Findings, 'reason'> {
  readonly message: SnsMessage;
  /** Unknown for a message so large that its note did not fit. */
  readonly reason: string | undefined;
}

export type Findings = Pick<ParkedNote, 'reason' | 'delivered' | 'subscriptions' | 'owed' | 'again'>;

/** The forms in which the message fits the unmatched queue, the plainest first. */
export function parkedForms(message: SnsMessage, { reason, owed, again, ...lists }: Findings): QueueEntry[] {
  const { envelope } = message;
  const [delivered, subscriptions] = [lists.delivered, lists.subscriptions].map((list) =>
    list?.length ? list : undefined,
  );
  const noted = (form: ParkedNote['form']): QueueEntry => {
    const { MessageId: messageId, TopicArn: topicArn, Timestamp: timestamp, Subject: subject } = envelope;
    const known = { messageId, topicArn, timestamp, subject };
    const note: ParkedNote = { v: 1, form, reason, ...known, delivered, subscriptions, owed, again };
    const entry = queueEntry(message, { raw: form === 'raw', fifo: false });
    const attribute = { DataType: 'String', StringValue: asciiJson(note) };
    return { ...entry, MessageAttributes: { ...entry.MessageAttributes, [NOTE_ATTRIBUTE]: attribute } };
  };
  const own = envelope.MessageAttributes ?? {};
  // The fallback's dead letters are all envelopes.
  const fitsRaw = !owed && !(NOTE_ATTRIBUTE in own) && hasRoomFor(own, NOTE_ATTRIBUTE) && !rawRefusal(envelope);
  const bare = queueEntry(message, { raw: false, fifo: false });
  return [...(fitsRaw ? [noted('raw')] : []), noted('envelope'), bare].filter(
    (entry) => entryBytes(entry) <= LIMITS.queueBytes,
  );
}

/** For a dead-letter queue, which is FIFO if the router is. A message can be owed two things, and dead for each. */
export function deadLetterForms(message: SnsMessage, reason: string, queueUrl: string, owed?: Owed): QueueEntry[] {
  const id = owed ? randomUUID() : message.envelope.MessageId;
  const MessageDeduplicationId = queueUrl.endsWith('.fifo') ? id : undefined;
  return parkedForms(message, { reason, owed }).map((entry) => ({ ...entry, MessageDeduplicationId }));
}

/** Also reads what the fallback's dead-letter queues hold: envelopes with no note. Throws on a note it cannot read. */
export function readParked(received: ReceivedMessage): Parked {
  const { [NOTE_ATTRIBUTE]: attribute, ...attributes } = received.attributes;
  const note = attribute && readNote(attribute.StringValue ?? '');
  const { reason, delivered, subscriptions, owed, again } = note ?? {};
  const findings = { reason, delivered, subscriptions, owed, again };
  if (note?.form !== 'raw')
    return { message: fromEnveloped(received.body, received.system) ?? fromRaw(received), ...findings };
  const known = {
    MessageId: note.messageId,
    TopicArn: note.topicArn,
    Timestamp: note.timestamp,
    Subject: note.subject,
  };
  return { message: fromRaw({ ...received, attributes }, known), ...findings };
}
