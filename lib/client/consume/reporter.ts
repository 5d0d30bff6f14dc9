import { queueKey } from '../../aws/addresses';
import { inLine, messageOf, printable, quote } from '../../util/text';
import { ConsumeError, type ConsumeErrorCode } from '../errors';

export type ErrorListener = (error: ConsumeError) => void;

/** Makes the errors of one queue, and tells the user of them. */
export class ErrorReporter {
  /** The account and the name, which a queue's URL and its ARN both end in. */
  readonly queue: string;

  constructor(
    urlOrArn: string,
    private readonly onError: ErrorListener = console.error,
  ) {
    this.queue = queueKey(urlOrArn);
  }

  error(code: ConsumeErrorCode, what: string, id?: string, cause?: unknown): ConsumeError {
    const where = `Queue ${this.queue}${id === undefined ? '' : `, message ${quote(id)}`}`;
    if (cause === undefined) return new ConsumeError(code, this.queue, `${where}: ${what}.`, { id });
    return new ConsumeError(code, this.queue, printable(`${where}: ${what}: ${messageOf(cause)}`), { id, cause });
  }

  aborted(ids: readonly string[], cause: unknown): ConsumeError {
    const message = `Queue ${this.queue}: stop() was aborted, and these messages may come back: ${inLine(ids.map((id) => quote(id)))}.`;
    return new ConsumeError('aborted', this.queue, message, { ids, cause });
  }

  /** `ids` are SQS's own. */
  batchFailed(ids: readonly string[], total: number): ConsumeError {
    const message =
      `Queue ${this.queue}: ${ids.length} of ${total} messages did not finish, and the invocation fails so that Lambda keeps them. ` +
      'To keep them with no invocation error, set reportBatchItemFailures: true on the event source, and then on sqsHandler.';
    return new ConsumeError('batch', this.queue, message, { ids });
  }

  /** A listener that fails must not stop the consumer. */
  report(error: ConsumeError): undefined {
    (async () => this.onError(error))().catch((failure: unknown) => console.error(error, failure));
  }

  reportNew(code: ConsumeErrorCode, what: string, id?: string, cause?: unknown): undefined {
    this.report(this.error(code, what, id, cause));
  }

  /** For whatever the processing of a message threw. Gives what it reported. */
  reportFailure(error: unknown, id: string): ConsumeError {
    const ours = error instanceof ConsumeError && error.queue === this.queue;
    const failure = ours ? error : this.error('handler', 'The handler failed', id, error);
    this.report(failure);
    return failure;
  }
}
