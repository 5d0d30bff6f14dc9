import type { SNSClient } from '@aws-sdk/client-sns';
import type { AttributeValue } from '../../routes/attributes';
import type { HeaderDeclarations, KnownType, KnownValue, RouteTable } from '../../routes/types';
import type { AnyMessage } from '../consume/types';
import type { AbortOptions } from '../deadline';
import type { PublisherOffloadOptions } from '../offload/uploader';
import type { KnownSchemas, Schemas } from '../schemas';

/** Where a header lists its values, only those. A header that is read from the body is not given. */
export type PublishHeaders<H extends HeaderDeclarations> = {
  readonly [K in keyof H]?: H[K] extends { readonly from: `body.${string}` } ? undefined : KnownValue<H[K]> | undefined;
};

export type PublisherOptions<
  H extends HeaderDeclarations,
  Body = unknown,
  Stop extends string = string,
  S extends Schemas = Schemas,
  TypeHeader extends string = string,
> = (
  | { readonly routes: RouteTable<H, Stop, string, TypeHeader>; readonly headers?: never; readonly typeHeader?: never }
  /** For a producer that does not have the routes. `typeHeader` picks the schema, and is `type` by default. */
  | { readonly headers: H; readonly typeHeader?: TypeHeader & NoInfer<keyof H>; readonly routes?: never }
) & {
  readonly topicArn: string;
  /** Lifts routing fields from the body. Headers that are given to `publish` win. */
  readonly headersOf?: (body: Body) => PublishHeaders<NoInfer<H>>;
  /**
   * By type, what a body must satisfy. It is sent as it was given, not as the schema transforms it. A message with no
   * type is then `invalid`.
   */
  readonly schemas?: S & NoInfer<KnownSchemas<S, KnownType<H, TypeHeader>>>;
  /** @default - a client for the topic's region */
  readonly sns?: SNSClient;
  /**
   * The topic's `MaximumMessageSize`.
   * @default 262144
   */
  readonly maxMessageBytes?: number;
  /**
   * Puts a body that is too large for the topic in S3, and publishes a pointer to it.
   * @default - such a message is `invalid`
   */
  readonly offload?: PublisherOffloadOptions;
  /**
   * How much may wait to be sent. Each message counts for its size and 1 KiB more.
   * @default 134217728
   */
  readonly maxPendingBytes?: number;
  /** @default 8 */
  readonly maxAttempts?: number;
  /**
   * The total time for one publish, with its wait and its retries. After it the message is `unconfirmed`.
   * @default - 60 seconds in which SNS confirms no message of this publisher
   */
  readonly timeoutSeconds?: number;
};

export interface PublishOptions {
  /** Required on a FIFO topic. */
  readonly groupId?: string;
  /** Attributes that the table does not declare. */
  readonly attributes?: Readonly<Record<string, AttributeValue | undefined>>;
}

export interface Publication<H extends HeaderDeclarations, Body = unknown, Stop extends string = string>
  extends PublishOptions {
  readonly headers?: PublishHeaders<H>;
  /** Anything but a string is sent as JSON. */
  readonly body: Body;
  /** @default - a random UUID */
  readonly id?: string;
  /** A routing slip: the stops that the message visits, in order. */
  readonly slip?: readonly Stop[];
}

export interface ForwardOptions<Body = unknown> extends AbortOptions {
  /** @default - the body as it was received, before `parse` */
  readonly body?: Body;
  /** @default - the group in which it was received */
  readonly groupId?: string;
}

export interface CloudEvent<Data = unknown> {
  readonly specversion: string;
  readonly id: string;
  readonly source: string;
  readonly type: string;
  readonly data?: Data;
  readonly [attribute: string]: unknown;
}

export interface Published {
  /** Ours, which consumers get as `id`. */
  readonly id: string;
  /** SNS's. */
  readonly messageId: string;
}

export interface Publisher<
  H extends HeaderDeclarations = HeaderDeclarations,
  Body = unknown,
  Stop extends string = string,
> {
  /** Once the signal aborts, no more attempts are made, and the message is `unconfirmed`. */
  publish(message: Publication<H, Body, Stop>, options: AbortOptions | undefined): Promise<Published>;
  /** Resolves once SNS has the message. Rejects with a `PublishError`. */
  publish(message: Publication<H, Body, Stop>): Promise<Published>;
  /** Sends a message that a handler was given to the next stop of its slip. At the last stop it does nothing. */
  forward(message: AnyMessage, options?: ForwardOptions<Body>): Promise<Published | undefined>;
  /** Sends a CloudEvents 1.0 event in structured form. `headersOf` and `schemas` see its `data`. */
  publishEvent(event: CloudEvent<Body>, options?: PublishOptions & AbortOptions): Promise<Published>;
  /** Once the signal aborts, it gives up those calls, and rejects with a `PublishError` that has their `ids`. */
  flush(options: AbortOptions | undefined): Promise<void>;
  /** Resolves once every call made so far has ended, well or badly. */
  flush(): Promise<void>;
}
