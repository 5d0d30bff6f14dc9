// The SQS calls that operations share.

import {
  ChangeMessageVisibilityBatchCommand,
  DeleteMessageBatchCommand,
  GetQueueAttributesCommand,
  type SQSClient,
} from '@aws-sdk/client-sqs';
import { type BatchCall, retryBatch } from '../aws/batch';
import { LIMITS } from '../aws/limits';
import { chunks } from '../util/collections';
import { mapConcurrently } from '../util/concurrency';

/** SQS's counts, which are approximate. */
export type QueueDepth = Readonly<Record<'waiting' | 'inFlight' | 'delayed', number>>;

const PARALLEL_CALLS = 8;

export async function describeQueue(sqs: SQSClient, QueueUrl: string): Promise<{ depth: QueueDepth; hasDlq: boolean }> {
  const { Attributes = {} } = await sqs.send(new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] }));
  const depth = {
    waiting: Number(Attributes.ApproximateNumberOfMessages ?? 0),
    inFlight: Number(Attributes.ApproximateNumberOfMessagesNotVisible ?? 0),
    delayed: Number(Attributes.ApproximateNumberOfMessagesDelayed ?? 0),
  };
  return { depth, hasDlq: Boolean(Attributes.RedrivePolicy) };
}

export function totalDepth({ waiting, inFlight, delayed }: QueueDepth): number {
  return waiting + inFlight + delayed;
}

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
