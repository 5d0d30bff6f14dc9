// Destinations that register themselves: what `decide` consults for a message that the table leaves unmatched.

import type { SnsMessage } from '../aws/message';
import type { Reading } from '../routes/read-message';
import type { Action } from './action';

/**
 * Pure. It gives what is to be done instead of parking the message, or `undefined` if nobody here wants it.
 * An empty list means that SNS has delivered it to someone else.
 */
export type Registry = (message: SnsMessage, reading: Reading) => readonly Action[] | undefined;

export interface Registrations {
  /** Asked first, and only of a well-formed message that no route matches. */
  readonly claims?: Registry | undefined;
  /** The topic's other subscriptions. They are also asked of a malformed message. */
  readonly subscribers?: Registry | undefined;
}
