import { reprocessRunOf } from '../../formats/reprocessed-id';
import { checkInteger } from '../../util/check-integer';
import { quote } from '../../util/text';
import { ID_ATTRIBUTE } from '../attributes';
import { type RunOnceOptions, runOnce } from '../idempotency/run-once';
import { type Downloader, isOffloaded } from '../offload/downloader';
import { inMessageSpan } from '../tracing/span';
import type { Handling } from './handling';
import type { DecodedMessage } from './message';
import { rememberOrigin } from './origin';
import { type TimeLimit, withTimeLimit } from './time-limit';

/** `busy`: a duplicate is in progress elsewhere. A failure is thrown. */
export type Processor = (decoded: DecodedMessage, lost: AbortController) => Promise<'done' | 'busy'>;

const NO_ID =
  `It has no ${ID_ATTRIBUTE} attribute, so duplicates cannot be detected. Have the producer send that String attribute, ` +
  "or give an idOf that finds an id in the message. Or use SNS's message id: set rawMessageDelivery: false on the " +
  'destination, and give idOf: ({ id }) => id. See docs/other-languages.md#ids in the sns-router package';

const SQS_ID =
  "idOf gave SQS's message id, which differs between two copies of a message. Have idOf find an id in the message. Or " +
  "use SNS's message id: set rawMessageDelivery: false on the destination. See docs/other-languages.md#ids in the sns-router package";

const MAX_TIMEOUT_SECONDS = 12 * 3600;
const SLOW_LEASES = 10;
const MAX_SLOW_SECONDS = 900;

export function timeLimitOf(timeoutSeconds: number | undefined, leaseSeconds: number): TimeLimit {
  if (timeoutSeconds === undefined) {
    return { millis: Math.min(MAX_SLOW_SECONDS, SLOW_LEASES * leaseSeconds) * 1000, enforced: false };
  }
  return { millis: checkInteger('timeoutSeconds', timeoutSeconds, 1, MAX_TIMEOUT_SECONDS) * 1000, enforced: true };
}

interface ProcessorOptions extends Omit<RunOnceOptions, 'store'> {
  readonly download: Downloader;
  /** What a handler's context holds beyond that of its message. */
  readonly context?: object;
}

/** What `consume` and the Lambda wrapper both do with a message. */
export function processor(
  { pick, idOf, idempotency: store }: Handling,
  { download, context, ...onceOptions }: ProcessorOptions,
  timeLimit: () => TimeLimit,
): Processor {
  const { reporter } = onceOptions;

  const process: Processor = async (decoded, lost) => {
    const { message: received, hasStableId, sqsId, metadata, attributes } = decoded;
    const limited = <T>(id: string, run: () => T | Promise<T>) =>
      withTimeLimit(run, timeLimit(), { reporter, id, lost });
    const sent = isOffloaded(received)
      ? await limited(received.id, () => download(received, reporter, lost.signal))
      : received;
    const { handler, message: unparsed, readBody } = pick(sent, decoded, reporter);
    const parsed = readBody ? { ...unparsed, body: await limited(sent.id, readBody) } : unparsed;
    const customId = idOf?.(parsed);
    if (customId !== undefined && (typeof customId !== 'string' || customId === '')) {
      throw reporter.error('no-id', `idOf gave ${quote(customId)}. Return a string that is not empty`, sent.id);
    }
    const message = { ...parsed, id: customId ?? sent.id };
    rememberOrigin(message, () => {
      return {
        ...metadata,
        attributes,
        headers: sent.headers,
        id: hasStableId ? sent.id : undefined,
        text: sent.body,
        parsed: message.body,
      };
    });
    const work = async (): Promise<undefined> =>
      void (await limited(message.id, () => handler(message, { ...metadata, ...context, signal: lost.signal })));
    if (!store) return work().then(() => 'done');

    if (customId === undefined && !hasStableId) throw reporter.error('no-id', NO_ID, sent.id);
    // An id of the message's own can hold a short one by chance, as in a test. Only one that changes with it is SQS's.
    if (sent.id === sqsId && customId?.includes(sqsId) && idOf?.({ ...parsed, id: `${sqsId}-copy` }) !== customId) {
      throw reporter.error('no-id', SQS_ID, sent.id);
    }
    // What `idOf` reads is the same in a message that is sent to be handled again.
    const run = message.id === sent.id ? undefined : reprocessRunOf(sent.id);
    const id = run ? `${run}#${message.id}` : message.id;
    return (await runOnce({ ...onceOptions, store }, id, lost, work)).state;
  };
  return (decoded, lost) => inMessageSpan(decoded, reporter.queue, () => process(decoded, lost));
}
