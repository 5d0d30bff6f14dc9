// Which archived messages are a destination's, by the deployed table.

import { rawRefusal } from '../../aws/envelope';
import type { Manifest } from '../../formats/directory';
import { type Action, parkReason } from '../../router/action';
import { decider } from '../../router/decide';
import { tableOf } from '../../routes/define';
import { messageReader } from '../../routes/read-message';
import type { RouteTable } from '../../routes/types';
import { suggestion } from '../../util/suggestion';
import { quote } from '../../util/text';
import type { Archived } from '../archive/reader';
import type { Aws } from '../aws';
import { claimsStatus } from '../claims';
import type { Directory } from '../find-router';
import { NOT_BY_SNS } from '../redrive/sources';
import { readRegistrations } from '../registrations';

export type Delivery = Extract<Action, { kind: 'deliver' }>;

export interface Share {
  readonly toTopic: boolean;
  deliveryOf(message: Archived): Delivery | undefined;
  /** Why the destination cannot take a message that is its own. */
  refusal(delivery: Delivery): string | undefined;
}

export async function shareOf(
  aws: Aws,
  manifest: Manifest,
  directory: Directory,
  routes: RouteTable,
  destination: string,
): Promise<Share> {
  const entry = directory.get(destination);
  if (!entry) await checkClaim(aws, manifest, directory, destination);
  const registrations = entry ? {} : await readRegistrations(aws, manifest, routes);
  // Told of no raw destination, it leaves in the messages that one would refuse, and they can be reported.
  const decide = decider(routes, new Map(), manifest);
  const read = messageReader(tableOf(routes).headers);
  return {
    toTopic: entry !== undefined && 'topicArn' in entry,
    deliveryOf({ record, envelope }) {
      const job = decide({ envelope }, NOT_BY_SNS, registrations);
      const named = job?.actions.find(
        (action): action is Delivery => action.kind === 'deliver' && action.destination === destination,
      );
      // No standby takes the place of the destination that was asked for.
      if (named) return { ...named, standbys: undefined };
      if (!entry || !job || !parkReason(job) || !record.to.includes(destination)) return undefined;
      // The table says nothing of a malformed message, but a tap with no filter had it.
      return read(envelope).malformed ? { kind: 'deliver', destination, message: job.message } : undefined;
    },
    refusal: ({ queue, message: { envelope } }) =>
      (queue ?? entry)?.raw ? rawRefusal(envelope, Object.keys(envelope.MessageAttributes ?? {}).length) : undefined,
  };
}

async function checkClaim(aws: Aws, manifest: Manifest, directory: Directory, destination: string): Promise<void> {
  const claims = manifest.claims ? await claimsStatus(aws, manifest, manifest.claims) : undefined;
  if (claims?.error) throw new Error(claims.error);
  const names = [...directory.keys(), ...(claims?.active ?? []).map(({ name }) => `claim:${name}`)];
  if (names.includes(destination)) return;
  throw new Error(`The router has no destination ${quote(destination)}. ${suggestion(destination, names)}`);
}
