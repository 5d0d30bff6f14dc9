// Destinations that register themselves: what `decide` consults for a message that the table leaves unmatched.

import type { SnsMessage } from '../aws/message';
import type { Reading } from '../routes/read-message';
import type { Action } from './action';

/**
 * Pure. It gives what is to be done instead of parking the message, or `undefined` if nobody here wants it.
 * An empty list means that SNS has delivered it to someone else.
 */
export type Registry = (message: SnsMessage, reading: Reading) => readonly Action[] | undefined;

/** It is also asked of a message that is not `unmatched`, which SNS may have hidden from a subscriber. */
export type SubscriberRegistry = (message: SnsMessage, reading: Reading, unmatched: boolean) => ReturnType<Registry>;

export interface Registrations {
  /** Asked first, and only of a well-formed message that no route matches. */
  readonly claims?: Registry | undefined;
  /** The topic's other subscriptions. They are also asked of a malformed message. */
  readonly subscribers?: SubscriberRegistry | undefined;
  /** For a redrive, in place of `subscribers`: it delivers to those that want a parked message. */
  readonly resend?: SubscriberRegistry | undefined;
  /** For the commands: the subscribers to which SNS is certain to have delivered the message. */
  readonly takers?: ((message: SnsMessage) => string[]) | undefined;
}
