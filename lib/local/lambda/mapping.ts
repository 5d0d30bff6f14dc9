// An event source mapping: it feeds a queue to a function. One loop collects batches, and several invocations run at once.

import { setTimeout as sleep } from 'node:timers/promises';
import { KEEPS_FAILURES } from '../../formats/event-source';
import { ENVIRONMENT } from '../../formats/settings';
import { isObject } from '../../util/json';
import { AwsError, integerIn, unsupported } from '../account';
import { KMS_READ_ACTIONS, SQS_POLLING_ACTIONS } from '../iam/access';
import type { Queue, ReceivedMessage } from '../sqs/queue';
import type { StoredMessage } from '../sqs/store';
import type { AsynchronousDependencies } from './asynchronous';
import { INVALID, type LocalFunction, MAX_PAYLOAD_BYTES } from './function';
import type { InvocationResult } from './protocol';
import { recordOf } from './record';

export interface LambdaDependencies extends AsynchronousDependencies {
  /** By queue ARN. Each gets its queue's messages in place of the deployed function. */
  readonly attached: Map<string, Consumer>;
  readonly maxVisibilitySeconds?: number | undefined;
  readonly maxBatchWindowMs?: number | undefined;
  readonly maxReceives?: number | undefined;
  readonly holdMs?: number | undefined;
}

/** What a mapping needs of a function. */
export interface Consumer extends Pick<LocalFunction, 'name' | 'invoke'> {
  readonly version: Pick<LocalFunction['version'], 'caller' | 'timeoutSeconds' | 'concurrency'>;
}

export interface MappingProperties {
  readonly EventSourceArn: string;
  readonly FunctionName: string;
  readonly Enabled?: boolean;
  readonly BatchSize?: number;
  readonly MaximumBatchingWindowInSeconds?: number;
  readonly FunctionResponseTypes?: readonly string[];
  readonly ScalingConfig?: { readonly MaximumConcurrency?: number };
  readonly FilterCriteria?: unknown;
}

const MAX_WINDOW_MS = 1000;
const POLL_MS = 1000;
/** Room for what a record gains when it is received: its handle, counts and times. */
const RECEIPT_BYTES = 400;

export class Mapping {
  readonly queue: Queue;
  readonly deployed: Consumer;
  /** It feeds a router's hold queue to its verifier. */
  readonly isHold: boolean;
  /** The handles of the packs that the verifier gave back. */
  private readonly returned: string[] = [];
  private readonly batchSize: number;
  private readonly windowMs: number;
  private readonly stopping = new AbortController();
  private readonly running = new Set<Promise<void>>();
  private readonly polling: Promise<void> | undefined;

  constructor(
    private readonly deps: LambdaDependencies,
    private readonly properties: MappingProperties,
    consumer?: Consumer,
  ) {
    const { EventSourceArn, BatchSize = 10, MaximumBatchingWindowInSeconds: window = 0 } = properties;
    const queue = deps.queues.get(EventSourceArn);
    if (!queue) throw unsupported(`the event source ${EventSourceArn}, which is no deployed queue`);
    if (properties.FilterCriteria) throw unsupported('FilterCriteria');
    this.queue = queue;
    const deployed = consumer ? undefined : deps.functions.find(properties.FunctionName);
    this.deployed = consumer ?? (deployed as LocalFunction);
    this.isHold = deployed?.version.env[ENVIRONMENT.holdQueue] === queue.url;
    const seconds = integerIn('MaximumBatchingWindowInSeconds', window, 0, queue.fifo ? 0 : 300, INVALID);
    this.batchSize = integerIn(
      `BatchSize with a window of ${seconds} s`,
      BatchSize,
      1,
      seconds > 0 ? 10_000 : 10,
      INVALID,
    );
    integerIn('MaximumConcurrency', properties.ScalingConfig?.MaximumConcurrency ?? 2, 2, 1000, INVALID);
    this.windowMs = Math.min(this.isHold ? 0 : seconds * 1000, deps.maxBatchWindowMs ?? MAX_WINDOW_MS);
    const { caller, timeoutSeconds } = this.deployed.version;
    if (queue.number('VisibilityTimeout') < timeoutSeconds) {
      throw new AwsError(INVALID, `The queue's visibility timeout is less than the function's ${timeoutSeconds} s.`);
    }
    for (const action of SQS_POLLING_ACTIONS) deps.access.check(caller, action, queue);
    if (properties.Enabled !== false) this.polling = this.poll();
  }

  get target(): Consumer {
    return this.deps.attached.get(this.queue.arn) ?? this.deployed;
  }

  get enabled(): boolean {
    return this.polling !== undefined && !this.stopping.signal.aborted;
  }

