import type { SnsMessage } from '../aws/message';
import type { Delivery } from '../formats/settings';
import type { Match } from '../routes/types';

/** A queue that is not in the router's directory. */
export interface RegisteredQueue extends Delivery {
  readonly url: string;
}

export interface Recipient {
  readonly destination: string;
  readonly queue: RegisteredQueue;
}

/** What is to be done with a message. Deciding gives actions, and one executor runs them. */
export type Action = { readonly message: SnsMessage } & (
  | {
      readonly kind: 'deliver';
      readonly destination: string;
      /** Where the destination registered itself. Its name is then only a label. */
      readonly queue?: RegisteredQueue;
      /** Each takes the message if the queue before it is gone or denies it. If none does, it is parked. */
      readonly standbys?: readonly Recipient[];
      /** It may repeat a delivery by SNS. */
      readonly repeat?: boolean;
      /** SNS's filters could not see the message. */
      readonly rescue?: boolean;
      /** Some of the destination's subscribers cannot take it, so it is parked as if none had it. */
      readonly partial?: boolean;
    }
  | {
      readonly kind: 'park';
      readonly reason: string;
      /** The ARNs of other subscriptions that want it. */
      readonly subscriptions?: readonly string[];
    }
  /** The parts go to the router's own topic. */
  | { readonly kind: 'split'; readonly parts: readonly SnsMessage[] }
  | { readonly kind: 'drop' }
  /** Whether anyone else wants it, the verifier will know. */
  | { readonly kind: 'hold' }
  /** A subscriber of the destination has missed it. */
  | { readonly kind: 'dead-letter'; readonly destination: string; readonly reason: string }
  /** It cannot be decided yet, so this action fails. */
  | { readonly kind: 'defer'; readonly reason: string }
);

/** All that is to be done with one message from a queue, before it is acknowledged. */
export interface Job {
  readonly message: SnsMessage;
  readonly actions: readonly Action[];
  /** The destinations that are left to SNS. */
  readonly delivered: readonly string[];
  /** Those that an earlier job has served. A parked message's note names them. */
  readonly reached?: readonly string[] | undefined;
  /** What the table says of it, if it is well-formed. */
  readonly match?: Match | undefined;
  /** The message is for a subscription outside the router, and the actions serve only its taps. */
  readonly external?: boolean;
}

export function destinationsIn({ actions }: Job): string[] {
  return actions.flatMap((action) => (action.kind === 'deliver' ? action.destination : []));
}

/** Those that the directory must hold. */
export function tableDestinationsIn({ actions }: Job): string[] {
  return actions.flatMap((action) => (action.kind === 'deliver' && !action.queue ? action.destination : []));
}

/** Stands among the destinations in a parked message's note, if its parts were published. No name has brackets. */
export const PARTS_PUBLISHED = '(parts)';

/** What the message has reached once the action is done, so that nobody does it again. */
export function labelOf(action: Action): string {
  if (action.kind === 'deliver') return action.destination;
  return action.kind === 'split' ? PARTS_PUBLISHED : `(${action.kind})`;
}

export function partsIn({ actions }: Job): SnsMessage[] {
  return actions.flatMap((action) => (action.kind === 'split' ? action.parts : []));
}

export function parkReason({ actions }: Job): string | undefined {
  return actions.find((action) => action.kind === 'park')?.reason;
}

export function parkJob(message: SnsMessage, reason: string): Job {
  return { message, actions: [{ kind: 'park', message, reason }], delivered: [] };
}
