// Runs a queue's messages in a fixed number of slots. A group is what must run in order: a FIFO message group, or a
// single message. Each group is running, ready for a slot, waiting for a duplicate to finish elsewhere, or stalled
// until the idempotency store answers.

import type { Message as SqsMessage } from '@aws-sdk/client-sqs';
import { LIMITS } from '../../aws/limits';
import { backoffMillis } from '../../util/backoff';
import { checkInteger } from '../../util/check-integer';
import { abortable } from '../deadline';
import { ConsumeError } from '../errors';
import { ErrorLog } from './error-log';
import { type Lease, Leases } from './leases';
import { decodeMessage } from './message';
import { Poller, type QueueOptions } from './poller';
import { Prefetch } from './prefetch';
import type { Processor } from './processor';
import { HandlerRun } from './stop-callers';

export interface DispatcherOptions extends QueueOptions {
  readonly concurrency: number;
  readonly prefetch: number;
  readonly rawMessageDelivery?: boolean | undefined;
  readonly process: Processor;
  retrySeconds(receiveCount: number): number;
}

interface MessageGroup {
  readonly messages: Lease[];
  /** How often its first message has found a duplicate in progress, and how often the store was down. */
  waits: number;
  stalls: number;
  /** When it last began to wait for a slot. */
  readyAt: number;
}

const MAX_WAITING = 1000;
/** About ten minutes. Then the fault may be the message's own, and it counts as a failure. */
const MAX_STALLS = 45;
const MAX_RETRY_SECONDS = 6 * 3600;

export class Dispatcher {
  private readonly leases: Leases;
  private readonly errorLog: ErrorLog;
  private readonly poller: Poller;
  private readonly prefetch: Prefetch;
  private readonly sweeps: NodeJS.Timeout;
  private readonly ready: MessageGroup[] = [];
  private readonly running = new Map<Promise<void>, HandlerRun>();
  private readonly waiting = new Map<MessageGroup, NodeJS.Timeout>();
  private readonly stalled = new Set<MessageGroup>();
  /** Groups to release once `stop` has ended the polls, which would otherwise receive them again. */
  private toRelease: MessageGroup[] | undefined;
  private readonly abandoned = new AbortController();
  /** Resolves once nothing is held but what runs. */
  private stopping: Promise<void> | undefined;

  constructor(private readonly options: DispatcherOptions) {
    checkInteger('leaseSeconds', options.leaseSeconds, 2, 3600);
    checkInteger('concurrency', options.concurrency, 1, 10_000);
    this.leases = new Leases(options.sqs, options.queueUrl, options.leaseSeconds, options.reporter);
    this.errorLog = new ErrorLog(options.sqs, options.queueUrl);
    this.prefetch = new Prefetch(options.prefetch, options.leaseSeconds * 1000);
    this.sweeps = setInterval(() => this.releaseUnstarted(), (options.leaseSeconds * 1000) / 8);
    const [capacity, onMessages] = [this.capacity.bind(this), this.onMessages.bind(this)];
    this.poller = new Poller({ ...options, capacity, onMessages });
    this.poller.poll();
  }

  async stop(signal?: AbortSignal): Promise<void> {
    try {
      await abortable(this.drain(HandlerRun.noteStopCall()), signal);
    } catch (cause) {
      const error = this.options.reporter.aborted(this.leases.unconfirmedIds(), cause);
      this.leases.abandon(error);
      this.abandoned.abort(error);
      if (error.ids.length > 0) throw error;
    }
    await this.errorLog.settled(Infinity, signal);
  }

  private async drain(forHandler: boolean): Promise<void> {
    const drained = this.stopTaking().then(async () => {
      // An aborted `stop` has reported what was running.
      await abortable(Promise.all(this.running.keys()), this.abandoned.signal).catch(() => {});
      await this.leases.close();
    });
    await (forHandler ? Promise.race([drained, this.drainOthers()]) : drained);
  }

  /** Waits for all but the handlers that wait for a `stop`. */
  private async drainOthers(): Promise<void> {
    await this.stopTaking();
    await Promise.all([...this.running].map(([ended, { waitsForStop }]) => Promise.race([ended, waitsForStop])));
    await this.leases.settled();
  }

  private stopTaking(): Promise<void> {
    this.stopping ??= (async () => {
      clearInterval(this.sweeps);
      for (const timer of this.waiting.values()) clearTimeout(timer);
      const toRelease = [...this.ready.splice(0), ...this.waiting.keys()];
      this.toRelease = toRelease;
      await this.poller.stop();
      this.toRelease = undefined;
      for (const group of toRelease) this.release(group, 0);
    })();
    return this.stopping;
  }

  /** Another consumer may have a slot for what has waited a whole lease here. */
  private releaseUnstarted(): void {
    const cutoff = Date.now() - this.options.leaseSeconds * 1000;
    while ((this.ready[0]?.readyAt ?? Infinity) <= cutoff) {
      this.prefetch.suspend();
      this.release(this.ready.shift() as MessageGroup, 0);
    }
  }

