import { randomUUID } from 'node:crypto';
import type { Message } from '../client/consume/types';
import { createPublisher } from '../client/publish/publisher';
import { checkInteger } from '../util/check-integer';
import { sqsJson } from '../util/json';
import { messageOf, printable, quote } from '../util/text';
import { Pool, type PoolOptions } from './pool';
import {
  type AnyServices,
  DEADLINE,
  LONGEST_TIMEOUT,
  type Outcome,
  REPLY_TO,
  SERVICE,
  type Services,
} from './protocol';
import { ReplyQueue } from './reply-queue';
import { RequestError } from './request-error';

export interface RequestOptions {
  /**
   * A repeat under the same id, from any requester, gets the first one's reply and does not run again.
   * @default - a random UUID
   */
  readonly id?: string;
  /**
   * In milliseconds, an hour at most. A request that no worker has started by then is never started.
   * @default 30000
   */
  readonly timeout?: number;
  /** Ends the wait with its reason. It does not stop a worker. */
  readonly signal?: AbortSignal;
}

export interface Requester<S extends Services<S> = AnyServices> {
  /** Rejects with a `RequestError`. */
  request<K extends keyof S & string>(
    service: K,
    body: Parameters<S[K]>[0],
    options?: RequestOptions,
  ): Promise<Awaited<ReturnType<S[K]>>>;
  /** Ends the requests that still wait, and removes the reply queue. */
  close(): Promise<void>;
}

/** Given `undefined` when the requester closes. */
type Waiter = (outcome: Outcome | undefined) => void;

/** Creates its reply queue at once, and keeps the process alive until `close`. */
export function createRequester<S extends Services<S> = AnyServices>(options: PoolOptions): Requester<S> {
  const pool = new Pool(options);
  const sqs = pool.sqs();
  const publisher = createPublisher({
    headers: { [SERVICE]: 'string' },
    topicArn: pool.address.topicArn,
    sns: pool.sns(),
  });
  const waiting = new Map<string, Set<Waiter>>();
  let closing: Promise<void> | undefined;

  const onReply = ({ id, headers, body }: Message): void => {
    const service = String(headers[SERVICE]);
    const waiters = waiting.get(`${service} ${id}`);
    if (waiters) for (const waiter of waiters) waiter(JSON.parse(body));
    else if (!pool.unknown(service)) pool.count('LateReplies', service);
  };
  let replies = new ReplyQueue(pool, sqs, onReply);

  const send = async (service: string, body: unknown, id: string, deadline: number, wanted: () => boolean) => {
    if (replies.lapsed) {
      void replies.close();
      replies = new ReplyQueue(pool, sqs, onReply);
    }
    const attributes = { [REPLY_TO]: replies.name, [DEADLINE]: new Date(deadline).toISOString() };
    const json = sqsJson(body ?? null);
    await replies.keepUntil(deadline);
    if (wanted()) await publisher.publish({ id, headers: { [SERVICE]: service }, attributes, body: json });
  };

  const request = (service: string, body: unknown, given: RequestOptions = {}): Promise<unknown> =>
    new Promise((resolve, reject) => {
      const { id = randomUUID(), timeout = 30_000, signal } = given;
      const what = `Request ${quote(id)} to ${quote(service)}`;
      const closed = (): RequestError =>
        new RequestError('closed', id, `${what} has no reply: its requester is closed.`);
      const unknown = pool.unknown(service);
      if (unknown) throw new RequestError('unknown-service', id, unknown);
      if (closing) throw closed();
      checkInteger('timeout', timeout, 1, LONGEST_TIMEOUT);
      signal?.throwIfAborted();

      const key = `${service} ${id}`;
      const waiters = waiting.get(key) ?? new Set();
      const end = (error: unknown, result?: unknown): void => {
        if (!waiters.delete(waiter)) return;
        if (waiters.size === 0) waiting.delete(key);
        clearTimeout(timer);
        signal?.removeEventListener('abort', abort);
        if (error === undefined) resolve(result);
        else reject(error);
      };
      const waiter: Waiter = (outcome) => {
        if (!outcome) end(closed());
        else if (outcome.status === 'ok') end(undefined, outcome.result);
        else {
          const { status, error: remote } = outcome;
          end(new RequestError(status, id, printable(`${what} failed: ${remote.name}: ${remote.message}`), { remote }));
        }
      };
      const abort = (): void => end(signal?.reason);
      const timer = setTimeout(() => {
        end(new RequestError('timeout', id, `${what} had no reply in ${timeout} ms. Check that a worker serves it.`));
      }, timeout);
      waiting.set(key, waiters.add(waiter));
      signal?.addEventListener('abort', abort);
      send(service, body, id, Date.now() + timeout, () => waiters.has(waiter)).catch((cause: unknown) =>
        end(new RequestError('publish-failed', id, `${what} could not be sent: ${messageOf(cause)}`, { cause })),
      );
    });

  return {
    request: request as Requester<S>['request'],
    close() {
      for (const waiters of waiting.values()) for (const waiter of waiters) waiter(undefined);
      closing ??= Promise.all([publisher.flush(), replies.close()]).then(() => {});
      return closing;
    },
  };
}
