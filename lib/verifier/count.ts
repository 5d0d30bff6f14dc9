// Counts a pack that is done. Its header has what the router saw, and the verifier adds only what it learned itself.

import { isSubscribers, type Tally } from '../formats/counts';
import type { PackHeader } from '../formats/pack';
import type { Job } from '../router/action';
import { countedReader, receiversOf } from '../router/counting/counted';
import type { RouterDescription } from '../router/description';
import type { Results } from '../router/execute';
import type { Verdict } from './evidence';
import type { Unpacked } from './open-pack';

export interface DonePack {
  readonly header: PackHeader | undefined;
  readonly verdict: Verdict | undefined;
  /** None, unless it was opened. */
  readonly items: readonly (Unpacked & { readonly job: Job })[];
}

export function packCounter(router: RouterDescription): (tally: Tally, pack: DonePack, results: Results) => void {
  const countedOf = countedReader(router.table);

  return (tally, { header, verdict, items }, results) => {
    // The router went by an earlier reading of the other teams' subscriptions.
    const others = header?.counts && header.waits && typeof verdict === 'object' ? verdict.others : undefined;
    if (header?.counts) tally.merge(header.counts, others && ((receiver) => !isSubscribers(receiver)));
    for (const { message, owed, job } of items) {
      const { envelope } = message;
      const counted = [owed.reached, owed.unverified, owed.unsent];
      const receivers = receiversOf(job, results).filter((name) => !counted.some((names) => names?.includes(name)));
      const reading = others && router.read(envelope);
      if (reading) receivers.push(...others.audienceOf(envelope, reading).receivers);
      if (receivers.length > 0) tally.add(countedOf(envelope, receivers, reading), 0);
    }
  };
}
