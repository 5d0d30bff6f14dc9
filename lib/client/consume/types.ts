import type { SQSClient } from '@aws-sdk/client-sqs';
import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Context } from 'aws-lambda';
import type { AttributeValue } from '../../routes/attributes';
import type { HeaderDeclarations, Headers, HeaderValues, KnownType, RouteTable } from '../../routes/types';
import type { AbortOptions } from '../deadline';
import type { IdempotencyStore } from '../idempotency/store';
import type { OffloadOptions } from '../offload/s3';
import type { KnownSchemas, Schemas } from '../schemas';
import type { ErrorListener } from './reporter';

type Attributes = Readonly<Record<string, AttributeValue | undefined>>;

export interface Message<Body = string, Values = Attributes> {
  /** The publisher's id, or what `idOf` gave. With neither it is AWS's, which a duplicate may not share. */
  readonly id: string;
  /** Every attribute but the id. With `routes`, the table's headers are among them, as the router reads them. */
  readonly headers: Values;
  readonly body: Body;
}

/** The message of any consumer, whatever its options. */
export type AnyMessage = Message<unknown, Headers>;

/** What a consumer with `handlers` or `schemas` is given. */
export interface TypedMessage<Type extends string = string, Body = string, Values = Attributes>
  extends Message<Body, Values> {
  /** The value of the type header. */
  readonly type: Type;
}

type HeadersOf<Routes> = Routes extends { readonly headers: infer H extends HeaderDeclarations }
  ? string extends keyof H
    ? Readonly<Record<string, AttributeValue | boolean | undefined>>
    : HeaderValues<H>
  : Attributes;

/** The types of message that a table lists. */
export type TypeOf<Routes> =
  Routes extends RouteTable<infer H, string, string, infer TypeHeader> ? KnownType<H, TypeHeader> : string;

/** For several types, a union that `type` tells apart. */
type MessageOfType<Type, Body, Routes, S> = Type extends string
  ? TypedMessage<
      Type,
      S extends Schemas ? (Type extends keyof S ? StandardSchemaV1.InferOutput<S[Type]> : Body) : Body,
      HeadersOf<Routes>
    >
  : never;

type MessageOf<Body, Routes, S> = S extends Schemas
  ? MessageOfType<keyof S, Body, Routes, S>
  : Message<Body, HeadersOf<Routes>>;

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
  readonly transportAttributes?: Attributes | undefined;
}

export interface HandlerContext extends MessageMetadata {
  /** Aborted once another consumer may have the message: on a lost lease, a timeout or an aborted `stop`. */
  readonly signal: AbortSignal;
}

export interface SqsHandlerContext extends HandlerContext {
  /** What Lambda gave the function. A unit test may give none. */
  readonly lambdaContext: Context | undefined;
}

export interface ConsumerOffloadOptions extends OffloadOptions {
  /** The names of the only buckets that it reads. */
  readonly buckets: readonly string[];
}

interface OneHandler<Body, Routes, S, C> {
  /** The message is deleted when this returns, and comes back if it throws. */
  readonly handler: (message: MessageOf<Body, Routes, S>, context: C) => unknown;
  readonly handlers?: undefined;
}

interface HandlersByType<Body, Routes, S, Type extends string, C> {
  /** A handler for each type. A message of any other type, or of none, fails. */
  readonly handlers: {
    readonly [Each in Type]?: (message: NoInfer<MessageOfType<Each, Body, Routes, S>>, context: C) => unknown;
  };
  readonly handler?: undefined;
}

interface MessageOptions<Body, Routes, S> {
  /**
   * The route table. Its headers are then typed, and include those from the body and the subject.
   * @default - the headers are the attributes
   */
  readonly routes?: Routes;
  /**
   * The attribute that `handlers` and `schemas` go by, for a consumer that does not have the routes.
   * @default 'type'
   */
  readonly typeHeader?: string;
  /**
   * By type, what a body must satisfy. The handler gets the schema's output. A lone `handler` takes no other type.
   * @default - no body is checked
   */
  readonly schemas?: S & NoInfer<KnownSchemas<S, TypeOf<Routes>>>;
  /**
   * Such as `JSON.parse`. It runs before a schema.
   * @default - a schema is given JSON. With none, the body is the string that was sent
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
  readonly idOf?: (message: NoInfer<MessageOf<Body, Routes, S>>) => string | undefined;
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

interface EventSourceOptions {
  /**
   * Whether every event source of the function has this on. A failed message then costs no invocation error.
   * @default - known only for the queue of a `function` destination
   */
  readonly reportBatchItemFailures?: boolean;
}

interface PollingOptions {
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

export interface HandlerOptions<
  Body = string,
  Routes extends RouteTable | undefined = undefined,
  S extends Schemas | undefined = undefined,
> extends MessageOptions<Body, Routes, S>,
    OneHandler<Body, Routes, S, HandlerContext> {}

export interface ConsumeOptions<
  Body = string,
  Routes extends RouteTable | undefined = undefined,
  S extends Schemas | undefined = undefined,
> extends HandlerOptions<Body, Routes, S>,
    PollingOptions {}

export interface SqsHandlerOptions<
  Body = string,
  Routes extends RouteTable | undefined = undefined,
  S extends Schemas | undefined = undefined,
> extends MessageOptions<Body, Routes, S>,
    OneHandler<Body, Routes, S, SqsHandlerContext>,
    EventSourceOptions {}

export interface ConsumeByTypeOptions<
  Body = string,
  Routes extends RouteTable | undefined = undefined,
  S extends Schemas | undefined = undefined,
  Type extends string = TypeOf<Routes>,
> extends MessageOptions<Body, Routes, S>,
    HandlersByType<Body, Routes, S, Type, HandlerContext>,
    PollingOptions {}

export interface SqsHandlerByTypeOptions<
  Body = string,
  Routes extends RouteTable | undefined = undefined,
  S extends Schemas | undefined = undefined,
  Type extends string = TypeOf<Routes>,
> extends MessageOptions<Body, Routes, S>,
    HandlersByType<Body, Routes, S, Type, SqsHandlerContext>,
    EventSourceOptions {}

export interface Consumer {
  /** Once the signal aborts, it gives up what is left, and rejects with a `ConsumeError` that has their `ids`. */
  stop(options: AbortOptions | undefined): Promise<void>;
  /** Takes no more, releases what has not started, and resolves once the rest has finished and been deleted. */
  stop(): Promise<void>;
}
