// Store the reply, send it, delete the request. A crash between any two repeats only what follows the last.

import { checkHandler, type Process } from '../client/consume/processor';
import { Pump } from '../client/consume/pump';
import { Reporter } from '../client/consume/reporter';
import type { Consumer } from '../client/consume/types';
import { dynamoDbStore } from '../client/idempotency/dynamodb-store';
import { type Once, runOnce } from '../client/idempotency/once';
import { checkInteger } from '../util/check-integer';
import { quote } from '../util/text';
import { isReplyQueue } from './address';
import { Pool, type PoolOptions } from './pool';
import { type AnyServices, DEADLINE, failed, REPLY_TO, type Services, succeeded } from './protocol';
import { replySender, type SendReply } from './send-reply';

export interface WorkerOptions extends PoolOptions {
  /**
   * How long a reply is kept for repeats of its request.
   * @default 86400
   */
  readonly keepSeconds?: number;
}

export interface ServeOptions {
  /** @default 1 */
  readonly concurrency?: number;
  /**
   * How soon the requests of a killed worker move on. Raise it if handlers block the process for seconds.
   * @default 6
   */
  readonly leaseSeconds?: number;
}

export interface RequestContext {
  readonly id: string;
  /** When the requester stops waiting. A reply after it is kept for a repeat, and not sent. */
  readonly deadline: Date;
  /** Aborted once another worker may have the request. */
  readonly signal: AbortSignal;
}

export interface Worker<S extends Services<S> = AnyServices> {
  /** What the handler returns or throws is the reply. */
  serve<K extends keyof S & string>(
    service: K,
    handler: (
      body: Parameters<S[K]>[0],
      context: RequestContext,
    ) => Awaited<ReturnType<S[K]>> | Promise<Awaited<ReturnType<S[K]>>>,
    options?: ServeOptions,
  ): Consumer;
  /** Stops every service, once the requests that run have been answered. */
  stop(): Promise<void>;
}

type Handler = (body: unknown, context: RequestContext) => unknown;

const EXPIRED = new Error('The deadline has passed.');

export function createWorker<S extends Services<S> = AnyServices>(options: WorkerOptions): Worker<S> {
  const pool = new Pool(options);
  const { keepSeconds = 86_400 } = options;
  const store = dynamoDbStore({ tableName: pool.address.tableName, dynamodb: pool.dynamodb(), keepSeconds });
  const sendReply = replySender(pool);
  const pumps: Pump[] = [];

  return {
    serve(service, handler, { concurrency = 1, leaseSeconds = 6 } = {}) {
      const unknown = pool.unknown(service);
      if (unknown) throw new TypeError(unknown);
      checkHandler(handler);
      const queueUrl = String(pool.address.queues[service]);
      const reporter = new Reporter(queueUrl, options.onError);
      const pump = new Pump({
        queueUrl,
        reporter,
        concurrency: checkInteger('concurrency', concurrency, 1, 10_000),
        leaseSeconds: checkInteger('leaseSeconds', leaseSeconds, 2, 3600),
        // Its own, so that the long polls of many services cannot take all of one client's sockets.
        sqs: pool.sqs(),
        prefetch: 0,
        process: answerer(pool, service, handler as Handler, { store, reporter, leaseSeconds }, sendReply),
        retrySeconds: (receiveCount) => Math.min(60, 2 ** (receiveCount - 1)),
      });
      pumps.push(pump);
      return { stop: () => pump.stop() };
    },
    stop: async () => void (await Promise.all(pumps.map((pump) => pump.stop()))),
  };
}

function answerer(pool: Pool, service: string, handler: Handler, once: Once, sendReply: SendReply): Process {
  const { reporter } = once;

  return async ({ message: { id, headers, body }, stable, receiveCount }, lost) => {
    const { [REPLY_TO]: replyTo, [DEADLINE]: due } = headers;
    const deadline = new Date(typeof due === 'string' ? due : Number.NaN);
    // It comes back, and ends in the dead-letter queue, where somebody will see it.
    const refused = (why: string): Error => {
      if (receiveCount === 1) pool.count('RefusedRequests', service);
      return reporter.error('handler', `The request is refused, as ${why}`, id);
    };
    if (!isReplyQueue(replyTo, pool.address.replyPrefix)) {
      throw refused(`its ${REPLY_TO} ${quote(replyTo)} is not a reply queue of this pool`);
    }
    if (!stable || Number.isNaN(deadline.getTime())) throw refused(`it lacks an id, or a ${DEADLINE} in ISO 8601`);
    const expired = (): boolean => deadline.getTime() <= Date.now();
    const skip = (): 'done' => {
      pool.count('ExpiredRequests', service);
      return 'done';
    };
    if (expired()) return skip();

    const outcome = await runOnce(once, id, lost, async () => {
      // The claim may have taken long. Thrown, so that nothing is stored for a repeat.
      if (expired()) throw EXPIRED;
      try {
        return succeeded(await handler(JSON.parse(body), { id, deadline, signal: lost.signal }));
      } catch (error) {
        // Giving up on a lost lease is no answer to the request.
        lost.signal.throwIfAborted();
        reporter.reportFailure(error, id);
        return failed(error);
      }
    }).catch((error: unknown) => {
      if (error !== EXPIRED) throw error;
    });
    if (!outcome) return skip();
    if (outcome.state === 'busy') return 'busy';
    if (expired()) pool.count('LateReplies', service);
    else await sendReply({ replyTo, service, id, outcome: String(outcome.result) }, reporter);
    return 'done';
  };
}
