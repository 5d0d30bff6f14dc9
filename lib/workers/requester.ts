import { randomUUID } from 'node:crypto';
import { type AbortOptions, createPublisher, type Message } from '../client';
import { abortable, onAbort, snsClient, sqsClient } from '../client/internal';
import { DEADLINE, decodeReply, MAX_TIMEOUT_MILLIS, REPLY_TO, type Reply, SERVICE } from '../formats/worker-messages';
import { checkInteger } from '../util/check-integer';
import { sqsJson } from '../util/json';
import { messageOf, printable, quote } from '../util/text';
import { type AnyServices, Pool, type PoolOptions, type Services } from './pool';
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
  /** Once the signal aborts, it rejects with its reason, and the reply queue may be left to the sweeper. */
  close(options: AbortOptions | undefined): Promise<void>;
  /** Ends the requests that still wait, and removes the reply queue. */
  close(): Promise<void>;
}

/** Given `undefined` when the requester closes. */
type Waiter = (reply: Reply | undefined) => void;

/** SQS wants this long before a new queue is used. */
const NEW_QUEUE_MILLIS = 1000;

/** Creates its reply queue at once, and keeps the process alive until `close`. */
export function createRequester<S extends Services<S> = AnyServices>(options: PoolOptions): Requester<S> {
  return startRequester(new Pool(options), NEW_QUEUE_MILLIS);
}

export function startRequester<S extends Services<S>>(pool: Pool, newQueueMillis: number): Requester<S> {
  const sqs = sqsClient(pool.clientConfig);
  const sns = snsClient(pool.clientConfig);
  const publisher = createPublisher({ headers: { [SERVICE]: 'string' }, topicArn: pool.address.topicArn, sns });
  const waiting = new Map<string, Set<Waiter>>();
  let closing: Promise<void> | undefined;

  const onReply = ({ id, headers, body }: Message): void => {
    const service = String(headers[SERVICE]);
    const waiters = waiting.get(`${service} ${id}`);
    if (waiters) for (const waiter of waiters) waiter(decodeReply(body));
    else if (!pool.serviceProblem(service)) pool.count('LateReplies', service);
  };
  let replies = new ReplyQueue(pool, sqs, newQueueMillis, onReply);

  const send = async (service: string, body: unknown, id: string, deadline: number, signal: AbortSignal) => {
    if (replies.expired) {
      void replies.close();
      replies = new ReplyQueue(pool, sqs, newQueueMillis, onReply);
    }
    const attributes = { [REPLY_TO]: replies.name, [DEADLINE]: new Date(deadline).toISOString() };
    const json = sqsJson(body ?? null);
    await replies.keepUntil(deadline);
    await publisher.publish({ id, headers: { [SERVICE]: service }, attributes, body: json }, { signal });
  };

  const request = (service: string, body: unknown, given: RequestOptions = {}): Promise<unknown> =>
    new Promise((resolve, reject) => {
      const { id = randomUUID(), timeout = 30_000, signal } = given;
      const what = `Request ${quote(id)} to ${quote(service)}`;
      const closed = (): RequestError =>
        new RequestError('closed', id, `${what} has no reply: its requester is closed.`);
      const unknown = pool.serviceProblem(service);
      if (unknown) throw new RequestError('unknown-service', id, unknown);
      if (closing) throw closed();
      checkInteger('timeout', timeout, 1, MAX_TIMEOUT_MILLIS);
      signal?.throwIfAborted();

      const key = `${service} ${id}`;
      const waiters = waiting.get(key) ?? new Set();
      const unwanted = new AbortController();
      const end = (error: unknown, result?: unknown): void => {
        if (!waiters.delete(waiter)) return;
        if (waiters.size === 0) waiting.delete(key);
        clearTimeout(timer);
        forget();
        if (error === undefined) resolve(result);
        else {
          unwanted.abort(error);
          reject(error);
        }
      };
      const waiter: Waiter = (reply) => {
        if (!reply) end(closed());
        else if (reply.status === 'ok') end(undefined, reply.result);
        else {
          const { status, error: remote } = reply;
          end(new RequestError(status, id, printable(`${what} failed: ${remote.name}: ${remote.message}`), { remote }));
        }
      };
      const timer = setTimeout(() => {
        end(new RequestError('timeout', id, `${what} had no reply in ${timeout} ms. Check that a worker serves it.`));
      }, timeout);
      waiting.set(key, waiters.add(waiter));
      const forget = onAbort(signal, () => end(signal?.reason));
      send(service, body, id, Date.now() + timeout, unwanted.signal).catch((cause: unknown) =>
        end(new RequestError('publish-failed', id, `${what} could not be sent: ${messageOf(cause)}`, { cause })),
      );
    });

  return {
    request: request as Requester<S>['request'],
    close(options?: AbortOptions) {
      for (const waiters of waiting.values()) for (const waiter of waiters) waiter(undefined);
      closing ??= Promise.all([publisher.flush(), replies.close()]).then(() => {});
      return abortable(closing, options?.signal);
    },
  };
}
