import type { SQSClient } from '@aws-sdk/client-sqs';
import type { AttributeValue } from '../attributes';
import type { IdempotencyStore } from '../idempotency/store';
import type { ErrorListener } from './reporter';

export interface Message<Body = string> {
  /** The publisher's id, or what `idOf` gave. With neither it is AWS's, which a duplicate may not share. */
  readonly id: string;
  /** Every attribute but the id. */
  readonly headers: Readonly<Record<string, AttributeValue | undefined>>;
  readonly body: Body;
}

export interface HandlerContext {
  /** Aborted once another consumer may have the message. */
  readonly signal: AbortSignal;
  /** From 1. */
  readonly receiveCount: number;
  readonly groupId: string | undefined;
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
  /** @default console.error */
  readonly onError?: ErrorListener;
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
  /** Takes no more, releases what has not started, and resolves once the rest has finished and been deleted. */
  stop(): Promise<void>;
}
