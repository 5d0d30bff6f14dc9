// A handler that awaits `stop` would wait for itself. Nothing shows whether it awaits, so one that has called `stop`
// and is still running a moment later is taken to.

import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';

const GRACE_MILLIS = 1000;

const current = new AsyncLocalStorage<HandlerRun>();

/** The work on one message. */
export class HandlerRun {
  private ended = false;
  private onStop: () => void = () => {};
  /** Resolves once it is taken to be waiting for a `stop`, of whichever consumer. */
  readonly waitsForStop = new Promise<void>((resolve) => {
    this.onStop = () => void sleep(GRACE_MILLIS, undefined, { ref: false }).then(resolve);
  });

  /** For `stop`. Gives whether a handler that is still running made the call. */
  static noteStopCall(): boolean {
    const run = current.getStore();
    if (!run || run.ended) return false;
    run.onStop();
    return true;
  }

  async run<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await current.run(this, work);
    } finally {
      this.ended = true;
    }
  }
}
