// An event source that does not report failures deletes the whole batch of an invocation that returns. So in Lambda,
// a batch with a failure returns only where the source is known to report. Otherwise the invocation fails.

import type { SQSClient } from '@aws-sdk/client-sqs';
import type { Context, SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { regionOf } from '../../../aws/addresses';
import { receivedOf } from '../../../aws/message';
import { KEEPS_FAILURES, LOCAL_CLIENT_CONFIG, REPORTING_QUEUES } from '../../../formats/event-source';
import type { RouteTable } from '../../../routes/types';
import { checkInteger } from '../../../util/check-integer';
import { append } from '../../../util/collections';
import { mapConcurrently } from '../../../util/concurrency';
import { sqsClient } from '../../clients/sqs';
import type { ConsumeError } from '../../errors';
import { downloader } from '../../offload/downloader';
import type { Schemas } from '../../schemas';
import { ErrorLog } from '../error-log';
import { handlingOf } from '../handling';
import { type DecodedMessage, decodeMessage } from '../message';
import { processor, timeLimitOf } from '../processor';
import { ErrorReporter } from '../reporter';
import type { SqsHandlerByTypeOptions, SqsHandlerOptions, TypeOf } from '../types';
import { recordsOf, sourceUrl } from './event';
import { Successes } from './successes';

export type SqsHandler = (
  event: SQSEvent,
  context?: Pick<Context, 'getRemainingTimeInMillis'>,
) => Promise<SQSBatchResponse>;

const LEASE_SECONDS = 30;
/** A timeout would cut it short, so no message is started in the last moments. */
const MIN_REMAINING_MILLIS = 500;
/** Left for reporting a handler that is still running, and for answering Lambda. */
const ANSWER_MILLIS = 250;
/** This long before a timeout, or a third of the invocation's time, what has succeeded is deleted. */
const DELETE_BEFORE_MILLIS = 3_000;

/** A Lambda handler for an SQS event source. Only the messages that fail come back. */
export function sqsHandler<
  Body = string,
  Routes extends RouteTable | undefined = undefined,
  S extends Schemas | undefined = undefined,
  Type extends TypeOf<Routes> = TypeOf<Routes>,
>(options: SqsHandlerOptions<Body, Routes, S> | SqsHandlerByTypeOptions<Body, Routes, S, Type>): SqsHandler {
  const handling = handlingOf(options);
  const concurrency = checkInteger('concurrency', options.concurrency ?? 10, 1, 10_000);
  const { millis, enforced } = timeLimitOf(options.timeoutSeconds, LEASE_SECONDS);
  const download = downloader(options.offload);
  let sqs: SQSClient | undefined;
  const sqsIn = (region: string | undefined): SQSClient => (sqs ??= sqsClient({ region }));
  const logs = new Map<string | object, ErrorLog>();

  /** There is none outside Lambda and the testing kit, so that a unit test makes no call. */
  function errorLogOf(record: SQSRecord): ErrorLog | undefined {
    const local: object | undefined = Reflect.get(record, LOCAL_CLIENT_CONFIG);
    if (!local && !isInLambda()) return undefined;
    const { eventSourceARN: arn = '' } = record;
    const log = logs.get(local ?? arn) ?? new ErrorLog(local ? sqsClient(local) : sqsIn(regionOf(arn)), sourceUrl(arn));
    logs.set(local ?? arn, log);
    return log;
  }

  return async (event, context) => {
    const records = recordsOf(event);
    const source = records[0]?.eventSourceARN ?? '';
    const remaining = (): number => context?.getRemainingTimeInMillis() ?? Infinity;
    const reporter = new ErrorReporter(source, options.onError);
    const deps = {
      reporter,
      download,
      leaseSeconds: LEASE_SECONDS,
      retryCompletion: false,
      context: { lambdaContext: context },
    };
    const process = processor(handling, deps, () => {
      const left = Math.max(remaining() - ANSWER_MILLIS, ANSWER_MILLIS / 2);
      return { millis: Math.min(millis, left), enforced, keepAlive: true };
    });
    const successes = new Successes(source, reporter, sqsIn);
    const running = new Map<SQSRecord, DecodedMessage>();
    let errorLog: ErrorLog | undefined;
    const recordError = (record: SQSRecord, decoded: DecodedMessage, error: ConsumeError): void => {
      errorLog ??= errorLogOf(record);
      errorLog?.record(decoded, error);
    };
    const run = async (record: SQSRecord): Promise<void> => {
      if (remaining() < MIN_REMAINING_MILLIS) return;
      const decoded = decodeMessage(receivedOf(record), options.rawMessageDelivery);
      running.set(record, decoded);
      try {
        if ((await process(decoded, new AbortController())) === 'done') successes.add(record, decoded.message.id);
      } catch (error) {
        recordError(record, decoded, reporter.reportFailure(error, decoded.message.id));
      }
      running.delete(record);
    };
    const prepareForTimeout = (): void => {
      successes.startDeleting();
      // At the timeout itself, there is no time left to record it.
      const what = `The handler was still running ${(remaining() / 1000).toFixed(1)} s before the function's timeout`;
      for (const [record, decoded] of running)
        recordError(record, decoded, reporter.error('timeout', what, decoded.message.id));
    };

    const timer = isInLambda() ? beforeTimeout(remaining(), prepareForTimeout) : undefined;
    await mapConcurrently(groupsOf(records, source), concurrency, async (group) => {
      for (const record of group) {
        await run(record);
        if (!successes.has(record)) break;
      }
    }).finally(() => clearTimeout(timer));

    const failed = records.filter((record) => !successes.has(record)).map(({ messageId }) => messageId);
    const response = { batchItemFailures: failed.map((itemIdentifier) => ({ itemIdentifier })) };
    const recorded = errorLog?.settled(remaining() - MIN_REMAINING_MILLIS);
    if (!isInLambda()) {
      await recorded;
      return Object.defineProperty(response, KEEPS_FAILURES, { value: true });
    }
    const mayReturn = failed.length === 0 || options.reportBatchItemFailures === true || isKnownToReport(source);
    if (!mayReturn) successes.startDeleting();
    await Promise.all([successes.settled(remaining() - ANSWER_MILLIS / 2), recorded]);
    if (mayReturn) return response;
    throw reporter.batchFailed(failed, records.length);
  };
}

/** Lambda's runtime sets these. Unit tests often set `AWS_LAMBDA_FUNCTION_NAME`, and wrappers may drop the context. */
function isInLambda(): boolean {
  return Boolean(process.env.AWS_LAMBDA_RUNTIME_API || process.env._HANDLER);
}

function isKnownToReport(queueArn: string): boolean {
  return process.env[REPORTING_QUEUES]?.split(' ').includes(queueArn) ?? false;
}

function beforeTimeout(remaining: number, action: () => void): NodeJS.Timeout | undefined {
  if (!Number.isFinite(remaining)) return undefined;
  return setTimeout(action, remaining - Math.min(DELETE_BEFORE_MILLIS, remaining / 3));
}

/** What must run in order: a FIFO message group, or a single message. */
function groupsOf(records: readonly SQSRecord[], queueArn: string): SQSRecord[][] {
  const groups = new Map<string | undefined, SQSRecord[]>();
  for (const record of records) {
    append(groups, queueArn.endsWith('.fifo') ? record.attributes.MessageGroupId : record.messageId, record);
  }
  return [...groups.values()];
}
