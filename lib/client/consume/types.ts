import type { SQSClient } from '@aws-sdk/client-sqs';
import type { AttributeValue } from '../attributes';
import type { AbortOptions } from '../deadline';
import type { IdempotencyStore } from '../idempotency/store';
import type { OffloadOptions } from '../offload/s3';
import type { ErrorListener } from './reporter';

export interface Message<Body = string> {
  /** The publisher's id, or what `idOf` gave. With neither it is AWS's, which a duplicate may not share. */
  readonly id: string;
  /** Every attribute but the id. */
  readonly headers: Readonly<Record<string, AttributeValue | undefined>>;
  readonly body: Body;
}

export interface MessageMetadata {
  /** From 1. */
  readonly receiveCount: number;
  readonly groupId: string | undefined;
  /** From the envelope. Raw delivery has none. */
  readonly subject?: string | undefined;
  /** When SNS took the message, in ISO 8601. From the envelope. */
  readonly timestamp?: string | undefined;
  /** From the envelope. */
  readonly topicArn?: string | undefined;
  /** X-Ray's `AWSTraceHeader`. */
  readonly traceHeader?: string | undefined;
  /** The SQS attributes beside an envelope, such as a dead letter's `ErrorCode`. */
  readonly transportAttributes?: Message['headers'] | undefined;
}

export interface HandlerContext extends MessageMetadata {
  /** Aborted once another consumer may have the message: on a lost lease, a timeout or an aborted `stop`. */
  readonly signal: AbortSignal;
}

export interface ConsumerOffloadOptions extends OffloadOptions {
  /** The names of the only buckets that it reads. */
  readonly buckets: readonly string[];
}

export interface HandlerOptions<Body = string> {
  /** The message is deleted when this returns, and comes back if it throws. */
  readonly handler: (message: Message<Body>, context: HandlerContext) => unknown;
  /**
   * Such as `JSON.parse`.
   * @default - the body is the string that was sent
   */
  readonly parse?: (body: string) => Body | Promise<Body>;
  /**
   * Runs the handler once for each id.
   * @default - the handler also gets duplicates
   */
  readonly idempotency?: IdempotencyStore;
  /**
   * The id to go by, for other producers' messages. Where it gives `undefined`, the publisher's counts.
   * @default - none
   */
  readonly idOf?: (message: Message<NoInfer<Body>>) => string | undefined;
  /**
   * How many handlers run at once.
   * @default 10
   */
  readonly concurrency?: number;
  /**
   * After this long the handler's `signal` aborts, its slot is freed and the message is retried.
   * @default - no limit, and a handler that runs very long is reported as `slow`
   */
  readonly timeoutSeconds?: number;
  /**
   * The subscription's setting. With `true` no body is unwrapped, and with `false` every SNS envelope is.
   * @default - an envelope is unwrapped unless it comes with a producer's attribute
   */
  readonly rawMessageDelivery?: boolean;
  /**
   * Fetches a body that its publisher put in S3.
   * @default - nothing is fetched
   */
  readonly offload?: ConsumerOffloadOptions;
  /** @default console.error */
  readonly onError?: ErrorListener;
}

export interface SqsHandlerOptions<Body = string> extends HandlerOptions<Body> {
  /**
   * Whether every event source of the function has this on. A failed message then costs no invocation error.
   * @default - known only for the queue of a `function` destination
   */
  readonly reportBatchItemFailures?: boolean;
}

export interface ConsumeOptions<Body = string> extends HandlerOptions<Body> {
  readonly queueUrl: string;
  /**
   * How many messages may be held beyond those that run. With 0, a message is taken only for a free slot.
   * @default 10
   */
  readonly prefetch?: number;
  /**
   * How soon the messages of a crashed process come back. A heartbeat renews it, so handlers may take longer.
   * @default 30
   */
  readonly leaseSeconds?: number;
  /**
   * How long a message waits after a failure.
   * @default - about 2, 6, 18 seconds and so on, up to 15 minutes
   */
  readonly retrySeconds?: (receiveCount: number) => number;
  /** @default - a client for the queue's region */
  readonly sqs?: SQSClient;
}

export interface Consumer {
  /** Once the signal aborts, it gives up what is left, and rejects with a `ConsumeError` that has their `ids`. */
  stop(options: AbortOptions | undefined): Promise<void>;
  /** Takes no more, releases what has not started, and resolves once the rest has finished and been deleted. */
  stop(): Promise<void>;
}
