// The SQS calls that operations share.

import { ChangeMessageVisibilityBatchCommand, DeleteMessageBatchCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { type BatchCall, retryBatch } from '../../aws/batch';
import { LIMITS } from '../../aws/limits';
import { chunks } from '../../util/collections';
import { mapConcurrently } from '../../util/concurrency';

const PARALLEL_CALLS = 8;

/** Returns the receipt handles that SQS refused. */
export function deleteMessages(sqs: SQSClient, QueueUrl: string, handles: string[]): Promise<string[]> {
  return inBatches(handles, (Entries) => sqs.send(new DeleteMessageBatchCommand({ QueueUrl, Entries })));
}

/** Zero seconds makes the messages visible at once. One that SQS refuses keeps its earlier timeout. */
export async function setVisibility(
  sqs: SQSClient,
  QueueUrl: string,
  handles: string[],
  seconds: number,
): Promise<void> {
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
