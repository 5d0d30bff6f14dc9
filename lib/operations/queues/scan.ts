// One pass over the messages that a queue holds. SQS has no cursor, so a message that is not deleted is kept in flight
// until the end, and then made visible again. Invariant: a message is deleted only after `visit` has returned it.

import {
  ChangeMessageVisibilityBatchCommand,
  DeleteMessageBatchCommand,
  ReceiveMessageCommand,
  type SQSClient,
} from '@aws-sdk/client-sqs';
import { type BatchCall, retryBatch } from '../../aws/batch';
import { LIMITS } from '../../aws/limits';
import type { ReceivedMessage } from '../../aws/message';
import { describeQueue, totalDepth } from '../../aws/queue-depth';
import { chunks } from '../../util/collections';
import { mapConcurrently } from '../../util/concurrency';
import { RateLimiter } from '../rate-limiter';

export interface ScannedMessage extends ReceivedMessage {
  readonly system: ReceivedMessage['system'] & { readonly DeadLetterQueueSourceArn?: string };
}

/** How many messages a queue held, and when. */
export interface QueueSnapshot {
  readonly queueUrl: string;
  readonly expected: number;
  readonly startedAt: number;
}

export interface ScanOptions {
  readonly signal: AbortSignal;
  /** Default 1. Only a long poll asks all of SQS's servers. */
  readonly pollSeconds?: number;
  /** The first visibility timeout. Default 10: short, as a killed run hides its messages for this long. */
  readonly leaseSeconds?: number;
}

interface Scan extends QueueSnapshot, ScanOptions {
  readonly limiter?: RateLimiter;
  /** How many receives may be under way at once. */
  readonly maxWorkers?: number | undefined;
  /** Hears of each message that is gone, even if the scan then fails. */
  onDeleted?(id: string): void;
  /** Called once with each message. Returns those to delete. */
  visit(messages: readonly ScannedMessage[]): Promise<readonly ScannedMessage[]> | readonly ScannedMessage[];
}

export interface ScanResult {
  /** About how many of the queue's messages were not visited. */
  readonly unreached: number;
  /** How many `visit` returned, and SQS refused to delete. */
  readonly undeleted: number;
}

const MAX_VISIBILITY_SECONDS = 6 * 3600;
/** SQS allows about 120,000 in flight. */
const MAX_IN_FLIGHT = 100_000;
const MAX_WORKERS = 8;

const PARALLEL_CALLS = 8;

/** `peeking` means that the scan will leave messages on purpose, so its receives must not move them to a DLQ. */
export async function snapshotQueue(sqs: SQSClient, queueUrl: string, peeking: boolean): Promise<QueueSnapshot> {
  const { depth, hasDlq } = await describeQueue(sqs, queueUrl);
  if (peeking && hasDlq) {
    throw new Error(
      `${queueUrl} has a dead-letter queue of its own, and each receive counts towards moving a message there. Remove its redrive policy, or redrive all of it.`,
    );
  }
  return { queueUrl, expected: totalDepth(depth), startedAt: Date.now() };
}

