import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMillis } from '../../util/backoff';
import type { Reporter } from '../consume/reporter';
import type { Claim, IdempotencyStore } from './store';

export interface Once {
  readonly store: IdempotencyStore;
  /** Its queue is the scope of the keys, so that two consumers of one message each get to run. */
  readonly reporter: Reporter;
  /** The message's. The claim's is half of it, as a held message always has that much visibility left. */
  readonly leaseSeconds: number;
  /** In Lambda, where there is no time to keep trying to record a completion. */
  readonly hurried?: boolean;
}

const LONGEST_PLAIN_ID = 512;
const COMPLETE_MILLIS = 30_000;

/** Does the work under a claim, unless it is done or another holds the claim. A failure frees the claim, and is thrown. */
export async function runOnce(
  { store, reporter, leaseSeconds, hurried }: Once,
  id: string,
  lost: AbortController,
  work: () => Promise<string | undefined>,
): Promise<Exclude<Claim, { state: 'claimed' }>> {
  const short = id.length > LONGEST_PLAIN_ID ? `sha256:${createHash('sha256').update(id).digest('hex')}` : id;
  const key = `${reporter.queue}#${short}`;
  const owner = randomUUID();
  const lease = leaseSeconds * 500;
  const failed = (step: string, cause: unknown): undefined =>
    reporter.report(reporter.error('store', `Could not ${step} the idempotency claim`, id, cause));
  const overran = (): void => {
    if (lost.signal.aborted) return;
    const error = reporter.error('lease-lost', 'The handler overran its claim, and another consumer took it', id);
    reporter.report(error);
    lost.abort(error);
  };

  const take = async (): Promise<Claim> => {
    const asked = Date.now();
    const claim = await store.claim(key, owner, asked + lease);
    // One that was slow to arrive has little of its time left, or none.
    if (claim.state !== 'claimed' || Date.now() - asked < lease / 3) return claim;
    return (await store.renew(key, owner, Date.now() + lease)) ? claim : { state: 'busy' };
  };
  const complete = async (result: string | undefined): Promise<boolean | undefined> => {
    const until = Date.now() + (hurried ? 0 : COMPLETE_MILLIS);
    for (let attempt = 1; ; attempt++) {
      const kept = await store.complete(key, owner, result).catch((cause: unknown) => failed('complete', cause));
      if (kept !== undefined || Date.now() >= until) return kept;
      await sleep(backoffMillis(attempt, 200, 4_000));
    }
  };

  const claim = await take().catch((cause: unknown) => {
    throw reporter.error('store', 'Could not take the idempotency claim', id, cause);
  });
  if (claim.state !== 'claimed') return claim;

  let working = true;
  const renewals = setInterval(() => {
    store.renew(key, owner, Date.now() + lease).then(
      (kept) => kept || (working && overran()),
      (cause: unknown) => failed('renew', cause),
    );
  }, lease / 3);
  try {
    lost.signal.throwIfAborted();
    const result = await work().finally(() => {
      working = false;
    });
    // The work is done. If that cannot be recorded, failing the message would only repeat it.
    if ((await complete(result)) !== false) return { state: 'done', result };
    overran();
    return { state: 'busy' };
  } catch (error) {
    await store.release(key, owner).catch((cause: unknown) => failed('release', cause));
    throw error;
  } finally {
    clearInterval(renewals);
  }
}
