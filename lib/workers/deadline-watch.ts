// A handler that passes its request's deadline gives up its slot, but keeps its claim. So a repeat of the request
// does not run beside it, and gets its reply if one comes.

import { abortable, type ErrorReporter } from '../client/internal';
import { MAX_TIMEOUT_MILLIS } from '../formats/worker-messages';

const MAX_TIMER_MILLIS = 2 ** 31 - 1;

export class DeadlineWatch {
  private readonly overdue = new AbortController();

  constructor(
    private readonly reporter: ErrorReporter,
    private readonly id: string,
    private readonly deadline: Date,
    private readonly lost: AbortController,
  ) {}

  get passed(): boolean {
    return this.overdue.signal.aborted;
  }

  /** Aborts the handler's signal at the deadline. An hour later it rejects, which frees the claim. */
  async run(handler: () => unknown): Promise<unknown> {
    const abandoned = new AbortController();
    const expire = (): void => {
      const error = this.reporter.error('timeout', "The handler did not finish by the request's deadline", this.id);
      this.reporter.report(error);
      this.overdue.abort(error);
      this.lost.abort(error);
      timer = setTimeout(() => abandoned.abort(error), MAX_TIMEOUT_MILLIS).unref();
    };
    let timer = setTimeout(expire, Math.min(MAX_TIMER_MILLIS, this.deadline.getTime() - Date.now())).unref();
    try {
      return await abortable(Promise.resolve(handler()), abandoned.signal);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Waits for the work, unless its handler passes the deadline. */
  wait<T>(work: Promise<T>): Promise<T | 'overdue'> {
    return abortable(work, this.overdue.signal).catch((error: unknown) => {
      if (this.passed) return 'overdue';
      throw error;
    });
  }
}
