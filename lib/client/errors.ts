/**
 * - `invalid`: refused before anything was sent.
 * - `overloaded`: not sent, as too many messages are waiting.
 * - `refused`: SNS will not take it, however often it is sent.
 * - `unconfirmed`: the attempts ran out, and one may have arrived. Publish it again under the same id.
 * - `group-failed`: not sent, as an earlier message of its FIFO group failed.
 */
export type PublishErrorCode = 'invalid' | 'overloaded' | 'refused' | 'unconfirmed' | 'group-failed';

export class PublishError extends Error {
  override readonly name = 'PublishError';
  /** The message's id, if it came to have one. */
  readonly id: string | undefined;

  constructor(
    readonly code: PublishErrorCode,
    message: string,
    options: ErrorOptions & { readonly id?: string } = {},
  ) {
    super(message, options);
    this.id = options.id;
  }
}

/**
 * - `handler`: the handler, `parse` or `idOf` threw. The message comes back.
 * - `no-id`: idempotency is on, and the message has no stable id. It comes back.
 * - `sqs`, `store`: a call to the queue or to the idempotency store failed.
 * - `lease-lost`: another consumer may now have the message.
 */
export type ConsumeErrorCode = 'handler' | 'no-id' | 'sqs' | 'store' | 'lease-lost';

export class ConsumeError extends Error {
  override readonly name = 'ConsumeError';
  /** The message's id, where the error is about one. */
  readonly id: string | undefined;

  constructor(
    readonly code: ConsumeErrorCode,
    /** The account and the name, as in `123456789012/orders`. */
    readonly queue: string,
    message: string,
    options: ErrorOptions & { readonly id?: string } = {},
  ) {
    super(message, options);
    this.id = options.id;
  }
}
