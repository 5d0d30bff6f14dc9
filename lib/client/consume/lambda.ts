import type { Context, SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { receivedOf } from '../../aws/message';
import { checkInteger } from '../../util/check-integer';
import { append } from '../../util/collections';
import { mapConcurrently } from '../../util/concurrency';
import { downloader } from '../offload/downloader';
import { decodeMessage } from './message';
import { checkHandler, processor, timeLimitOf } from './processor';
import { ErrorReporter } from './reporter';
import type { HandlerOptions } from './types';

export type SqsHandler = (
  event: SQSEvent,
  context?: Pick<Context, 'getRemainingTimeInMillis'>,
) => Promise<SQSBatchResponse>;

const LEASE_SECONDS = 30;
/** A timeout would bring back the whole batch, so no message is started in the last moments. */
const MIN_REMAINING_MILLIS = 500;
/** Left for reporting a handler that is still running, and for answering Lambda. */
const ANSWER_MILLIS = 250;

/** A Lambda handler for an SQS event source that has `reportBatchItemFailures` on. */
export function sqsHandler<Body = string>(options: HandlerOptions<Body>): SqsHandler {
  checkHandler(options.handler);
  const concurrency = checkInteger('concurrency', options.concurrency ?? 10, 1, 10_000);
  const { millis, enforced } = timeLimitOf(options.timeoutSeconds, LEASE_SECONDS);
  const download = downloader(options.offload);

  return async ({ Records: records }, context) => {
    const source = records[0]?.eventSourceARN ?? '';
    const reporter = new ErrorReporter(source, options.onError);
    const deps = { reporter, download, leaseSeconds: LEASE_SECONDS, retryCompletion: false };
    const process = processor(options, deps, () => {
      const left = (context?.getRemainingTimeInMillis() ?? Infinity) - ANSWER_MILLIS;
      return { millis: Math.min(millis, Math.max(left, ANSWER_MILLIS / 2)), enforced, keepAlive: true };
    });
    const succeeds = async (record: SQSRecord): Promise<boolean> => {
      if (context && context.getRemainingTimeInMillis() < MIN_REMAINING_MILLIS) return false;
      const decoded = decodeMessage(receivedOf(record), options.rawMessageDelivery);
      try {
        return (await process(decoded, new AbortController())) === 'done';
      } catch (error) {
        reporter.reportFailure(error, decoded.message.id);
        return false;
      }
    };

    const groups = new Map<string | undefined, SQSRecord[]>();
    for (const record of records) {
      append(groups, source.endsWith('.fifo') ? record.attributes.MessageGroupId : record.messageId, record);
    }
    const done = new Set<SQSRecord>();
    await mapConcurrently([...groups.values()], concurrency, async (group) => {
      for (const record of group) {
        if (!(await succeeds(record))) break;
        done.add(record);
      }
    });
    const failed = records.filter((record) => !done.has(record));
    return { batchItemFailures: failed.map(({ messageId }) => ({ itemIdentifier: messageId })) };
  };
}
