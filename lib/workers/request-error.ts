import type { RemoteError } from '../formats/worker-messages';

/**
 * - `failed`: the handler threw. `remote` says what.
 * - `bad-reply`: the handler returned something too large, or not JSON.
 * - `timeout`, `closed`: no reply came in time, or before `close()`. The handler may run, or have run.
 * - `unknown-service`: nothing was sent.
 * - `publish-failed`: `cause` says why, and whether it may have been sent.
 */
export type RequestErrorCode = 'failed' | 'bad-reply' | 'timeout' | 'closed' | 'unknown-service' | 'publish-failed';

export class RequestError extends Error {
  override readonly name = 'RequestError';
  readonly remote: RemoteError | undefined;

  constructor(
    readonly code: RequestErrorCode,
    /** A request under this id gets the first one's reply, and does not run again. */
    readonly id: string,
    message: string,
    options: ErrorOptions & { readonly remote?: RemoteError } = {},
  ) {
    super(message, options);
    this.remote = options.remote;
  }
}
