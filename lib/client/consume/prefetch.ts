// How many messages to hold beyond the free slots. One that waits a whole lease goes back to the queue, which costs it
// a receive. So that this cannot go on until it is dead-lettered, prefetching then stops until handlers are quick.

/** With every slot busy, more is taken only if a handler has finished this recently. */
const PROGRESS_MILLIS = 1000;

export class Prefetch {
  private suspended = false;
  private lastFinishedAt = 0;
  private windowStart = 0;
  private finishedInWindow = 0;

  constructor(
    private readonly max: number,
    private readonly leaseMillis: number,
  ) {}

  allowance(allBusy: boolean): number {
    return this.suspended || (allBusy && Date.now() - this.lastFinishedAt > PROGRESS_MILLIS) ? 0 : this.max;
  }

  suspend(): void {
    this.suspended = true;
    this.windowStart = 0;
  }

  /** It resumes at a pace that would start a full prefetch in half a lease. */
  onFinished(): void {
    this.lastFinishedAt = Date.now();
    if (this.lastFinishedAt - this.windowStart > this.leaseMillis / 2) {
      [this.windowStart, this.finishedInWindow] = [this.lastFinishedAt, 0];
    }
    if (++this.finishedInWindow > this.max) this.suspended = false;
  }
}
