import { setTimeout as sleep } from 'node:timers/promises';
import type { BatchResultErrorEntry } from '@aws-sdk/client-sqs';
import { LIMITS } from '../../aws/limits';
import { backoffMillis } from '../../util/backoff';

export interface EntryFailure {
  readonly cause: unknown;
  /** SQS will never do this for this receipt. */
  readonly refused: boolean;
}

type Call<E> = (entries: (E & { Id: string })[]) => Promise<{ Failed?: BatchResultErrorEntry[] | undefined }>;

interface Waiting<E> {
  readonly entry: E;
  readonly answer: (failure: EntryFailure | undefined) => void;
}

const ATTEMPTS = 3;

/** Gathers entries into one of SQS's batch calls: a full batch goes at once, and any other after a short wait. */
export class Batcher<E extends object> {
  private waiting: Waiting<E>[] = [];
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly call: Call<E>,
    private readonly waitMillis: number,
  ) {}

  /** Never rejects. */
  async add(entry: E): Promise<EntryFailure | undefined> {
    for (let attempt = 1; ; attempt++) {
      const failure = await new Promise<EntryFailure | undefined>((answer) => {
        if (this.waiting.push({ entry, answer }) === LIMITS.batchEntries) void this.flush();
        else this.timer ??= setTimeout(() => this.flush(), this.waitMillis);
      });
      if (!failure || failure.refused || attempt === ATTEMPTS) return failure;
      await sleep(backoffMillis(attempt, 100, 1000));
    }
  }

  private async flush(): Promise<void> {
    const batch = this.waiting;
    clearTimeout(this.timer);
    [this.waiting, this.timer] = [[], undefined];
    try {
      const { Failed = [] } = await this.call(batch.map(({ entry }, at) => ({ ...entry, Id: String(at) })));
      for (const [at, { answer }] of batch.entries()) {
        const failed = Failed.find(({ Id }) => Id === String(at));
        answer(failed && { cause: new Error(`${failed.Code}: ${failed.Message}`), refused: !!failed.SenderFault });
      }
    } catch (cause) {
      for (const { answer } of batch) answer({ cause, refused: false });
    }
  }
}
