import { fromRaw, type ReceivedMessage, type SnsMessage } from '../../aws/message';
import { RESERVED_ATTRIBUTES } from '../../formats/attribute-budget';
import { NOTE_ATTRIBUTE } from '../../formats/parked-note';
import { type Parked, readParked } from '../../router/parked';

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