  get busy(): boolean {
    return this.running.size > 0 || (this.polling !== undefined && this.queueExists && this.queue.depth().all > 0);
  }

  /** Whether packs wait for a reading of SNS. */
  get hasWaiting(): boolean {
    return this.returned.length > 0 || this.queue.depth().delayed > 0;
  }

  /** Ends the wait of the packs that were sent by this time, and of those that came back. */
  release(sentBy: number): void {
    for (const handle of this.returned.splice(0)) this.queue.shortenVisibility(handle, 0);
    this.queue.skipDelays(sentBy);
  }

  /** Takes no more messages. Resolves when those it has taken are done. */
  async stop(): Promise<void> {
    this.stopping.abort();
    await this.polling;
    await Promise.all(this.running);
  }

  private get queueExists(): boolean {
    return this.deps.queues.get(this.queue.arn) === this.queue;
  }

  private isAllowed(action: string, keyActions?: readonly string[]): boolean {
    return this.deps.access.allows(this.target.version.caller, action, this.queue, keyActions);
  }

  private async poll(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      const { concurrency } = this.target.version;
      if (!this.queueExists || concurrency === 0 || !this.isAllowed('sqs:ReceiveMessage', KMS_READ_ACTIONS)) {
        await sleep(POLL_MS, undefined, { signal }).catch(() => {});
      } else if (
        this.running.size >= Math.min(concurrency, this.properties.ScalingConfig?.MaximumConcurrency ?? concurrency)
      ) {
        await Promise.race(this.running);
      } else {
        const batch = await this.collectBatch(signal);
        if (batch.length === 0) continue;
        const invocation: Promise<void> = this.process(batch).finally(() => this.running.delete(invocation));
        this.running.add(invocation);
      }
    }
  }

  private async collectBatch(signal: AbortSignal): Promise<ReceivedMessage[]> {
    let bytes = 0;
    let full = false;
    const fits = (message: StoredMessage) => {
      const size = Buffer.byteLength(JSON.stringify(recordOf(message, this.queue.arn))) + RECEIPT_BYTES;
      full ||= bytes > 0 && bytes + size > MAX_PAYLOAD_BYTES;
      bytes += size;
      return !full;
    };
    const batch = await this.queue.receive({ max: this.batchSize, waitMs: POLL_MS, signal, fits });
    // A message must not become visible again while it waits in the batch.
    const end = Date.now() + Math.min(this.windowMs, this.queue.number('VisibilityTimeout') * 500);
    while (batch.length > 0 && batch.length < this.batchSize && !full && !signal.aborted && Date.now() < end) {
      batch.push(
        ...(await this.queue.receive({ max: this.batchSize - batch.length, waitMs: end - Date.now(), signal, fits })),
      );
    }
    return batch;
  }

  private async process(batch: readonly ReceivedMessage[]): Promise<void> {
    const { target, queue } = this;
    const outcome = await target.invoke({ Records: batch.map((message) => recordOf(message, queue.arn)) });
    const ids = new Set(batch.map((message) => message.messageId));
    const reports =
      this.properties.FunctionResponseTypes?.includes('ReportBatchItemFailures') ||
      // An attached `sqsHandler`. Deployed, it would have deleted the others and failed, to the same end.
      KEEPS_FAILURES in Object(outcome.result);
    const failed = this.isAllowed('sqs:DeleteMessage') ? failures(outcome, ids, reports) : ids;
    const { maxVisibilitySeconds, maxReceives = Infinity } = this.deps;
    for (const { messageId, handle, receives, body } of batch) {
      if (!failed.has(messageId)) queue.delete(handle);
      else if (this.isHold) this.returned.push(handle);
      else if (receives >= maxReceives && !queue.redrive) {
        queue.delete(handle);
        this.deps.emit({
          type: 'abandoned',
          queueName: queue.name,
          functionName: target.name,
          body,
          error: outcome.error,
        });
      } else if (maxVisibilitySeconds !== undefined) this.queue.shortenVisibility(handle, maxVisibilitySeconds);
    }
  }
}

/** The ids that stay in the queue. A report that Lambda cannot read fails the whole batch. */
function failures(
  { result, error }: InvocationResult,
  all: ReadonlySet<string>,
  reports: boolean,
): ReadonlySet<unknown> {
  if (error !== undefined) return all;
  if (!reports || result === undefined || result === null) return new Set();
  const items = isObject(result) ? (result.batchItemFailures ?? []) : undefined;
  if (!Array.isArray(items)) return all;
  const ids = items.map((item) => item?.itemIdentifier);
  return ids.every((id) => all.has(id)) ? new Set(ids) : all;
}
