import { setTimeout as sleep } from 'node:timers/promises';
import { type BatchCall, callBatch, type EntryFailure, isPermanent } from '../../aws/batch';
import { LIMITS } from '../../aws/limits';
import { backoffMillis } from '../../util/backoff';

interface Waiting<E> {
  readonly entry: E;
  readonly resolve: (failure: EntryFailure | undefined) => void;
}

const MAX_ATTEMPTS = 3;

/** SQS will never accept this receipt. A call that failed as a whole says nothing about it. */
export const isStaleReceipt = (failure: EntryFailure): boolean => !failure.thrown && isPermanent(failure);

export function causeOf({ error, thrown }: EntryFailure): Error {
  return thrown ? error : new Error(`${error.name}: ${error.message}`);
}

/** Gathers entries into one of SQS's batch calls: a full batch goes at once, and any other after a short wait. */
export class ReceiptBatcher<E extends object> {
  private waiting: Waiting<E>[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly call: BatchCall<E>,
    private readonly waitMillis: number,
  ) {}

  /** Never rejects. */
  async add(entry: E): Promise<EntryFailure | undefined> {
    for (let attempt = 1; ; attempt++) {
      const failure = await new Promise<EntryFailure | undefined>((resolve) => {
        if (this.waiting.push({ entry, resolve }) === LIMITS.batchEntries) void this.flush();
        else this.timer ??= setTimeout(() => this.flush(), this.waitMillis);
      });
      if (!failure || isStaleReceipt(failure) || attempt === MAX_ATTEMPTS) return failure;
      await sleep(backoffMillis(attempt, 100, 1000));
    }
  }

  private async flush(): Promise<void> {
    const batch = this.waiting;
    clearTimeout(this.timer);
    [this.waiting, this.timer] = [[], undefined];
    const entries = batch.map(({ entry }) => entry);
    for (const [at, { failure }] of (await callBatch(entries, this.call)).entries()) batch[at]?.resolve(failure);
  }
}
