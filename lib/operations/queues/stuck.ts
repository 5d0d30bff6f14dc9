// The queues in which a message can be stuck, each with the way to read it.

import type { SnsMessage } from '../../aws/message';
import type { DirectoryEntry, Manifest } from '../../formats/directory';
import type { Parked } from '../../router/parked';
import type { ScannedMessage } from './scan';
import { keptByRouter, messageFor, otherQueue, tryReadParked, unwrapped, withoutSnsNotes } from './stored';

export interface Content extends Pick<Parked, 'again'> {
  readonly message: SnsMessage;
  /** Why the router put it there. */
  readonly reason?: string | undefined;
  /** Why SNS put it there. */
  readonly error?: Readonly<Record<'code' | 'message' | 'requestId', string | undefined>> | undefined;
}

export interface StuckQueue {
  readonly name: 'unmatched' | 'dlq' | 'subscriptionDlq';
  readonly queueUrl: string;
  /** The names under which the consumer of its messages records errors. */
  readonly consumedAs?: readonly string[] | undefined;
  /** Where others may share this dead-letter queue, whether a dead letter is theirs. */
  readonly isForeign?: ((received: ScannedMessage) => boolean) | undefined;
  read(received: ScannedMessage): Content;
}

export function unmatchedQueue({ unmatched }: Manifest): StuckQueue {
  return { name: 'unmatched', queueUrl: unmatched, read: tryReadParked };
}

export function fallbackDeadLetters({ fallbackDlq, fallbackSubscriptionDlq }: Manifest): StuckQueue[] {
  return [
    { name: 'dlq', queueUrl: fallbackDlq, read: tryReadParked },
    { name: 'subscriptionDlq', queueUrl: fallbackSubscriptionDlq, read: withSnsError(tryReadParked) },
  ];
}

export function destinationDeadLetters(manifest: Manifest, name: string, entry: DirectoryEntry): StuckQueue[] {
  const plain = (received: ScannedMessage): Content => ({
    message: unwrapped(entry, messageFor(entry, manifest, received)),
  });
  // SNS adds nothing to what the router Lambda wrote.
  const undelivered = (received: ScannedMessage): Content =>
    keptByRouter(received) ? tryReadParked(received) : withSnsError(plain)(received);
  const failed = entry.kind === 'queue' ? plain : withSnsError(plain);
  const consumedAs = entry.kind === 'queue' ? [name, ...(entry.renamedFrom ? [entry.renamedFrom] : [])] : undefined;
  const isForeign =
    entry.kind === 'queue' && entry.sharedDlq
      ? (received: ScannedMessage) => otherQueue(entry.url, received) !== undefined
      : undefined;
  return [
    ...(entry.dlq ? [{ name: 'dlq', queueUrl: entry.dlq, consumedAs, isForeign, read: failed } as const] : []),
    { name: 'subscriptionDlq', queueUrl: entry.subscriptionDlq, read: undelivered },
  ];
}

function withSnsError(read: StuckQueue['read']): StuckQueue['read'] {
  return (received) => {
    const { ErrorCode, ErrorMessage, RequestID } = received.attributes;
    const error = {
      code: ErrorCode?.StringValue,
      message: ErrorMessage?.StringValue,
      requestId: RequestID?.StringValue,
    };
    return { ...read(withoutSnsNotes(received)), error: Object.values(error).some(Boolean) ? error : undefined };
  };
}
