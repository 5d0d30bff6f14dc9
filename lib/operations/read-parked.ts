import { fromRaw, type ReceivedMessage } from '../aws/message';
import { NOTE_ATTRIBUTE } from '../formats/parked-note';
import { type Parked, readParked } from '../router/parked';

/** One message whose note cannot be read must not stop a command for the rest. */
export function tryReadParked(received: ReceivedMessage): Parked & { readonly unreadable?: boolean } {
  try {
    return readParked(received);
  } catch {
    const reason = `unreadable: its ${NOTE_ATTRIBUTE} attribute is damaged, or needs a later release of sns-router`;
    return { message: fromRaw(received), reason, unreadable: true };
  }
}
