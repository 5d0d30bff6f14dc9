import type { Context, SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { receivedOf } from '../../aws/message';
import { checkInteger } from '../../util/check-integer';
import { append } from '../../util/collections';
import { open } from './message';
import { checkHandler, processor } from './processor';
import { Reporter } from './reporter';
import type { HandlerOptions } from './types';

export type SqsHandler = (
  event: SQSEvent,
  context?: Pick<Context, 'getRemainingTimeInMillis'>,
) => Promise<SQSBatchResponse>;

const LEASE_SECONDS = 30;
/** A timeout would bring back the whole batch, so no message is started in the last moments. */
const LAST_MILLIS = 500;

/** A Lambda handler for an SQS event source that has `reportBatchItemFailures` on. */
export function sqsHandler<Body = string>(options: HandlerOptions<Body>): SqsHandler {
  checkHandler(options.handler);
  const concurrency = checkInteger('concurrency', options.concurrency ?? 10, 1, 10_000);

  return async ({ Records: records }, context) => {
    const source = records[0]?.eventSourceARN ?? '';
    const reporter = new Reporter(source, options.onError);
    const process = processor(options, { reporter, leaseSeconds: LEASE_SECONDS, hurried: true });
    const succeeds = async (record: SQSRecord): Promise<boolean> => {
      if (context && context.getRemainingTimeInMillis() < LAST_MILLIS) return false;
      const opened = open(receivedOf(record));
      try {
        return (await process(opened, new AbortController())) === 'done';
      } catch (error) {
        reporter.reportFailure(error, opened.message.id);
        return false;
      }
    };

    const lanes = new Map<string | undefined, SQSRecord[]>();
    for (const record of records) {
      append(lanes, source.endsWith('.fifo') ? record.attributes.MessageGroupId : record.messageId, record);
    }
    const waiting = lanes.values();
    const done = new Set<SQSRecord>();
    const work = async (): Promise<void> => {
      for (const lane of waiting) {
        for (const record of lane) {
          if (!(await succeeds(record))) break;
          done.add(record);
        }
      }
    };
    await Promise.all(Array.from({ length: Math.min(concurrency, lanes.size) }, work));
    const failed = records.filter((record) => !done.has(record));
    return { batchItemFailures: failed.map(({ messageId }) => ({ itemIdentifier: messageId })) };
  };
}
