import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { idempotencyKey } from '../../formats/idempotency-item';
import { backoffMillis } from '../../util/backoff';
import type { ErrorReporter } from '../consume/reporter';
import { CALL_MILLIS, withDeadline } from '../deadline';
import type { Claim, IdempotencyStore } from './store';

export interface RunOnceOptions {
  readonly store: IdempotencyStore;
  /** Its queue is the default scope of the keys, so that two consumers of one message each get to run. */
  readonly reporter: ErrorReporter;
  /** The message's. The claim's is half of it, as a held message always has that much visibility left. */
  readonly leaseSeconds: number;
  /** Whether to keep trying to record a completion, as it does by default. A Lambda has no time for that. */
  readonly retryCompletion?: boolean;
}

const COMPLETION_RETRY_MILLIS = 30_000;
/** A step of the DynamoDB store is up to two calls, whose own deadlines come first. */
const STEP_MILLIS = 2 * CALL_MILLIS + 1000;

/** The store may be the user's own, and may never answer. */
function withDeadlines(store: IdempotencyStore): IdempotencyStore {
  return {
    claim: (...step) => withDeadline(STEP_MILLIS, () => store.claim(...step)),
    renew: (...step) => withDeadline(STEP_MILLIS, () => store.renew(...step)),
    complete: (...step) => withDeadline(STEP_MILLIS, () => store.complete(...step)),
    release: (...step) => withDeadline(STEP_MILLIS, () => store.release(...step)),
  };
}

/** Does the work under a claim, unless it is done or another holds the claim. A failure frees the claim, and is thrown. */
export async function runOnce(
  { store: given, reporter, leaseSeconds, retryCompletion = true }: RunOnceOptions,
  id: string,
  lost: AbortController,
  work: () => Promise<string | undefined>,
): Promise<Exclude<Claim, { state: 'claimed' }>> {
  const store = withDeadlines(given);
  const key = idempotencyKey(given.scope ?? reporter.queue, id);
  const owner = randomUUID();
  const claimMillis = leaseSeconds * 500;
  const reportStoreError = (step: string, cause: unknown): undefined =>
    reporter.reportNew('store', `Could not ${step} the idempotency claim`, id, cause);
  const loseClaim = (): void => {
    if (lost.signal.aborted) return;
    const error = reporter.error('lease-lost', 'The handler overran its claim, and another consumer took it', id);
    reporter.report(error);
    lost.abort(error);
  };

  const acquire = async (): Promise<Claim> => {
    const startedAt = Date.now();
    const claim = await store.claim(key, owner, startedAt + claimMillis);
    // One that was slow to arrive has little of its time left, or none.
    if (claim.state !== 'claimed' || Date.now() - startedAt < claimMillis / 3) return claim;
    return (await store.renew(key, owner, Date.now() + claimMillis)) ? claim : { state: 'busy' };
  };
  const complete = async (result: string | undefined): Promise<boolean | undefined> => {
    const until = Date.now() + (retryCompletion ? COMPLETION_RETRY_MILLIS : 0);
    for (let attempt = 1; ; attempt++) {
      const kept = await store
        .complete(key, owner, result)
        .catch((cause: unknown) => reportStoreError('complete', cause));
      if (kept !== undefined || Date.now() >= until) return kept;
      await sleep(backoffMillis(attempt, 200, 4_000));
    }
  };

  const claim = await acquire().catch((cause: unknown) => {
    throw reporter.error('store', 'Could not take the idempotency claim', id, cause);
  });
  if (claim.state !== 'claimed') return claim;

  let working = true;
  const renewals = setInterval(() => {
    store.renew(key, owner, Date.now() + claimMillis).then(
      (kept) => kept || (working && loseClaim()),
      (cause: unknown) => reportStoreError('renew', cause),
    );
  }, claimMillis / 3).unref();
  try {
    lost.signal.throwIfAborted();
    const result = await work().finally(() => {
      working = false;
    });
    // The work is done. If that cannot be recorded, failing the message would only repeat it.
    if ((await complete(result)) !== false) return { state: 'done', result };
    loseClaim();
    return { state: 'busy' };
  } catch (error) {
    await store.release(key, owner).catch((cause: unknown) => reportStoreError('release', cause));
    throw error;
  } finally {
    clearInterval(renewals);
  }
}
