// Which archived messages are a destination's, by the deployed table.

import { rawRefusal } from '../../aws/envelope';
import { reachesRawQueue } from '../../formats/settings';
import { type Action, parkReason } from '../../router/action';
import { claimLabel } from '../../router/claims';
import { decider } from '../../router/decide';
import { NOT_BY_SNS } from '../../router/history';
import { suggestion } from '../../util/suggestion';
import { quote } from '../../util/text';
import type { Archived } from '../archive/order';
import type { Aws } from '../aws';
import { deployedClaims } from '../claims';
import type { RunningRouter } from '../deployed-router';

export type Delivery = Extract<Action, { kind: 'deliver' }>;

export interface Share {
  readonly toTopic: boolean;
  deliveryOf(message: Archived): Delivery | undefined;
  takesEnvelopes(delivery: Delivery): boolean;
  /** Why the destination cannot take a message that is its own. */
  refusal(delivery: Delivery): string | undefined;
}

export async function shareOf(aws: Aws, router: RunningRouter, destination: string): Promise<Share> {
  const entry = router.directory.get(destination);
  if (!entry) await checkClaim(aws, router, destination);
  const decide = decider(router);
  return {
    toTopic: entry?.kind === 'topic',
    deliveryOf({ record, envelope }) {
      const job = decide({ envelope }, NOT_BY_SNS, { claims: entry ? undefined : router.claims });
      const named = job.actions.find(
        (action): action is Delivery => action.kind === 'deliver' && action.destination === destination,
      );
      // No standby takes the place of the destination that was asked for.
      if (named) return { ...named, standbys: undefined };
      if (!entry || !parkReason(job)) return undefined;
      // One that it cannot take raw is still its own. Of a malformed one, only the archive knows that a tap had it.
      const own = (job.match ?? record).to.includes(destination);
      return own ? { kind: 'deliver', destination, message: job.message } : undefined;
    },
    takesEnvelopes: ({ queue }) => entry?.kind !== 'topic' && (queue ?? entry)?.raw === false,
    refusal: ({ queue, message: { envelope } }) =>
      reachesRawQueue(queue ?? entry ?? { raw: false }) ? rawRefusal(envelope) : undefined,
  };
}

async function checkClaim(aws: Aws, { manifest, directory }: RunningRouter, destination: string): Promise<void> {
  const claims = manifest.claims ? await deployedClaims(aws, manifest, directory, manifest.headers) : undefined;
  const names = [...directory.keys(), ...(claims?.active ?? []).map(({ name }) => claimLabel(name))];
  if (names.includes(destination)) return;
  throw new Error(`The router has no destination ${quote(destination)}. ${suggestion(destination, names)}`);
}
