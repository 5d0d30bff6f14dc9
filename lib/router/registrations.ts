// Destinations that register themselves: what `decide` consults for a message that the table leaves unmatched.

import type { SnsMessage } from '../aws/message';
import type { Reading } from '../routes/read-message';
import type { Action } from './action';

/** Each function is pure. It gives what is to be done in place of parking the message, or `undefined` to park it. */
export interface Registrations {
  /** Asked first, and only of a well-formed message that no route matches. */
  readonly claims?: ClaimRegistry | undefined;
  readonly subscribers?: SubscriberRegistry | undefined;
}

export interface ClaimRegistry {
  claim(message: SnsMessage, reading: Reading): readonly Action[] | undefined;
  /** Whether a malformed message could be for a claim, going by the headers that are in order. */
  mayWant(reading: Reading): boolean;
}

/**
 * The topic's other subscriptions. An empty list means that SNS has delivered the message to one. It is also asked of a
 * message that is not `unmatched`, which SNS may have hidden from a subscriber. One that a route drops is `unmatched`
 * and `dropped`.
 */
export type SubscriberRegistry = (
  message: SnsMessage,
  reading: Reading,
  unmatched: boolean,
  dropped?: boolean,
) => readonly Action[] | undefined;

/** In the place of claims that cannot be read. */
export const UNKNOWN_CLAIMS: ClaimRegistry = {
  claim: (message) => [{ kind: 'defer', message, reason: 'the claims cannot be read' }],
  mayWant: () => true,
};
