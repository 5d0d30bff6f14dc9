// A message in the unmatched queue: the forms in which it is stored, and how it is read back.

import { rawRefusal } from '../aws/envelope';
import { LIMITS } from '../aws/limits';
import { fromEnveloped, fromRaw, type ReceivedMessage, type SnsMessage } from '../aws/message';
import { entryBytes, type QueueEntry, queueEntry } from '../aws/queue-entry';
import { hasRoomFor } from '../formats/attribute-budget';
import { NOTE_ATTRIBUTE, type ParkedNote, readNote } from '../formats/parked-note';
import { asciiJson } from '../util/json';

export interface Parked {
  readonly message: SnsMessage;
  /** Unknown for a message so large that its note did not fit. */
  readonly reason: string | undefined;
  /** The destinations that got it before it was parked for the sake of another. */
  readonly delivered?: readonly string[];
}

/** The forms in which the message fits the unmatched queue, the plainest first. */
export function parkedForms(
  message: SnsMessage,
  reason: string,
  reached: readonly string[] = [],
  wanting: readonly string[] = [],
): QueueEntry[] {
  const { envelope } = message;
  const delivered = reached.length > 0 ? reached : undefined;
  const subscriptions = wanting.length > 0 ? wanting : undefined;
  const noted = (form: ParkedNote['form']): QueueEntry => {
    const { MessageId: messageId, TopicArn: topicArn, Timestamp: timestamp, Subject: subject } = envelope;
    const note: ParkedNote = { v: 1, form, reason, messageId, topicArn, timestamp, subject, delivered, subscriptions };
    const entry = queueEntry(message, { raw: form === 'raw', fifo: false });
    const attribute = { DataType: 'String', StringValue: asciiJson(note) };
    return { ...entry, MessageAttributes: { ...entry.MessageAttributes, [NOTE_ATTRIBUTE]: attribute } };
  };
  const own = envelope.MessageAttributes ?? {};
  const fitsRaw =
    !(NOTE_ATTRIBUTE in own) && hasRoomFor(own, NOTE_ATTRIBUTE) && !rawRefusal(envelope, Object.keys(own).length);
  const bare = queueEntry(message, { raw: false, fifo: false });
  return [...(fitsRaw ? [noted('raw')] : []), noted('envelope'), bare].filter(
    (entry) => entryBytes(entry) <= LIMITS.queueBytes,
  );
}

/** For a topic's dead-letter queue, which is FIFO if the router is. */
export function deadLetterForms(message: SnsMessage, reason: string, queueUrl: string): QueueEntry[] {
  const MessageDeduplicationId = queueUrl.endsWith('.fifo') ? message.envelope.MessageId : undefined;
  return parkedForms(message, reason).map((entry) => ({ ...entry, MessageDeduplicationId }));
}

/** Also reads what the fallback's dead-letter queues hold: envelopes with no note. Throws on a note it cannot read. */
export function readParked(received: ReceivedMessage): Parked {
  const { [NOTE_ATTRIBUTE]: attribute, ...attributes } = received.attributes;
  const note = attribute && readNote(attribute.StringValue ?? '');
  if (note?.form !== 'raw') {
    return {
      message: fromEnveloped(received.body, received.system) ?? fromRaw(received),
      reason: note?.reason,
      delivered: note?.delivered,
    };
  }
  const known = {
    MessageId: note.messageId,
    TopicArn: note.topicArn,
    Timestamp: note.timestamp,
    Subject: note.subject,
  };
  return { message: fromRaw({ ...received, attributes }, known), reason: note.reason, delivered: note.delivered };
}
