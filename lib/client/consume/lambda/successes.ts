// When an invocation fails or times out, Lambda deletes none of its batch. So the handler deletes what succeeded by
// itself, with the right that every function with an SQS event source has.

import { DeleteMessageBatchCommand, type SQSClient } from '@aws-sdk/client-sqs';
import type { SQSRecord } from 'aws-lambda';
import { regionOf } from '../../../aws/addresses';
import { withDeadline } from '../../deadline';
import { causeOf, ReceiptBatcher } from '../receipt-batcher';
import type { ErrorReporter } from '../reporter';
import { sourceUrl } from './event';

/** Short, as a function in a VPC may have no way to SQS, and is billed while it waits. */
const DELETE_MILLIS = 3_000;
const SETTLE_MILLIS = 2 * DELETE_MILLIS;

export class Successes {
  private readonly records = new Map<SQSRecord, string>();
  private readonly deletions: Promise<void>[] = [];
  private batcher: ReceiptBatcher<{ ReceiptHandle: string }> | undefined;

  constructor(
    private readonly queueArn: string,
    private readonly reporter: ErrorReporter,
    private readonly sqsIn: (region: string | undefined) => SQSClient,
  ) {}

  has(record: SQSRecord): boolean {
    return this.records.has(record);
  }

  /** `id` names the message in errors. */
  add(record: SQSRecord, id: string): void {
    this.records.set(record, id);
    this.delete(record, id);
  }

  /** Deletes those that there are, and each one that is added from now on. */
  startDeleting(): void {
    if (this.batcher) return;
    const sqs = this.sqsIn(regionOf(this.queueArn));
    const QueueUrl = sourceUrl(this.queueArn);
    this.batcher = new ReceiptBatcher((Entries) => {
      const command = new DeleteMessageBatchCommand({ QueueUrl, Entries });
      return withDeadline(DELETE_MILLIS, (http) => sqs.send(command, http));
    }, 0);
    for (const [record, id] of this.records) this.delete(record, id);
  }

  /** Resolves once each deletion that was started has ended, well or badly, or after this long. */
  async settled(millis: number): Promise<void> {
    if (this.deletions.length === 0) return;
    const limit = Math.max(0, Math.min(millis, SETTLE_MILLIS));
    await withDeadline(limit, () => Promise.all(this.deletions)).catch((cause: unknown) =>
      this.reporter.reportNew('sqs', 'Could not delete the messages that succeeded in time', undefined, cause),
    );
  }

  private delete({ receiptHandle }: SQSRecord, id: string): void {
    const deletion = this.batcher?.add({ ReceiptHandle: receiptHandle }).then((failure) => {
      if (failure) this.reporter.reportNew('sqs', 'Could not delete it, so it may come back', id, causeOf(failure));
    });
    if (deletion) this.deletions.push(deletion);
  }
}