export async function scanQueue(sqs: SQSClient, scan: Scan): Promise<ScanResult> {
  const { queueUrl, expected, startedAt, signal } = scan;
  const { limiter = new RateLimiter(), pollSeconds = 1, leaseSeconds = 10, maxWorkers = MAX_WORKERS } = scan;
  const visited = new Set<string>();
  const done = new Set<string>();
  /** The latest receipt handle of each message that was received and not deleted. */
  const held = new Map<string, string>();
  let failure: unknown;

  async function receive(): Promise<ScannedMessage[]> {
    const { Messages = [] } = await sqs.send(
      new ReceiveMessageCommand({
        QueueUrl: queueUrl,
        MaxNumberOfMessages: Math.min(LIMITS.batchEntries, Math.ceil(limiter.perSecond)),
        VisibilityTimeout: leaseSeconds,
        WaitTimeSeconds: pollSeconds,
        MessageAttributeNames: ['All'],
        MessageSystemAttributeNames: ['All'],
      }),
    );
    return Messages.map(({ MessageId: id = '', ReceiptHandle = '', Body = '', MessageAttributes, Attributes }) => {
      held.set(id, ReceiptHandle);
      return { id, body: Body, attributes: MessageAttributes ?? {}, system: Attributes ?? {} };
    });
  }

  /** Skips messages sent after the snapshot, or live traffic and repeated failures would keep the scan going. */
  function isFirstVisit({ id, system }: ScannedMessage): boolean {
    return !visited.has(id) && Number(system.SentTimestamp ?? 0) <= startedAt && Boolean(visited.add(id));
  }

  async function deleteOrExtend(batch: readonly ScannedMessage[]): Promise<void> {
    const handlesOf = (some: readonly ScannedMessage[]): string[] => some.flatMap(({ id }) => held.get(id) ?? []);
    const finished = batch.filter(({ id }) => done.has(id));
    const refused = await deleteMessages(sqs, queueUrl, handlesOf(finished));
    for (const { id } of finished) {
      if (refused.includes(held.get(id) ?? '')) continue;
      held.delete(id);
      scan.onDeleted?.(id);
    }
    // The timeout grows with the scan's age, so even a long scan receives a message only a few times.
    const seconds = Math.min(MAX_VISIBILITY_SECONDS, Math.floor((Date.now() - startedAt) / 500));
    if (seconds > leaseSeconds) await setVisibility(sqs, queueUrl, handlesOf(batch), seconds);
  }

  async function work(): Promise<void> {
    for (let idle = 0, seen = 0; !failure && held.size < MAX_IN_FLIGHT; seen = visited.size) {
      await limiter.wait(signal);
      if (signal.aborted) return;
      const before = performance.now();
      const batch = await receive();
      const unvisited = batch.filter(isFirstVisit);
      if (unvisited.length > 0) for (const { id } of await scan.visit(unvisited)) done.add(id);
      await deleteOrExtend(batch);

      idle = visited.size > seen ? 0 : idle + (performance.now() - before) / 1000;
      // A FIFO queue shows nothing behind a message that is held. Otherwise, wait for what a killed run left in flight.
      const missing = visited.size < expected && !(queueUrl.endsWith('.fifo') && held.size > 0);
      if (missing ? idle > leaseSeconds + pollSeconds : batch.length === 0 || idle > pollSeconds) return;
    }
  }

  const wanted = Math.ceil(Math.min(expected / LIMITS.batchEntries, limiter.perSecond / 100));
  const workers = Array.from({ length: Math.max(1, Math.min(MAX_WORKERS, maxWorkers, wanted)) }, work);
  const recordFailure = (error: unknown): void => {
    failure ??= error;
  };
  await Promise.all(workers.map((worker) => worker.catch(recordFailure)));
  await setVisibility(sqs, queueUrl, [...held.values()], 0).catch(recordFailure);
  if (failure) throw failure;
  return {
    unreached: Math.max(0, expected - visited.size),
    undeleted: [...held.keys()].filter((id) => done.has(id)).length,
  };
}

/** Returns the receipt handles that SQS refused. */
function deleteMessages(sqs: SQSClient, QueueUrl: string, handles: string[]): Promise<string[]> {
  return inBatches(handles, (Entries) => sqs.send(new DeleteMessageBatchCommand({ QueueUrl, Entries })));
}

/** Zero seconds makes the messages visible at once. One that SQS refuses keeps its earlier timeout. */
async function setVisibility(sqs: SQSClient, QueueUrl: string, handles: string[], seconds: number): Promise<void> {
  await inBatches(handles, (entries) => {
    const Entries = entries.map((entry) => ({ ...entry, VisibilityTimeout: seconds }));
    return sqs.send(new ChangeMessageVisibilityBatchCommand({ QueueUrl, Entries }));
  });
}

/** Returns the handles that failed singly. Throws if a whole call fails. */
async function inBatches(handles: string[], call: BatchCall<{ ReceiptHandle: string }>): Promise<string[]> {
  const entries = handles.map((ReceiptHandle) => ({ ReceiptHandle }));
  const results = await mapConcurrently(chunks(entries, LIMITS.batchEntries), PARALLEL_CALLS, async (batch) => {
    const failures = (await retryBatch(batch, call)).map(({ failure }) => failure);
    for (const failure of failures) if (failure?.thrown) throw failure.error;
    return batch.flatMap(({ ReceiptHandle }, at) => (failures[at] ? ReceiptHandle : []));
  });
  return results.flat();
}
