// The messages that this process has received and not yet given up. While SQS answers, each has at least half of
// its lease left.

import { ChangeMessageVisibilityBatchCommand, DeleteMessageBatchCommand, type SQSClient } from '@aws-sdk/client-sqs';
import type { EntryFailure } from '../../aws/batch';
import { CALL_MILLIS, withDeadline } from '../deadline';
import type { DecodedMessage } from './message';
import { causeOf, isStaleReceipt, ReceiptBatcher } from './receipt-batcher';
import type { ErrorReporter } from './reporter';

export interface Lease {
  readonly decoded: DecodedMessage;
  readonly handle: string;
  readonly lost: AbortController;
  visibleAt: number;
  extending?: Promise<void> | undefined;
}

const DELETE_WAIT_MILLIS = 50;

export class Leases {
  private readonly active = new Set<Lease>();
  private readonly settling = new Map<Lease, Promise<void>>();
  private readonly abandoned = new AbortController();
  private readonly deletes: ReceiptBatcher<{ ReceiptHandle: string }>;
  private readonly changes: ReceiptBatcher<{ ReceiptHandle: string; VisibilityTimeout: number }>;
  private readonly heartbeat: NodeJS.Timeout;

  constructor(
    sqs: SQSClient,
    QueueUrl: string,
    private readonly seconds: number,
    private readonly reporter: ErrorReporter,
  ) {
    const { signal } = this.abandoned;
    this.deletes = new ReceiptBatcher((Entries) => {
      const command = new DeleteMessageBatchCommand({ QueueUrl, Entries });
      return withDeadline(CALL_MILLIS, (http) => sqs.send(command, http), signal);
    }, DELETE_WAIT_MILLIS);
    // A heartbeat that hangs must be tried again while there is lease left.
    const changeMillis = Math.min(CALL_MILLIS, Math.max(1500, seconds * 250));
    this.changes = new ReceiptBatcher((Entries) => {
      const command = new ChangeMessageVisibilityBatchCommand({ QueueUrl, Entries });
      return withDeadline(changeMillis, (http) => sqs.send(command, http), signal);
    }, 0);
    this.heartbeat = setInterval(() => this.extendDue(), (seconds * 1000) / 8);
  }

  hold(decoded: DecodedMessage, handle: string): Lease {
    const lease = { decoded, handle, lost: new AbortController(), visibleAt: Date.now() + this.seconds * 1000 };
    this.active.add(lease);
    return lease;
  }

  delete(lease: Lease): void {
    this.settle(lease, 'Could not delete it, so it will come back', () =>
      this.deletes.add({ ReceiptHandle: lease.handle }),
    );
  }

  /** Gives it back to the queue, to be visible after this long. */
  release(lease: Lease, VisibilityTimeout: number): void {
    this.settle(lease, 'Could not release it, so it comes back when its lease ends', async () => {
      // A heartbeat that lands afterwards would undo this.
      await lease.extending;
      if (lease.visibleAt <= Date.now()) return undefined;
      return this.changes.add({ ReceiptHandle: lease.handle, VisibilityTimeout });
    });
  }

  /** Call it once every lease has been deleted or released. */
  async close(): Promise<void> {
    clearInterval(this.heartbeat);
    await this.settled();
  }

  /** Resolves once SQS has answered the deletions and releases so far. */
  async settled(): Promise<void> {
    await Promise.all(this.settling.values());
  }

  /** The messages that are held, or whose deletion or release SQS has not confirmed. */
  unconfirmedIds(): string[] {
    return [...this.active, ...this.settling.keys()].map(({ decoded }) => decoded.message.id);
  }

  /** Ends every call, and leaves the leases to run out. A release could start a handler's message beside it. */
  abandon(reason: Error): void {
    clearInterval(this.heartbeat);
    this.abandoned.abort(reason);
    for (const lease of this.active) lease.lost.abort(reason);
    this.active.clear();
    this.settling.clear();
  }

  private settle(lease: Lease, problem: string, call: () => Promise<EntryFailure | undefined>): void {
    this.active.delete(lease);
    if (this.abandoned.signal.aborted) return;
    const settling = call().then((failure) => {
      if (this.settling.delete(lease) && failure)
        this.reporter.reportNew('sqs', problem, lease.decoded.message.id, causeOf(failure));
    });
    this.settling.set(lease, settling);
  }

  private extendDue(): void {
    const now = Date.now();
    for (const lease of this.active) {
      if (lease.visibleAt <= now) this.lose(lease, undefined);
      else if (lease.visibleAt - now <= this.seconds * 750) lease.extending ??= this.extend(lease);
    }
  }

  private async extend(lease: Lease): Promise<void> {
    const visibleAt = Date.now() + this.seconds * 1000;
    const failure = await this.changes.add({ ReceiptHandle: lease.handle, VisibilityTimeout: this.seconds });
    lease.extending = undefined;
    if (!this.active.has(lease)) return;
    if (!failure) lease.visibleAt = visibleAt;
    else if (isStaleReceipt(failure)) this.lose(lease, causeOf(failure));
    else this.reporter.reportNew('sqs', 'Could not extend its lease', lease.decoded.message.id, causeOf(failure));
  }

  private lose(lease: Lease, cause: unknown): void {
    this.active.delete(lease);
    lease.visibleAt = 0;
    const what =
      'Its lease ran out, and another consumer may have it. Raise leaseSeconds if handlers block the process';
    const error = this.reporter.error('lease-lost', what, lease.decoded.message.id, cause);
    this.reporter.report(error);
    lease.lost.abort(error);
  }
}
