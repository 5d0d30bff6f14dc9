// Reads the unmatched queue or dead-letter queues, and leaves every message where it is.

import type { Envelope } from '../../aws/envelope';
import type { Manifest } from '../../formats/directory';
import type { HandlerError } from '../../formats/handler-error';
import type { Aws } from '../connection/aws';
import { deployedTypeReader } from '../selection/groups';
import type { TypeFilter } from '../selection/selection';
import { HandlerErrors } from './handler-errors';
import { type ScannedMessage, type ScanOptions, scanQueue, snapshotQueue } from './scan';
import { idOf, parkedAt } from './stored';
import type { Content, StuckQueue } from './stuck';

export interface PeekedMessage extends Omit<Content, 'message' | 'again'> {
  readonly queue: StuckQueue['name'];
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

/** Hands over each message as it is read, and keeps none. */
export async function peekQueues(
  aws: Aws,
  manifest: Manifest,
  sources: readonly StuckQueue[],
  options: PeekOptions,
): Promise<PeekResult> {
  const { types, ids, limit } = options;
  const { sqs } = aws;
  const handlerErrors = new HandlerErrors(aws, manifest);
  const typeOf = deployedTypeReader(manifest);
  const result: PeekResult = { read: 0, shown: 0, unreached: 0, errors: [] };
  const full = new AbortController();
  const signal = AbortSignal.any([options.signal, full.signal]);

  async function show(source: StuckQueue, received: ScannedMessage): Promise<void> {
    options.onProgress(++result.read);
    if (source.isForeign?.(received)) return;
    const { message, reason, error, again } = source.read(received);
    const { envelope } = message;
    const [id, type] = [idOf(message), typeOf(message) ?? null];
    if (!types.accepts(type) || (ids && !ids.includes(id) && !ids.includes(envelope.MessageId))) return;
    const { MessageGroupId: groupId, DeadLetterQueueSourceArn } = received.system;
    const sentAt = new Date(parkedAt(received, { again })).toISOString();
    if (++result.shown >= limit) full.abort();
    const handlerError = await handlerErrors.of(source.consumedAs, received.id);
    const found = { queue: source.name, id, type, reason, error, handlerError };
    options.onMessage({ ...found, sentAt, groupId, source: DeadLetterQueueSourceArn, envelope });
  }

  async function scan(source: StuckQueue): Promise<void> {
    const visit = async (batch: readonly ScannedMessage[]): Promise<[]> => {
      for (const received of batch) if (!signal.aborted) await show(source, received);
      return [];
    };
    const snapshot = await snapshotQueue(sqs, source.queueUrl, true);
    // A receive raises a message's count, so a small limit takes no more than it needs.
    const maxWorkers = ids || types.wanted || source.isForeign ? undefined : Math.ceil(limit / 100);
    const { unreached } = await scanQueue(sqs, { ...options, ...snapshot, signal, maxWorkers, visit });
    result.unreached += unreached;
  }

  await Promise.all(sources.map((source) => scan(source).catch((error) => result.errors.push(error))));
  return { ...result, ...(full.signal.aborted && { unreached: 0 }), warning: handlerErrors.failure };
}
