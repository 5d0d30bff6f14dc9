import type { Envelope } from '../../aws/envelope';
import type { ArchiveRecord } from '../../formats/archive';

export interface Trace {
  /** As it was asked for. */
  readonly id: string;
  /** The oldest first. There are none if the message was not found. */
  readonly steps: readonly Step[];
  /** What was read. */
  readonly looked: {
    readonly archive: { readonly since: string; readonly until: string; readonly messages: number } | undefined;
    /** `count` includes the empty ones. */
    readonly queues: { readonly count: number; readonly messages: number };
  };
  /** What was not. */
  readonly gaps: readonly Gap[];
  /** If the message was not found, some ids that were. One that is spelt nearly the same comes first. */
  readonly otherIds: readonly string[];
}

export interface Step {
  /** Of the message, or of one of its parts or hops. */
  readonly id: string;
  readonly at: string;
  /** `routed`, `split`, `dropped`, `external`, `parked`, `was-parked`, `dead-lettered` or `retired`. */
  readonly state: string;
  readonly destination?: string | undefined;
  readonly reason?: string | undefined;
  /** The handler's last, or else SNS's. */
  readonly error?: string | undefined;
  readonly errorCode?: string | undefined;
  readonly routes?: readonly string[] | undefined;
  /** SNS's. Raw delivery loses both. */
  readonly messageId?: string | undefined;
  readonly publishedAt?: string | undefined;
  /** Where it is now. A step from the archive has none. */
  readonly queue?: Pick<TracedQueue, 'kind' | 'url' | 'retired'> | undefined;
  /** Why it may be another message, if it may. */
  readonly doubt?: string | undefined;
}

export interface TracedQueue {
  readonly kind: 'unmatched' | 'dlq' | 'subscriptionDlq' | 'queue';
  readonly url: string;
  readonly retired: boolean;
  readonly destination: string | undefined;
}

export interface Gap {
  /** Of these, only `failed` is a call that went wrong. */
  readonly code:
    | 'no-archive'
    | 'range'
    | 'held'
    | 'consumers'
    | 'no-id'
    | 'unsafe'
    | 'unreached'
    | 'damaged'
    | 'stopped'
    | 'failed';
  readonly detail: string;
  readonly queueUrl?: string | undefined;
}

/** A message whose id is like the one that is traced. */
export interface Sighting {
  readonly id: string;
  readonly envelope: Envelope;
}

export interface ArchiveSighting extends Sighting {
  readonly record: ArchiveRecord;
}

export interface QueueSighting extends Sighting {
  readonly queue: TracedQueue;
  readonly sqsId: string;
  readonly sentAt: string;
  readonly reason: string | undefined;
  readonly snsError: { readonly code: string | undefined; readonly message: string | undefined } | undefined;
  readonly consumedAs: readonly string[] | undefined;
}

/** What one look at a source gave. */
export interface Findings<S extends Sighting> {
  readonly sightings: S[];
  readonly gaps: Gap[];
  messages: number;
}
