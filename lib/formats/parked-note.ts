// The attribute that says why a message is in the unmatched queue (docs/formats.md).

import { RESERVED_ATTRIBUTES } from './attribute-budget';
import type { Owed } from './pack';

export const NOTE_ATTRIBUTE = RESERVED_ATTRIBUTES.unmatched;

export interface ParkedNote {
  readonly v: 1;
  /** `raw`: the body and the other attributes are the message's own. `envelope`: the body is its SNS envelope. */
  readonly form: 'raw' | 'envelope';
  readonly reason: string;
  readonly messageId: string;
  readonly topicArn: string;
  readonly timestamp: string;
  readonly subject?: string;
  readonly delivered?: readonly string[];
  /** The ARNs of other subscriptions that want the message, and may not have it. */
  readonly subscriptions?: readonly string[];
  /** Of a dead letter of the verifier: all that is left to do. */
  readonly owed?: Owed;
  /** Set where a redrive stored the message again, to add to `delivered`. */
  readonly again?: {
    /** SQS's id of the first copy. */
    readonly of: string;
    /** When that was stored. */
    readonly parkedAt: string;
    /** When the redrive that wrote this copy began. */
    readonly notedAt: string;
  };
}

export function readNote(text: string): ParkedNote {
  const note: ParkedNote | null = JSON.parse(text);
  if (note?.v !== 1) throw new Error('It was parked in a format that this release does not know. Upgrade sns-router.');
  return note;
}
