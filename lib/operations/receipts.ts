// Deleting, hiding and showing messages that were received.

import { setTimeout as sleep } from 'node:timers/promises';
import {
  type BatchResultErrorEntry,
  ChangeMessageVisibilityBatchCommand,
  DeleteMessageBatchCommand,
  type SQSClient,
} from '@aws-sdk/client-sqs';
import { splitBatches } from '../aws/batch';
import { mapConcurrently } from '../util/concurrency';

const ATTEMPTS = 4;
const PARALLEL_CALLS = 8;

type Call = (entries: { Id: string; ReceiptHandle: string }[]) => Promise<{ Failed?: BatchResultErrorEntry[] }>;

/** Gives the handles that SQS would not take. */
export function deleteAll(sqs: SQSClient, QueueUrl: string, handles: readonly string[]): Promise<string[]> {
  return inBatches(handles, (Entries) => sqs.send(new DeleteMessageBatchCommand({ QueueUrl, Entries })));
}

/** Zero seconds shows them at once. One that this fails for shows when its time is up. */
export async function hideAll(
  sqs: SQSClient,
  QueueUrl: string,
  handles: readonly string[],
  seconds: number,
): Promise<void> {
  await inBatches(handles, (entries) => {
    const Entries = entries.map((entry) => ({ ...entry, VisibilityTimeout: seconds }));
    return sqs.send(new ChangeMessageVisibilityBatchCommand({ QueueUrl, Entries }));
  });
}

async function inBatches(handles: readonly string[], call: Call): Promise<string[]> {
  const failed: string[] = [];
  async function attempt(batch: readonly string[], count: number): Promise<void> {
    const { Failed = [] } = await call(batch.map((ReceiptHandle, at) => ({ Id: String(at), ReceiptHandle })));
    const again: string[] = [];
    for (const { Id, SenderFault } of Failed) {
      (SenderFault || count === ATTEMPTS ? failed : again).push(batch[Number(Id)] as string);
    }
    if (again.length === 0) return;
    await sleep(20 * 2 ** count);
    await attempt(again, count + 1);
  }
  await mapConcurrently(
    splitBatches(handles, () => 0, 0),
    PARALLEL_CALLS,
    (batch) => attempt(batch, 1),
  );
  return failed;
}
