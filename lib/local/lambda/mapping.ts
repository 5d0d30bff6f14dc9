// An event source mapping: it feeds a queue to a function. One loop collects batches, and several invocations run at once.

import { setTimeout as sleep } from 'node:timers/promises';
import { isObject } from '../../util/json';
import { AwsError, awsErrorOf, integerIn, REGION, unsupported } from '../account';
import { KMS_READ_ACTIONS, SQS_POLLING_ACTIONS } from '../iam/access';
import type { Queue, ReceivedMessage, SqsDependencies } from '../sqs/queue';
import type { StoredMessage } from '../sqs/store';
import { md5, md5OfAttributes, systemAttributes } from '../sqs/wire';
import { INVALID, type LocalFunction, MAX_PAYLOAD_BYTES } from './function';
import type { Functions } from './functions';
import type { InvocationResult } from './instance';

export interface LambdaDependencies extends SqsDependencies {
  readonly functions: Functions;
  readonly maxVisibilitySeconds: number | undefined;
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
  private readonly queue: Queue;
  private readonly target: LocalFunction;
  private readonly batchSize: number;
  private readonly windowMs: number;
  private readonly stopping = new AbortController();
  private readonly running = new Set<Promise<void>>();
  private readonly polling: Promise<void> | undefined;

  constructor(
    private readonly deps: LambdaDependencies,
    private readonly properties: MappingProperties,
  ) {
    const { EventSourceArn, BatchSize = 10, MaximumBatchingWindowInSeconds: window = 0 } = properties;
    const queue = deps.queues.get(EventSourceArn);
    if (!queue) throw unsupported(`the event source ${EventSourceArn}, which is no deployed queue`);
    if (properties.FilterCriteria) throw unsupported('FilterCriteria');
    this.queue = queue;
    this.target = deps.functions.find(properties.FunctionName);
    const seconds = integerIn('MaximumBatchingWindowInSeconds', window, 0, queue.fifo ? 0 : 300, INVALID);
    this.batchSize = integerIn(
      `BatchSize with a window of ${seconds} s`,
      BatchSize,
      1,
      seconds > 0 ? 10_000 : 10,
      INVALID,
    );
    integerIn('MaximumConcurrency', properties.ScalingConfig?.MaximumConcurrency ?? 2, 2, 1000, INVALID);
    this.windowMs = Math.min(seconds * 1000, MAX_WINDOW_MS);
    const { caller, timeoutSeconds } = this.target.version;
    if (queue.number('VisibilityTimeout') < timeoutSeconds) {
      throw new AwsError(INVALID, `The queue's visibility timeout is less than the function's ${timeoutSeconds} s.`);
    }
    for (const action of SQS_POLLING_ACTIONS) deps.access.check(caller, action, queue);
    if (properties.Enabled !== false) this.polling = this.poll();
  }

  get busy(): boolean {
    return this.running.size > 0 || (this.polling !== undefined && this.queueExists && this.queue.depth().all > 0);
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
    return !awsErrorOf(() => this.deps.access.check(this.target.version.caller, action, this.queue, keyActions));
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
      const size = Buffer.byteLength(JSON.stringify(this.recordOf(message))) + RECEIPT_BYTES;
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
    const outcome = await this.target.invoke({ Records: batch.map((message) => this.recordOf(message)) });
    const ids = new Set(batch.map((message) => message.messageId));
    const reports = this.properties.FunctionResponseTypes?.includes('ReportBatchItemFailures') ?? false;
    const failed = this.isAllowed('sqs:DeleteMessage') ? failures(outcome, ids, reports) : ids;
    const { maxVisibilitySeconds } = this.deps;
    for (const { messageId, handle } of batch) {
      if (!failed.has(messageId)) this.queue.delete(handle);
      else if (maxVisibilitySeconds !== undefined) this.queue.shortenVisibility(handle, maxVisibilitySeconds);
    }
  }

  private recordOf(message: StoredMessage & { handle?: string }) {
    const attributes = Object.entries(message.attributes).map(([name, { DataType, StringValue, BinaryValue }]) => [
      name,
      {
        stringValue: StringValue,
        binaryValue: BinaryValue,
        stringListValues: [],
        binaryListValues: [],
        dataType: DataType,
      },
    ]);
    return {
      messageId: message.messageId,
      receiptHandle: message.handle,
      body: message.body,
      attributes: systemAttributes(message),
      messageAttributes: Object.fromEntries(attributes),
      md5OfMessageAttributes: md5OfAttributes(message.attributes),
      md5OfBody: md5(message.body),
      eventSource: 'aws:sqs',
      eventSourceARN: this.queue.arn,
      awsRegion: REGION,
    };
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
