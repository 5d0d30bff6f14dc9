// Moves messages from a queue through a fixed number of slots. A lane is what must run in order: a FIFO group, or a
// single message. Each lane is running, ready for a slot, waiting for a duplicate to finish elsewhere, or stalled
// until the idempotency store answers.

import type { SQSClient, Message as SqsMessage } from '@aws-sdk/client-sqs';
import { LIMITS } from '../../aws/limits';
import { backoffMillis } from '../../util/backoff';
import { ConsumeError } from '../errors';
import { type Held, Leases } from './leases';
import { open } from './message';
import { Poller } from './poller';
import type { Process } from './processor';
import type { Reporter } from './reporter';

export interface PumpOptions {
  readonly sqs: SQSClient;
  readonly queueUrl: string;
  readonly concurrency: number;
  readonly prefetch: number;
  readonly leaseSeconds: number;
  readonly reporter: Reporter;
  readonly process: Process;
  retrySeconds(receiveCount: number): number;
}

interface Lane {
  readonly messages: Held[];
  /** How often its first message has found a duplicate in progress, and how often no store. */
  waits: number;
  stalls: number;
}

const MAX_WAITING = 1000;
/** About ten minutes. Then the fault may be the message's own, and it counts as a failure. */
const MAX_STALLS = 45;
const LONGEST_RETRY_SECONDS = 6 * 3600;

export class Pump {
  private readonly leases: Leases;
  private readonly poller: Poller;
  private readonly ready: Lane[] = [];
  private readonly running = new Set<Promise<void>>();
  private readonly waiting = new Map<Lane, NodeJS.Timeout>();
  private readonly stalled = new Set<Lane>();
  /** While a stop waits for its polls, which would take again at once whatever was released. */
  private leaving: Lane[] | undefined;
  private stopping: Promise<void> | undefined;

  constructor(private readonly options: PumpOptions) {
    const { sqs, queueUrl, leaseSeconds, reporter } = options;
    this.leases = new Leases(sqs, queueUrl, leaseSeconds, reporter);
    this.poller = new Poller({ ...options, wanted: (asked) => this.wanted(asked), take: (some) => this.take(some) });
    this.poller.poll();
  }

  stop(): Promise<void> {
    this.stopping ??= (async () => {
      for (const timer of this.waiting.values()) clearTimeout(timer);
      const leaving = [...this.ready.splice(0), ...this.waiting.keys()];
      this.leaving = leaving;
      await this.poller.stop();
      this.leaving = undefined;
      for (const lane of leaving) this.giveBack(lane, 0);
      await Promise.all(this.running);
      await this.leases.close();
    })();
    return this.stopping;
  }

  /** A whole batch where there is room for one, and less only to keep a slot from standing idle. */
  private wanted(asked: number): number {
    const { concurrency, prefetch } = this.options;
    const free = concurrency - this.running.size - this.ready.length - this.stalled.size - asked;
    const room = Math.min(LIMITS.batchEntries, free + prefetch);
    return free > 0 || room === LIMITS.batchEntries ? room : 0;
  }

  /** SQS gives out no more of a group while some of it is in flight, so a group's lane comes from one call. */
  private take(messages: readonly SqsMessage[]): void {
    const fifo = this.options.queueUrl.endsWith('.fifo');
    const lanes = new Map<unknown, Lane>();
    for (const { MessageId = '', Body = '', MessageAttributes = {}, Attributes = {}, ReceiptHandle = '' } of messages) {
      const opened = open({ id: MessageId, body: Body, attributes: MessageAttributes, system: Attributes });
      const key = fifo ? opened.groupId : opened;
      const lane = lanes.get(key) ?? { messages: [], waits: 0, stalls: 0 };
      lanes.set(key, lane);
      lane.messages.push(this.leases.hold(opened, ReceiptHandle));
    }
    for (const lane of lanes.values()) {
      // A lane that was waiting can have taken the slot that the poll was for.
      if (this.options.prefetch === 0 && this.running.size >= this.options.concurrency) this.giveBack(lane, 0);
      else this.offer(lane);
    }
  }

  private offer(lane: Lane): void {
    if (this.stopping) this.giveBack(lane, 0);
    else if (lane.messages.length > 0) this.ready.push(lane);
    this.fill();
  }

  private fill(): void {
    while (this.running.size < this.options.concurrency && this.ready.length > 0) {
      const lane = this.ready.shift() as Lane;
      // Not in this turn: a handler may call `stop`, which must find it running.
      const run = Promise.resolve(lane)
        .then(() => this.step(lane))
        .then((goesOn) => {
          this.running.delete(run);
          if (goesOn) this.offer(lane);
          else this.fill();
          this.poller.poll();
        });
      this.running.add(run);
    }
  }

  /** Runs the lane's first message, and says whether the lane is ready again. */
  private async step(lane: Lane): Promise<boolean> {
    const held = lane.messages[0] as Held;
    if (held.lost.signal.aborted || held.visibleAt <= Date.now()) return this.giveBack(lane, 0);
    try {
      if ((await this.options.process(held.opened, held.lost)) === 'busy') return this.wait(lane);
    } catch (error) {
      this.options.reporter.reportFailure(error, held.opened.message.id);
      const noStore = error instanceof ConsumeError && error.code === 'store' && lane.stalls < MAX_STALLS;
      return noStore ? this.wait(lane, { stalled: true }) : this.giveBack(lane, this.retrySeconds(held));
    }
    this.leases.delete(held);
    lane.messages.shift();
    [lane.waits, lane.stalls] = [0, 0];
    return true;
  }

  /**
   * It stays held: giving it back would use up its receives, and dead-letter it. A stalled lane also keeps another
   * message from being taken in its place, which would fare no better.
   */
  private wait(lane: Lane, { stalled = false } = {}): false {
    if (this.stopping) return this.giveBack(lane, 0);
    if (this.waiting.size >= MAX_WAITING) return this.giveBack(lane, this.options.leaseSeconds);
    const again = (): void => {
      this.waiting.delete(lane);
      this.stalled.delete(lane);
      this.offer(lane);
    };
    if (stalled) this.stalled.add(lane);
    const attempt = stalled ? ++lane.stalls : ++lane.waits;
    this.waiting.set(lane, setTimeout(again, backoffMillis(attempt, 100, stalled ? 20_000 : 2_000)));
    return false;
  }

  /** What follows the first message stays blocked by it in the queue. */
  private giveBack(lane: Lane, seconds: number): false {
    if (this.leaving && seconds === 0) this.leaving.push(lane);
    else for (const [at, held] of lane.messages.splice(0).entries()) this.leases.release(held, at === 0 ? seconds : 0);
    return false;
  }

  private retrySeconds({ opened }: Held): number {
    const { retrySeconds, reporter, leaseSeconds } = this.options;
    try {
      return Math.min(LONGEST_RETRY_SECONDS, Math.max(0, Math.round(retrySeconds(opened.receiveCount)) || 0));
    } catch (cause) {
      reporter.report(reporter.error('handler', 'retrySeconds threw', opened.message.id, cause));
      return leaseSeconds;
    }
  }
}
