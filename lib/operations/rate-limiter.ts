import { setTimeout as sleep } from 'node:timers/promises';

/** Keeps the average rate at or under a limit. Idle time earns no burst. */
export class RateLimiter {
  private nextAt = 0;

  constructor(readonly perSecond = Infinity) {}

  consume(count: number): void {
    this.nextAt = Math.max(this.nextAt, performance.now()) + (count * 1000) / this.perSecond;
  }

  async wait(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && this.nextAt > performance.now()) {
      await sleep(this.nextAt - performance.now(), undefined, { signal }).catch(() => {});
    }
  }
}
