// A handler's last error (ARCHITECTURE.md): an item of the state table, keyed by the destination and SQS's message id.
// A move to the dead-letter queue keeps that id. A tag on the queue tells its consumer where to write.

export interface HandlerError {
  /** That of the `ConsumeError`. */
  readonly code: string;
  readonly message: string;
  /** In ISO 8601. */
  readonly at: string;
  /** The receive that failed. */
  readonly receiveCount: number;
}

export interface ErrorLocation {
  readonly tableName: string;
  readonly destination: string;
}

type Item = Readonly<Record<string, { readonly S?: string | undefined; readonly N?: string | undefined }>>;

export const ERRORS_TAG = 'sns-router:errors';
/** Marks a request that its sender can do without, so the local runtime does not report its denial. AWS ignores it. */
export const BEST_EFFORT_HEADER = 'x-sns-router-best-effort';

const MAX_MESSAGE_BYTES = 1000;
/** A day longer than a dead-letter queue keeps the message. */
const KEEP_SECONDS = 15 * 86_400;

export function errorsTag({ tableName, destination }: ErrorLocation): string {
  return `${tableName}/${destination}`;
}

export function readErrorsTag(value = ''): ErrorLocation | undefined {
  const [tableName, destination] = value.split('/');
  return tableName && destination ? { tableName, destination } : undefined;
}

export function errorsPartition(destination: string): string {
  return `errors#${destination}`;
}

export function errorItem(destination: string, sqsId: string, { code, message, at, receiveCount }: HandlerError) {
  return {
    pk: { S: errorsPartition(destination) },
    sk: { S: sqsId },
    code: { S: code },
    message: { S: message },
    at: { S: at },
    receiveCount: { N: String(receiveCount) },
    expires: { N: String(Math.floor(Date.parse(at) / 1000) + KEEP_SECONDS) },
  };
}

export function shortMessage(text: string): string {
  const bytes = Buffer.from(text.slice(0, MAX_MESSAGE_BYTES + 1));
  return bytes.length > MAX_MESSAGE_BYTES ? `${bytes.subarray(0, MAX_MESSAGE_BYTES)}...` : String(bytes);
}

/** Any consumer may have written it, so one of another shape counts as none. */
export function readErrorItem({ code, message, at, receiveCount }: Item): HandlerError | undefined {
  const time: string | null = new Date(at?.S ?? '').toJSON();
  if (code?.S === undefined || message?.S === undefined || !time) return undefined;
  return { code: code.S, message: message.S, at: time, receiveCount: Number(receiveCount?.N ?? 0) };
}
