// A message in the unmatched queue. It is a stored format (docs/formats.md): every release reads all earlier ones.

import { LIMITS, messageBytes } from '../aws/limits';
import { fromEnveloped, fromRaw, type Message, type Received } from '../aws/message';
import { asciiJson } from '../util/json';
import { rawRefusal } from './decide';
import { type Outgoing, outgoing } from './outgoing';

export const NOTE_ATTRIBUTE = 'sns-router.unmatched';

interface Note {
  readonly v: 1;
  /** `raw`: the body and the other attributes are the message's own. `envelope`: the body is its SNS envelope. */
  readonly form: 'raw' | 'envelope';
  readonly reason: string;
  readonly messageId: string;
  readonly topicArn: string;
  readonly timestamp: string;
  readonly subject?: string;
  readonly delivered?: readonly string[];
}

export interface Parked {
  readonly message: Message;
  /** Unknown for a message so large that its note did not fit. */
  readonly reason: string | undefined;
  /** The destinations that got it before it was parked for the sake of another. */
  readonly delivered?: readonly string[];
}

/** The forms in which the message fits the unmatched queue, the plainest first. */
export function parkedForms(message: Message, reason: string, reached: readonly string[] = []): Outgoing[] {
  const { envelope } = message;
  const delivered = reached.length > 0 ? reached : undefined;
  const noted = (form: Note['form']): Outgoing => {
    const { MessageId: messageId, TopicArn: topicArn, Timestamp: timestamp, Subject: subject } = envelope;
    const note: Note = { v: 1, form, reason, messageId, topicArn, timestamp, subject, delivered };
    const entry = outgoing(message, { raw: form === 'raw', fifo: false });
    const attribute = { DataType: 'String', StringValue: asciiJson(note) };
    return { ...entry, MessageAttributes: { ...entry.MessageAttributes, [NOTE_ATTRIBUTE]: attribute } };
  };
  const names = Object.keys(envelope.MessageAttributes ?? {});
  const fitsRaw = !names.includes(NOTE_ATTRIBUTE) && !rawRefusal(envelope, names.length + 1);
  const bare = outgoing(message, { raw: false, fifo: false });
  return [...(fitsRaw ? [noted('raw')] : []), noted('envelope'), bare].filter(
    (entry) => messageBytes(entry.MessageBody, entry.MessageAttributes ?? {}) <= LIMITS.queueBytes,
  );
}

/** Also reads what the fallback's dead-letter queues hold: envelopes with no note. Throws on a note it cannot read. */
export function readParked(received: Received): Parked {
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

function readNote(text: string): Note {
  const note: Note | null = JSON.parse(text);
  if (note?.v !== 1) throw new Error('It was parked in a format that this release does not know. Upgrade sns-router.');
  return note;
}
