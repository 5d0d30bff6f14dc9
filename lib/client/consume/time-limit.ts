import type { ErrorReporter } from './reporter';

export interface TimeLimit {
  readonly millis: number;
  /** Whether the work is given up after that time. Otherwise it is only reported, and again at each such interval. */
  readonly enforced: boolean;
  /** Whether the timer keeps the process alive. A consumer's heartbeat does that until it has stopped. */
  readonly keepAlive?: boolean;
}

/** Runs the user's code for one message. Nothing can stop that code, so a timeout aborts `lost` and stops waiting. */
export function withTimeLimit<T>(
  work: () => T | Promise<T>,
  { millis, enforced, keepAlive }: TimeLimit,
  { reporter, id, lost }: { reporter: ErrorReporter; id: string; lost: AbortController },
): Promise<T> {
  let timer: NodeJS.Timeout;
  let intervals = 0;
  return new Promise<T>((resolve, reject) => {
    timer = setInterval(() => {
      const time = `${Math.round((++intervals * millis) / 100) / 10} s`;
      if (!enforced) {
        return reporter.reportNew('slow', `The handler has run for ${time}. Set timeoutSeconds to limit it`, id);
      }
      const error = reporter.error('timeout', `The handler did not finish in ${time}, and is given up`, id);
      reject(error);
      lost.abort(error);
    }, millis);
    if (!keepAlive) timer.unref();
    Promise.resolve(work()).then(resolve, reject);
  }).finally(() => clearInterval(timer));
}
