// Messages on their way to a topic. Those that wait together share a call, and each is retried by itself.
// One entry of a batch can fail while a later one succeeds, so only the first of a FIFO group is ever in flight.

import { PublishBatchCommand, type SNSClient } from '@aws-sdk/client-sns';
import Denque from 'denque';
import { callBatch, type EntryFailure, isPermanent } from '../../aws/batch';
import { LIMITS } from '../../aws/limits';
import { setTraceHeader } from '../../aws/trace-header';
import { backoffMillis } from '../../util/backoff';
import { messageOf, quote } from '../../util/text';
import { onAbort, timeoutError, withDeadline } from '../deadline';
import { PublishError } from '../errors';
import type { Entry as CheckedEntry } from './entry';
import type { Published } from './types';

export interface PublishBatcherOptions {
  readonly sns: SNSClient;
  readonly topicArn: string;
  readonly fifo: boolean;
  readonly maxBytes: number;
  readonly maxAttempts: number;
  /** Without it, each confirmation restarts every message's time, so that a long backlog that moves does not fail. */
  readonly timeoutSeconds?: number | undefined;
}

type Entry = Omit<CheckedEntry, 'room' | 'types'>;

/** Rejects with a `PublishError`, and never throws. */
export type Check = () => Promise<void>;

interface Pending {
  readonly entry: Entry;
  readonly resolve: (published: Published) => void;
  readonly reject: (error: PublishError) => void;
  /** Stops its timer, and takes it from among the unsettled. */
  readonly end: () => void;
  /** If it has a check or an upload: resolves once those are done, or it has failed. */
  prepared?: Promise<void>;
  attempts: number;
  /** An attempt may have succeeded although its reply was lost. */
  inDoubt: boolean;
  /** It has been given up, and has left its group. Whatever still holds it passes over it. */
  failed: boolean;
  lastError?: Error;
  retryTimer?: NodeJS.Timeout;
  /** Tells the upload or the call that carries it that it has been given up. */
  onFailed?: () => void;
}

const MAX_CONCURRENT_CALLS = 16;
const ATTEMPT_MILLIS = 15_000;

export class PublishBatcher {
  private readonly ready = new Denque<Pending>();
  /** For each group with a message under way, those behind it. */
  private readonly groups = new Map<string | undefined, Denque<Pending>>();
  /** For each group, the refusal that its caller cannot have seen yet. */
  private readonly refusals = new Map<string | undefined, unknown>();
  private readonly unsettled = new Set<Pending>();
  private confirmedAt = Number.NEGATIVE_INFINITY;
  private calls = 0;
  private scheduled = false;

  constructor(private readonly options: PublishBatcherOptions) {}

  /** It has its place in its group from now on, however long its check and its upload take. */
  send(entry: Entry, check?: Check, signal?: AbortSignal): Promise<Published> {
    const groupId = entry.request.MessageGroupId;
    if (this.refusals.has(groupId)) return Promise.reject(groupFailed(entry, 'a message', this.refusals.get(groupId)));
    const { timeoutSeconds, maxAttempts } = this.options;
    const end = (): void => {
      clearTimeout(timer);
      forget?.();
      this.unsettled.delete(pending);
    };
    let pending!: Pending;
    const sent = new Promise<Published>((resolve, reject) => {
      pending = { entry, resolve, reject, end, attempts: 0, inDoubt: false, failed: false };
    });
    if (check || entry.upload) pending.prepared = this.prepare(pending, check);
    this.unsettled.add(pending);
    const queued = this.groups.get(groupId);
    if (queued) queued.push(pending);
    else {
      if (this.options.fifo) this.groups.set(groupId, new Denque());
      void this.enqueueIfValid(pending);
    }

    // The default leaves room for the backoff of every attempt.
    const timeoutMillis = (timeoutSeconds ?? Math.max(60, maxAttempts * 5)) * 1000;
    const expire = (): void => {
      const left = timeoutSeconds === undefined ? this.confirmedAt + timeoutMillis - performance.now() : 0;
      if (left > 0) timer = setTimeout(expire, left);
      else this.giveUp(pending, timeoutError(timeoutMillis));
    };
    let timer = setTimeout(expire, timeoutMillis);
    let forget: (() => void) | undefined;
    if (signal) forget = onAbort(signal, () => this.giveUp(pending, signal.reason));
    return sent;
  }

  /** Of a message that never got here. Until its caller can have heard of that, its FIFO group takes no later one. */
  noteRefusal(groupId: string | undefined, error: unknown): void {
    if (!this.options.fifo || this.refusals.has(groupId)) return;
    this.refusals.set(groupId, error);
    void Promise.resolve().then(() => this.refusals.delete(groupId));
  }

  /** Gives what ends the messages that are under way now, and lists the ids of those that it ended. */
  snapshot(): (cause: unknown) => string[] {
    const all = [...this.unsettled];
    return (cause) => {
      const left = all.filter((pending) => this.unsettled.has(pending));
      for (const pending of left) this.giveUp(pending, cause);
      return left.map(({ entry }) => entry.id);
    };
  }

