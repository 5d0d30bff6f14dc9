// Reads a message in each form in which the router, SNS or SQS leaves it in a queue.

import { queueKey } from '../../aws/addresses';
import { fromEnveloped, fromRaw, type ReceivedMessage, type SnsMessage } from '../../aws/message';
import { queueEntry } from '../../aws/queue-entry';
import { RESERVED_ATTRIBUTES } from '../../formats/attribute-budget';
import type { DirectoryEntry, Manifest } from '../../formats/directory';
import type { OwnQueue } from '../../formats/inventory';
import { NOTE_ATTRIBUTE } from '../../formats/parked-note';
import { type Parked, readParked } from '../../router/parked';
import { isReason } from '../reasons';
import type { ScannedMessage } from './scan';

const ADDED_BY_SNS = ['RequestID', 'ErrorCode', 'ErrorMessage'];

/** One message whose note cannot be read must not stop a command for the rest. */
export function tryReadParked(received: ReceivedMessage): Parked & { readonly unreadable?: boolean } {
  try {
    return readParked(received);
  } catch {
    const reason = `unreadable: its ${NOTE_ATTRIBUTE} attribute is damaged, or needs a later release of sns-router`;
    return { message: fromRaw(received), reason, unreadable: true };
  }
}

/** When the message first entered the queue, in epoch milliseconds. A redrive may have stored it again since. */
export function parkedAt({ system }: ReceivedMessage, { again }: Pick<Parked, 'again'>): number {
  return again ? Date.parse(again.parkedAt) : Number(system.SentTimestamp ?? 0);
}

/** The same for each copy of a message, as far as its attributes and its envelope can tell. */
export function idOf({ envelope }: SnsMessage): string {
  return envelope.MessageAttributes?.[RESERVED_ATTRIBUTES.id]?.Value ?? envelope.MessageId;
}

export function withoutSnsNotes(received: ScannedMessage): ScannedMessage {
  const own = Object.entries(received.attributes).filter(([name]) => !ADDED_BY_SNS.includes(name));
  return { ...received, attributes: Object.fromEntries(own) };
}

/** A destination keeps its dead-letter queues when it changes kind, so any of them can hold any form. */
export function messageFor(entry: DirectoryEntry, manifest: Manifest, received: ScannedMessage): SnsMessage {
  const denied = keptByRouter(received)?.message;
  if (entry.kind === 'queue') {
    if (!denied) return fromRaw(received);
    return entry.raw ? denied : fromRaw({ ...received, body: queueEntry(denied, entry).MessageBody, attributes: {} });
  }
  const enveloped = fromEnveloped(received.body, received.system);
  const ours = enveloped && [manifest.topicArn, entry.topicArn].includes(enveloped.envelope.TopicArn);
  return denied ?? (ours ? enveloped : fromRaw(received));
}

/** The message as it was published, where `messageFor` gave an envelope as the body. */
export function unwrapped(entry: DirectoryEntry, message: SnsMessage): SnsMessage {
  return (entry.kind === 'queue' && !entry.raw && fromEnveloped(message.envelope.Message, {})) || message;
}

/** A producer's message may carry a note too, if it was once parked, and that one is part of the message. */
export function keptByRouter(received: ScannedMessage): Parked | undefined {
  const parked = NOTE_ATTRIBUTE in received.attributes ? tryReadParked(received) : undefined;
  return isReason(parked?.reason, 'denied', 'no-subscriber') ? parked : undefined;
}

/**
 * Why a dead letter is not of the queue at `url`, if it is not. Ask only of a shared dead-letter queue: in the router's
 * own, another source is the destination's queue from before it was replaced.
 */
export function otherQueue(url: string, { system }: ScannedMessage): string | undefined {
  const from = system.DeadLetterQueueSourceArn;
  if (!from?.includes(':sqs:') || queueKey(url) === queueKey(from)) return undefined;
  return `other-queue: it is a dead letter of ${from}`;
}

/** A queue can hold both forms, if `rawMessageDelivery` or the destination's kind once changed. */
export function retiredMessage(
  { raw, undelivered }: OwnQueue,
  TopicArn: string,
  stored: ScannedMessage,
): { readonly message: SnsMessage; readonly whole: boolean } {
  const kept = keptByRouter(stored);
  if (kept) return { message: kept.message, whole: true };
  const received = undelivered ? withoutSnsNotes(stored) : stored;
  const enveloped = Object.keys(received.attributes).length === 0 && fromEnveloped(received.body, received.system);
  if (enveloped && (!raw || enveloped.envelope.TopicArn === TopicArn)) return { message: enveloped, whole: true };
  return { message: fromRaw(received, { TopicArn }), whole: false };
}
