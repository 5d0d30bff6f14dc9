import { createHash, randomUUID } from 'node:crypto';
import type { Reporter } from '../consume/reporter';
import type { Claim, IdempotencyStore } from './store';

export interface Once {
  readonly store: IdempotencyStore;
  /** Its queue is the scope of the keys, so that two consumers of one message each get to run. */
  readonly reporter: Reporter;
  /** The message's. The claim's is half of it, as a held message always has that much visibility left. */
  readonly leaseSeconds: number;
}

const LONGEST_PLAIN_ID = 512;

/** Does the work under a claim, unless it is done or another holds the claim. A failure frees the claim, and is thrown. */
export async function runOnce(
  { store, reporter, leaseSeconds }: Once,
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

  const claim = await store.claim(key, owner, Date.now() + lease).catch((cause: unknown) => {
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
    const result = await work().finally(() => {
      working = false;
    });
    // The work is done. If that cannot be recorded, failing the message would only repeat it.
    const kept = await store.complete(key, owner, result).catch((cause: unknown) => failed('complete', cause));
    if (kept !== false) return { state: 'done', result };
    overran();
    return { state: 'busy' };
  } catch (error) {
    await store.release(key, owner).catch((cause: unknown) => failed('release', cause));
    throw error;
  } finally {
    clearInterval(renewals);
  }
}
