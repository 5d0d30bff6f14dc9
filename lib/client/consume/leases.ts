// The messages that this process has received and not yet given up. While SQS answers, each has at least half of
// its lease left.

import { ChangeMessageVisibilityBatchCommand, DeleteMessageBatchCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { Batcher, type EntryFailure } from './batcher';
import type { Opened } from './message';
import type { Reporter } from './reporter';

export interface Held {
  readonly opened: Opened;
  readonly handle: string;
  readonly lost: AbortController;
  visibleAt: number;
  extending?: Promise<void> | undefined;
}

const DELETE_WAIT_MILLIS = 50;

export class Leases {
  private readonly held = new Set<Held>();
  private readonly ending = new Set<Promise<void>>();
  private readonly deletes: Batcher<{ ReceiptHandle: string }>;
  private readonly changes: Batcher<{ ReceiptHandle: string; VisibilityTimeout: number }>;
  private readonly heartbeat: NodeJS.Timeout;

  constructor(
    sqs: SQSClient,
    QueueUrl: string,
    private readonly seconds: number,
    private readonly reporter: Reporter,
  ) {
    this.deletes = new Batcher(
      (Entries) => sqs.send(new DeleteMessageBatchCommand({ QueueUrl, Entries })),
      DELETE_WAIT_MILLIS,
    );
    this.changes = new Batcher((Entries) => {
      // A heartbeat that hangs must be tried again while there is lease left.
      const abortSignal = AbortSignal.timeout(Math.max(1500, seconds * 250));
      return sqs.send(new ChangeMessageVisibilityBatchCommand({ QueueUrl, Entries }), { abortSignal });
    }, 0);
    this.heartbeat = setInterval(() => this.beat(), (seconds * 1000) / 8);
  }

  hold(opened: Opened, handle: string): Held {
    const held = { opened, handle, lost: new AbortController(), visibleAt: Date.now() + this.seconds * 1000 };
    this.held.add(held);
    return held;
  }

  delete(held: Held): void {
    this.end(held, 'Could not delete it, so it will come back', () => this.deletes.add({ ReceiptHandle: held.handle }));
  }

  /** Gives it back to the queue, to be visible after this long. */
  release(held: Held, VisibilityTimeout: number): void {
    this.end(held, 'Could not release it, so it comes back when its lease ends', async () => {
      // A heartbeat that lands afterwards would undo this.
      await held.extending;
      if (held.visibleAt <= Date.now()) return undefined;
      return this.changes.add({ ReceiptHandle: held.handle, VisibilityTimeout });
    });
  }

  /** Once nothing is held. */
  async close(): Promise<void> {
    clearInterval(this.heartbeat);
    await Promise.all(this.ending);
  }

  private end(held: Held, problem: string, call: () => Promise<EntryFailure | undefined>): void {
    this.held.delete(held);
    const ending = call().then((failure) => {
      this.ending.delete(ending);
      if (failure) this.reporter.report(this.reporter.error('sqs', problem, held.opened.message.id, failure.cause));
    });
    this.ending.add(ending);
  }

  private beat(): void {
    const now = Date.now();
    for (const held of this.held) {
      if (held.visibleAt <= now) this.lose(held, undefined);
      else if (held.visibleAt - now <= this.seconds * 750) held.extending ??= this.extend(held);
    }
  }

  private async extend(held: Held): Promise<void> {
    const visibleAt = Date.now() + this.seconds * 1000;
    const failure = await this.changes.add({ ReceiptHandle: held.handle, VisibilityTimeout: this.seconds });
    held.extending = undefined;
    if (!this.held.has(held)) return;
    if (!failure) held.visibleAt = visibleAt;
    else if (failure.refused) this.lose(held, failure.cause);
    else {
      this.reporter.report(
        this.reporter.error('sqs', 'Could not extend its lease', held.opened.message.id, failure.cause),
      );
    }
  }

  private lose(held: Held, cause: unknown): void {
    this.held.delete(held);
    held.visibleAt = 0;
    const what =
      'Its lease ran out, and another consumer may have it. Raise leaseSeconds if handlers block the process';
    const error = this.reporter.error('lease-lost', what, held.opened.message.id, cause);
    this.reporter.report(error);
    held.lost.abort(error);
  }
}