  /** A whole batch where there is room for one, and less only to keep a slot from standing idle. */
  private capacity(requested: number): number {
    const { concurrency } = this.options;
    const prefetch = this.prefetch.allowance(this.running.size >= concurrency);
    const free = concurrency - this.running.size - this.ready.length - this.stalled.size - requested;
    const room = Math.min(LIMITS.batchEntries, free + prefetch);
    return free > 0 || room === LIMITS.batchEntries ? room : 0;
  }

  /** SQS gives out no more of a group while some of it is in flight, so a whole group comes from one call. */
  private onMessages(messages: readonly SqsMessage[]): void {
    const fifo = this.options.queueUrl.endsWith('.fifo');
    const groups = new Map<unknown, MessageGroup>();
    for (const { MessageId = '', Body = '', MessageAttributes = {}, Attributes = {}, ReceiptHandle = '' } of messages) {
      const received = { id: MessageId, body: Body, attributes: MessageAttributes, system: Attributes };
      const decoded = decodeMessage(received, this.options.rawMessageDelivery);
      const key = fifo ? decoded.metadata.groupId : decoded;
      const group = groups.get(key) ?? { messages: [], waits: 0, stalls: 0, readyAt: 0 };
      groups.set(key, group);
      group.messages.push(this.leases.hold(decoded, ReceiptHandle));
    }
    for (const group of groups.values()) {
      // A group that was waiting can have taken the slot that the poll was for.
      if (this.options.prefetch === 0 && this.running.size >= this.options.concurrency) this.release(group, 0);
      else this.enqueue(group);
    }
  }

  private enqueue(group: MessageGroup): void {
    group.readyAt = Date.now();
    if (this.stopping) this.release(group, 0);
    else if (group.messages.length > 0) this.ready.push(group);
    this.fillSlots();
  }

  private fillSlots(): void {
    while (this.running.size < this.options.concurrency && this.ready.length > 0) {
      const group = this.ready.shift() as MessageGroup;
      const handlerRun = new HandlerRun();
      // Not in this turn: a handler may call `stop`, which must find it running.
      const run = Promise.resolve(group)
        .then(() => handlerRun.run(() => this.runFirst(group)))
        .then((ready) => {
          this.running.delete(run);
          if (ready) this.prefetch.onFinished();
          if (ready) this.enqueue(group);
          else this.fillSlots();
          this.poller.poll();
        });
      this.running.set(run, handlerRun);
    }
  }

  /** Runs the group's first message, and says whether the group is ready again. */
  private async runFirst(group: MessageGroup): Promise<boolean> {
    const lease = group.messages[0] as Lease;
    if (lease.lost.signal.aborted || lease.visibleAt <= Date.now()) return this.release(group, 0);
    try {
      if ((await this.options.process(lease.decoded, lease.lost)) === 'busy') return this.defer(group);
    } catch (error) {
      const failure = this.options.reporter.reportFailure(error, lease.decoded.message.id);
      const storeDown = error instanceof ConsumeError && error.code === 'store' && group.stalls < MAX_STALLS;
      if (storeDown) return this.defer(group, { stalled: true });
      if (!this.abandoned.signal.aborted) this.errorLog.record(lease.decoded, failure);
      return this.release(group, this.retrySeconds(lease));
    }
    this.leases.delete(lease);
    group.messages.shift();
    [group.waits, group.stalls] = [0, 0];
    return true;
  }

  /**
   * The group keeps its leases: releasing it would use up its receives, and dead-letter it. A stalled group also keeps another
   * message from being taken in its place, which would fare no better.
   */
  private defer(group: MessageGroup, { stalled = false } = {}): false {
    if (this.stopping) return this.release(group, 0);
    if (this.waiting.size >= MAX_WAITING) return this.release(group, this.options.leaseSeconds);
    const retry = (): void => {
      this.waiting.delete(group);
      this.stalled.delete(group);
      this.enqueue(group);
    };
    if (stalled) this.stalled.add(group);
    const attempt = stalled ? ++group.stalls : ++group.waits;
    this.waiting.set(group, setTimeout(retry, backoffMillis(attempt, 100, stalled ? 20_000 : 2_000)));
    return false;
  }

  /** What follows the first message stays blocked by it in the queue. */
  private release(group: MessageGroup, seconds: number): false {
    if (this.toRelease && seconds === 0) this.toRelease.push(group);
    else
      for (const [at, lease] of group.messages.splice(0).entries()) this.leases.release(lease, at === 0 ? seconds : 0);
    return false;
  }

  private retrySeconds({ decoded }: Lease): number {
    const { retrySeconds, reporter, leaseSeconds } = this.options;
    try {
      return Math.min(MAX_RETRY_SECONDS, Math.max(0, Math.round(retrySeconds(decoded.metadata.receiveCount)) || 0));
    } catch (cause) {
      reporter.reportNew('handler', 'retrySeconds threw', decoded.message.id, cause);
      return leaseSeconds;
    }
  }
}
