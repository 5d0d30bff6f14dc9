// Which archived messages are a destination's, by the deployed table, or a subscriber's, by its filter.

import { rawRefusal } from '../../aws/envelope';
import { reachesRawQueue } from '../../formats/settings';
import { type Action, parkReason } from '../../router/action';
import { claimLabel } from '../../router/claims';
import { decider } from '../../router/decide';
import { NOT_BY_SNS } from '../../router/history';
import type { Archived } from '../archive/order';
import type { Aws } from '../connection/aws';
import { deployedClaims } from '../deployed/claims';
import type { RunningRouter } from '../deployed/router';
import { findSubscriber } from '../subscribers/find';
import { obstacleTo, type Subscriber } from '../subscribers/subscriber';

export type Delivery = Extract<Action, { kind: 'deliver' }>;

export interface Share {
  /** Set where the destination is another subscription of the topic. */
  readonly subscriber?: Subscriber;
  readonly toTopic: boolean;
  deliveryOf(message: Archived): Delivery | undefined;
  takesEnvelopes(delivery: Delivery): boolean;
  /** Why the destination cannot take a message that is its own. */
  refusal(delivery: Delivery): string | undefined;
}

export async function shareOf(aws: Aws, router: RunningRouter, destination: string): Promise<Share> {
  const entry = router.directory.get(destination);
  const names = entry ? [destination] : await ownNames(aws, router);
  if (!names.includes(destination))
    return subscriberShare(router, await findSubscriber(aws, router, destination, names));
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

/** Whatever its filter of today takes, whether or not SNS could see it, and whatever the table says. */
function subscriberShare({ read }: RunningRouter, subscriber: Subscriber): Share {
  return {
    subscriber,
    toTopic: false,
    deliveryOf: ({ envelope }) =>
      subscriber.wants(read(envelope))
        ? { kind: 'deliver', message: { envelope }, destination: subscriber.label }
        : undefined,
    takesEnvelopes: () => !subscriber.raw,
    refusal: ({ message }) => obstacleTo(subscriber, message),
  };
}

async function ownNames(aws: Aws, { manifest, directory }: RunningRouter): Promise<string[]> {
  const claims = manifest.claims ? await deployedClaims(aws, manifest, directory, manifest.headers) : undefined;
  return [...directory.keys(), ...(claims?.active ?? []).map(({ name }) => claimLabel(name))];
}
