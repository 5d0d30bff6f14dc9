// Reads the unmatched queue or dead-letter queues, and leaves every message where it is.

import type { Envelope } from '../../aws/envelope';
import type { SnsMessage } from '../../aws/message';
import type { DirectoryEntry, Manifest } from '../../formats/directory';
import type { HandlerError } from '../../formats/handler-error';
import type { Parked } from '../../router/parked';
import type { Aws } from '../connection/aws';
import { keptByRouter, messageFor, unwrapped } from '../redrive/destination-sources';
import { withoutSnsNotes } from '../redrive/sources';
import { deployedTypeReader } from '../selection/groups';
import type { TypeFilter } from '../selection/type-filter';
import { HandlerErrors } from './handler-errors';
import { idOf, parkedAt, tryReadParked } from './read-parked';
import { type ScannedMessage, type ScanOptions, scanQueue, snapshotQueue } from './scan';

interface Content extends Pick<Parked, 'again'> {
  readonly message: SnsMessage;
  /** Why the router put it there. */
  readonly reason?: string | undefined;
  /** Why SNS put it there. */
  readonly error?: Readonly<Record<'code' | 'message' | 'requestId', string | undefined>> | undefined;
}

export interface PeekedMessage extends Omit<Content, 'message' | 'again'> {
  readonly queue: PeekSource['name'];
  readonly id: string;
  readonly type: string | null;
  readonly sentAt: string;
  readonly groupId: string | undefined;
  /** The queue that SQS moved it from. */
  readonly source: string | undefined;
  /** What its consumer last recorded. */
  readonly handlerError: HandlerError | undefined;
  readonly envelope: Envelope;
}

export interface PeekSource {
  readonly name: 'unmatched' | 'dlq' | 'subscriptionDlq';
  readonly queueUrl: string;
  /** The names under which the consumer of its messages records errors. */
  readonly consumedAs?: readonly string[] | undefined;
  read(received: ScannedMessage): Content;
}

interface PeekOptions extends ScanOptions {
  readonly types: TypeFilter;
  readonly ids: readonly string[] | undefined;
  readonly limit: number;
  onMessage(message: PeekedMessage): void;
  onProgress(read: number): void;
}

export interface PeekResult {
  read: number;
  shown: number;
  /** About how many were not read, unless the limit was why. */
  unreached: number;
  /** One queue that cannot be read must not hide the other. */
  readonly errors: unknown[];
  /** Why the handlers' errors are missing, if they could not be read. */
  readonly warning?: string | undefined;
}

export function unmatchedSource({ unmatched }: Manifest): PeekSource {
  return { name: 'unmatched', queueUrl: unmatched, read: tryReadParked };
}

export function fallbackDeadLetters({ fallbackDlq, fallbackSubscriptionDlq }: Manifest): PeekSource[] {
  return [
    { name: 'dlq', queueUrl: fallbackDlq, read: tryReadParked },
    { name: 'subscriptionDlq', queueUrl: fallbackSubscriptionDlq, read: withSnsError(tryReadParked) },
  ];
}

export function destinationDeadLetters(manifest: Manifest, name: string, entry: DirectoryEntry): PeekSource[] {
  const plain = (received: ScannedMessage): Content => ({
    message: unwrapped(entry, messageFor(entry, manifest, received)),
  });
  // SNS adds nothing to what the router Lambda wrote.
  const undelivered = (received: ScannedMessage): Content =>
    keptByRouter(received) ? tryReadParked(received) : withSnsError(plain)(received);
  const failed = entry.kind === 'queue' ? plain : withSnsError(plain);
  const consumedAs = entry.kind === 'queue' ? [name, ...(entry.renamedFrom ? [entry.renamedFrom] : [])] : undefined;
  return [
    ...(entry.dlq ? [{ name: 'dlq', queueUrl: entry.dlq, consumedAs, read: failed } as const] : []),
    { name: 'subscriptionDlq', queueUrl: entry.subscriptionDlq, read: undelivered },
  ];
}

function withSnsError(read: PeekSource['read']): PeekSource['read'] {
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

/** Hands over each message as it is read, and keeps none. */
export async function peekQueues(
  aws: Aws,
  manifest: Manifest,
  sources: readonly PeekSource[],
  options: PeekOptions,
): Promise<PeekResult> {
  const { types, ids, limit } = options;
  const { sqs } = aws;
  const handlerErrors = new HandlerErrors(aws, manifest);
  const typeOf = deployedTypeReader(manifest);
  const result: PeekResult = { read: 0, shown: 0, unreached: 0, errors: [] };
  const full = new AbortController();
  const signal = AbortSignal.any([options.signal, full.signal]);

  async function show(source: PeekSource, received: ScannedMessage): Promise<void> {
    const { message, reason, error, again } = source.read(received);
    const { envelope } = message;
    const [id, type] = [idOf(message), typeOf(message) ?? null];
    options.onProgress(++result.read);
    if (!types.accepts(type) || (ids && !ids.includes(id) && !ids.includes(envelope.MessageId))) return;
    const { MessageGroupId: groupId, DeadLetterQueueSourceArn } = received.system;
    const sentAt = new Date(parkedAt(received, { again })).toISOString();
    if (++result.shown >= limit) full.abort();
    const handlerError = await handlerErrors.of(source.consumedAs, received.id);
    const found = { queue: source.name, id, type, reason, error, handlerError };
    options.onMessage({ ...found, sentAt, groupId, source: DeadLetterQueueSourceArn, envelope });
  }

  async function scan(source: PeekSource): Promise<void> {
    const visit = async (batch: readonly ScannedMessage[]): Promise<[]> => {
      for (const received of batch) if (!signal.aborted) await show(source, received);
      return [];
    };
    const snapshot = await snapshotQueue(sqs, source.queueUrl, true);
    // A receive raises a message's count, so a small limit takes no more than it needs.
    const maxWorkers = ids || types.wanted ? undefined : Math.ceil(limit / 100);
    const { unreached } = await scanQueue(sqs, { ...options, ...snapshot, signal, maxWorkers, visit });
    result.unreached += unreached;
  }

  await Promise.all(sources.map((source) => scan(source).catch((error) => result.errors.push(error))));
  return { ...result, ...(full.signal.aborted && { unreached: 0 }), warning: handlerErrors.failure };
}
