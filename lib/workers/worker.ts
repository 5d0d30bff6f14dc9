// Store the reply, send it, delete the request. A crash between any two repeats only what follows the last.

import { SendMessageCommand, type SQSClient } from '@aws-sdk/client-sqs';
import { isQueueMissing } from '../aws/errors';
import { type AbortOptions, ConsumeError, type Consumer, dynamoDbStore } from '../client';
import * as client from '../client/internal';
import { isReplyQueue } from '../formats/pool-address';
import { DEADLINE, encodeError, encodeResult, REPLY_TO, SERVICE } from '../formats/worker-messages';
import { backoffMillis } from '../util/backoff';
import { quote } from '../util/text';
import { DeadlineWatch } from './deadline-watch';
import { type AnyServices, Pool, type PoolOptions, type Services } from './pool';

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
  /** Aborted at the deadline, and once another worker may have the request. */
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
  /** Once the signal aborts, it gives up what is left, and rejects with a `ConsumeError` that has their `ids`. */
  stop(options: AbortOptions | undefined): Promise<void>;
  /** Stops every service, once the requests that run have been answered. */
  stop(): Promise<void>;
}

type Handler = (body: unknown, context: RequestContext) => unknown;

const EXPIRED = new Error('The deadline has passed.');

export function createWorker<S extends Services<S> = AnyServices>(options: WorkerOptions): Worker<S> {
  const pool = new Pool(options);
  const { keepSeconds = 86_400 } = options;
  const dynamodb = client.dynamoDbClient(pool.clientConfig);
  const store = dynamoDbStore({ tableName: pool.address.tableName, dynamodb, keepSeconds });
  const replySqs = client.sqsClient(pool.clientConfig);
  const dispatchers: client.Dispatcher[] = [];

  return {
    serve(service, handler, { concurrency = 1, leaseSeconds = 6 } = {}) {
      const unknown = pool.serviceProblem(service);
      if (unknown) throw new TypeError(unknown);
      client.checkHandler(handler);
      const queueUrl = String(pool.address.queues[service]);
      const reporter = new client.ErrorReporter(queueUrl, options.onError);
      const dispatcher = new client.Dispatcher({
        queueUrl,
        reporter,
        concurrency,
        leaseSeconds,
        // Its own, so that the long polls of many services cannot take all of one client's sockets.
        sqs: client.sqsClient(pool.clientConfig),
        prefetch: 0,
        process: processorFor(pool, service, handler as Handler, { store, reporter, leaseSeconds }, replySqs),
        retrySeconds: (receiveCount) => backoffMillis(receiveCount, 1_000, 60_000, 2, 0) / 1000,
      });
      dispatchers.push(dispatcher);
      return { stop: (stopOptions?: AbortOptions) => dispatcher.stop(stopOptions?.signal) };
    },
    async stop(stopOptions?: AbortOptions) {
      const stops = await Promise.allSettled(dispatchers.map((dispatcher) => dispatcher.stop(stopOptions?.signal)));
      const errors = stops.flatMap((stop): ConsumeError[] => (stop.status === 'rejected' ? [stop.reason] : []));
      if (!errors[0]) return;
      const message = errors.map((error) => error.message).join(' ');
      const ids = errors.flatMap((error) => error.ids);
      throw new ConsumeError('aborted', errors[0].queue, message, { ids, cause: errors[0].cause });
    },
  };
}

function processorFor(
  pool: Pool,
  service: string,
  handler: Handler,
  once: client.RunOnceOptions,
  sqs: SQSClient,
): client.Processor {
  const { reporter } = once;
  const sendReply = async (replyTo: string, id: string, MessageBody: string): Promise<void> => {
    const MessageAttributes = {
      [client.ID_ATTRIBUTE]: { DataType: 'String', StringValue: id },
      [SERVICE]: { DataType: 'String', StringValue: service },
    };
    try {
      const command = new SendMessageCommand({ QueueUrl: pool.urlOf(replyTo), MessageBody, MessageAttributes });
      await client.withDeadline(client.CALL_MILLIS, (http) => sqs.send(command, http));
    } catch (cause) {
      if (!isQueueMissing(cause))
        throw reporter.error('sqs', 'Could not send the reply, and will try again', id, cause);
      pool.count('UndeliverableReplies', service);
    }
  };

  const process: client.Processor = async ({ message: { id, headers, body }, hasStableId, metadata }, lost) => {
    const { [REPLY_TO]: replyTo, [DEADLINE]: due } = headers;
    const deadline = new Date(typeof due === 'string' ? due : Number.NaN);
    // It comes back, and ends in the dead-letter queue, where somebody will see it.
    const refused = (why: string): Error => {
      if (metadata.receiveCount === 1) pool.count('RefusedRequests', service);
      return reporter.error('handler', `The request is refused, as ${why}`, id);
    };
    if (!isReplyQueue(replyTo, pool.address.replyPrefix)) {
      throw refused(`its ${REPLY_TO} ${quote(replyTo)} is not a reply queue of this pool`);
    }
    if (!hasStableId || Number.isNaN(deadline.getTime())) throw refused(`it lacks an id, or a ${DEADLINE} in ISO 8601`);
    const expired = (): boolean => deadline.getTime() <= Date.now();
    const skip = (): 'done' => {
      pool.count('ExpiredRequests', service);
      return 'done';
    };
    if (expired()) return skip();

    const watch = new DeadlineWatch(reporter, id, deadline, lost);
    const run = async (): Promise<string> => {
      // The claim may have taken long. Thrown, so that nothing is stored for a repeat.
      if (expired()) throw EXPIRED;
      try {
        const result = await watch.run(() => handler(JSON.parse(body), { id, deadline, signal: lost.signal }));
        if (watch.passed) pool.count('LateReplies', service);
        return encodeResult(result);
      } catch (error) {
        const gaveUp = lost.signal.aborted && (error === lost.signal.reason || Object(error).name === 'AbortError');
        if (!gaveUp) reporter.reportFailure(error, id);
        // Giving up on an aborted signal is no answer to the request.
        lost.signal.throwIfAborted();
        return encodeError(error);
      }
    };
    const outcome = await watch.wait(client.runOnce(once, id, lost, run)).catch((error: unknown) => {
      if (error !== EXPIRED) throw error;
    });
    if (!outcome) return skip();
    if (outcome === 'overdue') return 'done';
    if (outcome.state === 'busy') return 'busy';
    if (expired()) pool.count('LateReplies', service);
    else await sendReply(replyTo, id, String(outcome.result));
    return 'done';
  };
  return (decoded, lost) => client.inMessageSpan(decoded, reporter.queue, () => process(decoded, lost));
}
