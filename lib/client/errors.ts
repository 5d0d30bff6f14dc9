/**
 * - `invalid`: refused before anything was sent.
 * - `overloaded`: not sent, as too many messages are waiting.
 * - `refused`: SNS will not take it, however often it is sent.
 * - `unconfirmed`: the attempts or the time ran out, or a signal aborted. It may have arrived. Publish it again under the same id.
 * - `offload`: not sent, as S3 did not take its body.
 * - `group-failed`: not sent, as an earlier message of its FIFO group failed.
 */
export type PublishErrorCode = 'invalid' | 'overloaded' | 'refused' | 'unconfirmed' | 'offload' | 'group-failed';

type MessageErrorOptions = ErrorOptions & { readonly id?: string; readonly ids?: readonly string[] };

const idsOf = ({ id, ids }: MessageErrorOptions): readonly string[] => ids ?? (id === undefined ? [] : [id]);

export class PublishError extends Error {
  override readonly name = 'PublishError';
  /** The message's id, if it came to have one. */
  readonly id: string | undefined;
  /** Every message that the error is about. An aborted `flush` has several. */
  readonly ids: readonly string[];

  constructor(
    readonly code: PublishErrorCode,
    message: string,
    options: MessageErrorOptions = {},
  ) {
    super(message, options);
    this.id = options.id;
    this.ids = idsOf(options);
  }
}

/**
 * - `handler`: the handler, `parse`, a schema or `idOf` threw. The message comes back.
 * - `invalid`: a header does not fit the table, or the body does not fit its schema. It comes back.
 * - `unknown-type`: the message has no type, or one that the consumer has no handler or schema for. It comes back.
 * - `no-id`: idempotency is on, and the message has no stable id. It comes back.
 * - `sqs`, `store`: a call to the queue or to the idempotency store failed.
 * - `offload`: its body could not be fetched from S3. It comes back.
 * - `lease-lost`: another consumer may now have the message.
 * - `timeout`: the handler passed `timeoutSeconds`, or its request's deadline.
 * - `slow`: the handler has no time limit, and is still running after a long time.
 * - `aborted`: the signal of `stop` aborted. The messages in `ids` may come back.
 * - `batch`: `sqsHandler` fails the invocation, so that Lambda keeps the messages whose SQS ids are in `ids`.
 */
export type ConsumeErrorCode =
  | 'handler'
  | 'invalid'
  | 'unknown-type'
  | 'no-id'
  | 'sqs'
  | 'store'
  | 'offload'
  | 'lease-lost'
  | 'timeout'
  | 'slow'
  | 'aborted'
  | 'batch';

export class ConsumeError extends Error {
  override readonly name = 'ConsumeError';
  /** The message's id, where the error is about one. */
  readonly id: string | undefined;
  /** Every message that the error is about. An aborted `stop` has several. */
  readonly ids: readonly string[];

  constructor(
    readonly code: ConsumeErrorCode,
    /** The account and the name, as in `123456789012/orders`. */
    readonly queue: string,
    message: string,
    options: MessageErrorOptions = {},
  ) {
    super(message, options);
    this.id = options.id;
    this.ids = idsOf(options);
  }
}