  /** Checks and uploads of one group run side by side. One that fails is a gap in the group, as a failed publish is. */
  private async prepare(pending: Pending, check: Check | undefined): Promise<void> {
    const { upload } = pending.entry;
    try {
      await check?.();
      if (!upload || pending.failed) return;
      const unwanted = new AbortController();
      pending.onFailed = () => unwanted.abort();
      await upload.run(unwanted.signal);
    } catch (error) {
      if (!pending.failed) this.fail(pending, error as PublishError);
    }
  }

  private async enqueueIfValid(pending: Pending): Promise<void> {
    if (pending.prepared) await pending.prepared;
    if (!pending.failed) this.enqueue(pending);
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
      const batch = this.nextBatch();
      if (batch.length === 0) return;
      this.calls++;
      void this.call(batch).finally(() => {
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
      if (next.failed) continue;
      // SNS takes X-Ray's header from the request, so a call carries only one.
      if (batch[0] && batch[0].entry.traceHeader !== next.entry.traceHeader) {
        this.ready.unshift(next);
        break;
      }
      room -= next.entry.bytes;
      batch.push(next);
    }
    return batch;
  }

  private async call(batch: readonly Pending[]): Promise<void> {
    const { sns, topicArn: TopicArn } = this.options;
    const unwanted = new AbortController();
    const onFailed = (): void => {
      if (batch.every(({ failed }) => failed)) unwanted.abort();
    };
    for (const pending of batch) pending.onFailed = onFailed;
    const { traceHeader, inCallerContext = (call) => call() } = (batch[0] as Pending).entry;
    const results = await callBatch(
      batch.map(({ entry }) => entry.request),
      (PublishBatchRequestEntries) => {
        const command = new PublishBatchCommand({ TopicArn, PublishBatchRequestEntries });
        if (traceHeader) setTraceHeader(command, traceHeader);
        return withDeadline(ATTEMPT_MILLIS, (http) => inCallerContext(() => sns.send(command, http)), unwanted.signal);
      },
    );
    for (const [at, { messageId = '', failure }] of results.entries()) {
      const pending = batch[at] as Pending;
      if (pending.failed) continue;
      if (failure) this.retryOrFail(pending, failure);
      else {
        this.confirmedAt = performance.now();
        pending.end();
        pending.resolve({ id: pending.entry.id, messageId });
        this.advanceGroup(pending.entry);
      }
    }
  }

  private retryOrFail(pending: Pending, failure: EntryFailure): void {
    const { entry } = pending;
    const { topicArn, maxAttempts } = this.options;
    const [cause, permanent] = [failure.error, isPermanent(failure)];
    pending.inDoubt ||= failure.kind === 'transient';
    if (++pending.attempts < maxAttempts && !permanent) {
      pending.lastError = cause;
      pending.retryTimer = setTimeout(() => this.enqueue(pending), backoffMillis(pending.attempts, 50, 5_000));
      return;
    }
    const { id } = entry;
    const refused = permanent && !pending.inDoubt;
    const what = refused ? 'refused' : `did not confirm, in ${pending.attempts} attempts,`;
    const message = `${topicArn} ${what} message ${quote(id)}: ${cause.name}: ${messageOf(cause)}`;
    this.fail(
      pending,
      refused ? new PublishError('refused', message, { id, cause }) : unconfirmed(entry, message, cause),
    );
  }

  private giveUp(pending: Pending, cause: unknown): void {
    if (pending.failed || !this.unsettled.has(pending)) return;
    const { entry, lastError } = pending;
    const last = lastError ? ` (last attempt: ${lastError.name}: ${messageOf(lastError)})` : '';
    const message = `${this.options.topicArn} did not confirm message ${quote(entry.id)}: ${messageOf(cause)}${last}`;
    this.fail(pending, unconfirmed(entry, message, cause));
  }

  /** Those behind it in its group fail too, and those before it go on. */
  private fail(pending: Pending, error: PublishError): void {
    const { id, request } = pending.entry;
    pending.failed = true;
    clearTimeout(pending.retryTimer);
    pending.end();
    pending.reject(error);
    pending.onFailed?.();

    const queued = this.groups.get(request.MessageGroupId);
    for (let later = queued?.pop(); later; later = queued?.pop()) {
      if (later === pending) return;
      later.failed = true;
      later.end();
      later.reject(groupFailed(later.entry, quote(id), error));
      later.onFailed?.();
    }
    this.groups.delete(request.MessageGroupId);
  }
}

function groupFailed({ id }: Entry, earlier: string, cause: unknown): PublishError {
  const why = `Not sent, as ${earlier} before it in its group failed. Publish both again, in order.`;
  return new PublishError('group-failed', why, { id, cause });
}

function unconfirmed({ id }: Entry, what: string, cause: unknown): PublishError {
  const message = `${what.replace(/\.$/, '')}. It may have arrived, so publish it again with the same id.`;
  return new PublishError('unconfirmed', message, { id, cause });
}
