// Goes once through what a queue holds now. SQS has no cursor, so a message that is to stay is kept in flight until
// the end, and then shown again. Invariant: a message is deleted only after the visitor has said it is done with it.

import { ReceiveMessageCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { LIMITS } from '../aws/limits';
import type { Received } from '../aws/message';
import { Pace } from '../cli/progress';
import { queueState } from './queue-state';
import { deleteAll, hideAll } from './receipts';

export interface Scanned extends Received {
  readonly system: Received['system'] & { readonly DeadLetterQueueSourceArn?: string };
}

/** How many messages a queue held, and when. */
export interface Survey {
  readonly queueUrl: string;
  readonly expected: number;
  readonly startedAt: number;
}

export interface Scan extends Survey {
  readonly stop: AbortSignal;
  readonly pace?: Pace;
  /** Sees each message once, and gives those to delete. */
  visit(messages: readonly Scanned[]): Promise<readonly Scanned[]> | readonly Scanned[];
}

export interface ScanResult {
  /** About how many of the queue's messages the visitor did not see. */
  readonly unreached: number;
  /** How many the visitor was done with, and SQS would not delete. */
  readonly undeleted: number;
}

/** Short, as a killed run hides its messages for this long. One that outlasts it is not visited again. */
const LEASE_SECONDS = 10;
const LONGEST_HOLD_SECONDS = 6 * 3600;
/** SQS allows about 120,000 in flight. */
const MAX_HELD = 100_000;
const MAX_WORKERS = 8;

/** `browsing` is whether the scan will leave messages on purpose, which must then come no nearer to a DLQ. */
export async function surveyQueue(sqs: SQSClient, queueUrl: string, browsing: boolean): Promise<Survey> {
  const state = await queueState(sqs, queueUrl);
  if (browsing && state.hasDeadLetterQueue) {
    throw new Error(
      `${queueUrl} has a dead-letter queue of its own, and each look would move its messages nearer to that. Remove its redrive policy, or redrive all of it.`,
    );
  }
  return { queueUrl, expected: state.waiting + state.inFlight + state.delayed, startedAt: Date.now() };
}

export async function scanQueue(sqs: SQSClient, scan: Scan): Promise<ScanResult> {
  const { queueUrl, expected, startedAt, stop, pace = new Pace() } = scan;
  const visited = new Set<string>();
  const done = new Set<string>();
  /** The latest handle of each message that is ours and not deleted. */
  const held = new Map<string, string>();
  let failure: unknown;

  async function receive(): Promise<Scanned[]> {
    const { Messages = [] } = await sqs.send(
      new ReceiveMessageCommand({
        QueueUrl: queueUrl,
        MaxNumberOfMessages: Math.min(LIMITS.batchEntries, Math.ceil(pace.perSecond)),
        VisibilityTimeout: LEASE_SECONDS,
        // Only a long poll asks all of SQS's servers.
        WaitTimeSeconds: 1,
        MessageAttributeNames: ['All'],
        MessageSystemAttributeNames: ['All'],
      }),
    );
    return Messages.map(({ MessageId: id = '', ReceiptHandle = '', Body = '', MessageAttributes, Attributes }) => {
      held.set(id, ReceiptHandle);
      return { id, body: Body, attributes: MessageAttributes ?? {}, system: Attributes ?? {} };
    });
  }

  /** What arrives later is left alone, or live traffic, and messages that fail again, would keep this going. */
  function isFresh({ id, system }: Scanned): boolean {
    return !visited.has(id) && Number(system.SentTimestamp ?? 0) <= startedAt && Boolean(visited.add(id));
  }

  async function settle(batch: readonly Scanned[]): Promise<void> {
    const handlesOf = (some: readonly Scanned[]): string[] => some.flatMap(({ id }) => held.get(id) ?? []);
    const finished = batch.filter(({ id }) => done.has(id));
    const refused = await deleteAll(sqs, queueUrl, handlesOf(finished));
    for (const { id } of finished) if (!refused.includes(held.get(id) ?? '')) held.delete(id);
    // The longer this has run, the longer the hold, so a message comes round only a few times however long it takes.
    const seconds = Math.min(LONGEST_HOLD_SECONDS, Math.floor((Date.now() - startedAt) / 500));
    if (seconds > LEASE_SECONDS) await hideAll(sqs, queueUrl, handlesOf(batch), seconds);
  }

  async function work(): Promise<void> {
    for (let idle = 0, seen = 0; !failure && held.size < MAX_HELD; seen = visited.size) {
      await pace.ready(stop);
      if (stop.aborted) return;
      const before = performance.now();
      const batch = await receive();
      const fresh = batch.filter(isFresh);
      if (fresh.length > 0) for (const { id } of await scan.visit(fresh)) done.add(id);
      await settle(batch);

      idle = visited.size > seen ? 0 : idle + (performance.now() - before) / 1000;
      // A FIFO queue shows nothing behind a message that is held. Otherwise, wait for what a killed run left in flight.
      const missing = visited.size < expected && !(queueUrl.endsWith('.fifo') && held.size > 0);
      if (missing ? idle > LEASE_SECONDS + 1 : batch.length === 0 || idle > 1) return;
    }
  }

  const wanted = Math.ceil(Math.min(expected / LIMITS.batchEntries, pace.perSecond / 100));
  const workers = Array.from({ length: Math.max(1, Math.min(MAX_WORKERS, wanted)) }, work);
  const note = (error: unknown): void => {
    failure ??= error;
  };
  await Promise.all(workers.map((worker) => worker.catch(note)));
  await hideAll(sqs, queueUrl, [...held.values()], 0).catch(note);
  if (failure) throw failure;
  return {
    unreached: Math.max(0, expected - visited.size),
    undeleted: [...held.keys()].filter((id) => done.has(id)).length,
  };
}
