// Messages on their way to a topic. Those that wait together share a call, and each is retried by itself.
// One entry of a batch can fail while a later one succeeds, so only the first of a FIFO group is ever in flight.

import { PublishBatchCommand, type SNSClient } from '@aws-sdk/client-sns';
import Denque from 'denque';
import { callBatch, type EntryFailure, isPermanent } from '../../aws/batch';
import { LIMITS } from '../../aws/limits';
import { backoffMillis } from '../../util/backoff';
import { messageOf, quote } from '../../util/text';
import { PublishError } from '../errors';
import type { Entry } from './entry';
import type { Published } from './types';

export interface PublishBatcherOptions {
  readonly sns: SNSClient;
  readonly topicArn: string;
  readonly fifo: boolean;
  readonly maxBytes: number;
  readonly maxAttempts: number;
}

interface Pending {
  readonly entry: Entry;
  readonly resolve: (published: Published) => void;
  readonly reject: (error: PublishError) => void;
  /** Resolves to `true` if it may be sent. */
  readonly valid: Promise<unknown>;
  attempts: number;
  /** An attempt may have succeeded although its reply was lost. */
  inDoubt: boolean;
}

const MAX_CONCURRENT_CALLS = 16;

export class PublishBatcher {
  private readonly ready = new Denque<Pending>();
  /** For each group with a message under way, those behind it. */
  private readonly groups = new Map<string | undefined, Denque<Pending>>();
  private calls = 0;
  private scheduled = false;

  constructor(private readonly options: PublishBatcherOptions) {}

  /** It has its place in its group from now on, however long its check takes. */
  send(entry: Entry, check: Promise<void> = Promise.resolve()): Promise<Published> {
    return new Promise((resolve, reject) => {
      const valid = check.then(() => true).catch(reject);
      const pending = { entry, resolve, reject, valid, attempts: 0, inDoubt: false };
      const queued = this.groups.get(entry.request.MessageGroupId);
      if (queued) return queued.push(pending);
      if (this.options.fifo) this.groups.set(entry.request.MessageGroupId, new Denque());
      void this.enqueueIfValid(pending);
    });
  }

  private async enqueueIfValid(pending: Pending): Promise<void> {
    if (await pending.valid) this.enqueue(pending);
    else this.advanceGroup(pending.entry);
  }

  private advanceGroup({ request }: Entry): void {
    const next = this.groups.get(request.MessageGroupId)?.shift();
    if (next) void this.enqueueIfValid(next);
    else this.groups.delete(request.MessageGroupId);
  }

  /** Waits only for the end of this turn of the event loop, in which other calls may join. */
  private enqueue(pending: Pending): void {
    this.ready.push(pending);
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => {
      this.scheduled = false;
      this.startCalls();
    });
  }

  private startCalls(): void {
    while (this.calls < MAX_CONCURRENT_CALLS && this.ready.length > 0) {
      this.calls++;
      void this.call(this.nextBatch()).finally(() => {
        this.calls--;
        this.startCalls();
      });
    }
  }

  private nextBatch(): Pending[] {
    const batch: Pending[] = [];
    let room = this.options.maxBytes;
    while (batch.length < LIMITS.batchEntries && (this.ready.peekFront()?.entry.bytes ?? Infinity) <= room) {
      const next = this.ready.shift() as Pending;
      room -= next.entry.bytes;
      batch.push(next);
    }
    return batch;
  }

  private async call(batch: readonly Pending[]): Promise<void> {
    const { sns, topicArn: TopicArn } = this.options;
    const results = await callBatch(
      batch.map(({ entry }) => entry.request),
      (PublishBatchRequestEntries) => sns.send(new PublishBatchCommand({ TopicArn, PublishBatchRequestEntries })),
    );
    for (const [at, { messageId = '', failure }] of results.entries()) {
      const pending = batch[at] as Pending;
      if (failure) this.retryOrFail(pending, failure);
      else {
        pending.resolve({ id: pending.entry.id, messageId });
        this.advanceGroup(pending.entry);
      }
    }
  }

  private retryOrFail(pending: Pending, failure: EntryFailure): void {
    const { entry, reject } = pending;
    const { topicArn, maxAttempts } = this.options;
    const [cause, permanent] = [failure.error, isPermanent(failure)];
    pending.inDoubt ||= failure.kind === 'transient';
    if (++pending.attempts < maxAttempts && !permanent) {
      setTimeout(() => this.enqueue(pending), backoffMillis(pending.attempts, 50, 5_000));
      return;
    }
    const { id } = entry;
    const refused = permanent && !pending.inDoubt;
    const what = refused ? 'refused' : `did not confirm, in ${pending.attempts} attempts,`;
    const message = `${topicArn} ${what} message ${quote(id)}: ${cause.name}: ${messageOf(cause)}`;
    const error = new PublishError(refused ? 'refused' : 'unconfirmed', message, { id, cause });
    reject(error);

    const queued = this.groups.get(entry.request.MessageGroupId);
    this.groups.delete(entry.request.MessageGroupId);
    for (let later = queued?.shift(); later; later = queued?.shift()) {
      const why = `Not sent, as ${quote(id)} before it in its group failed. Publish both again, in order.`;
      later.reject(new PublishError('group-failed', why, { id: later.entry.id, cause: error }));
    }
  }
}
