// The unmatched queue. A message goes to whoever wants it today and does not have it, or to one subscriber alone.

import type { SnsMessage } from '../../aws/message';
import { type Action, type Job, parkReason } from '../../router/action';
import { decider } from '../../router/decide';
import type { Targets } from '../../router/execute';
import { NOT_BY_SNS } from '../../router/history';
import type { SubscriberRegistry } from '../../router/registrations';
import { inLine } from '../../util/text';
import { discovered } from '../deployed/discovery';
import type { RunningRouter } from '../deployed/router';
import type { ScannedMessage } from '../queues/scan';
import { tryReadParked } from '../queues/stored';
import { obstacleTo, type Subscriber } from '../subscribers/subscriber';
import type { Correct } from './correction';
import { holdersOf, without } from './served';
import { decisionOf, EXTERNAL, type RedriveDecision, type Source } from './sources';

interface Repair {
  readonly correct?: Correct | undefined;
  readonly only?: Subscriber | undefined;
}

export function unmatchedSource(router: RunningRouter, targets: Targets, { correct, only }: Repair): Source {
  const { manifest, claims, directory } = router;
  const [decide, subscribers] = [decider(router), discovered(router)];

  function byTable(
    received: ScannedMessage,
    message: SnsMessage,
    has: readonly string[],
    corrected: boolean,
  ): RedriveDecision {
    const resend = subscribers?.resend(has);
    // SNS never saw the corrected message, so it is every subscriber's whose filter matches, whatever the table says.
    const registry: SubscriberRegistry | undefined =
      resend && ((sent, reading, unmatched) => resend(sent, reading, unmatched || corrected));
    const decided = decide(message, NOT_BY_SNS, { claims, subscribers: registry });
    if (decided.external) return { message, stays: externalReason(has.filter((label) => label.startsWith('arn:'))) };
    const job = without(decided, has);
    const obstacle = parkReason(job);
    if (!obstacle) return decisionOf(targets, received, job);
    const actions = job.actions.filter((action) => canGoAhead(action, job));
    if (actions.length === 0) return { message, stays: obstacle };
    return decisionOf(targets, received, { ...job, actions }, { obstacle });
  }

  /** Of a message that stays. While the table leaves it unmatched, its destinations are only taps, and they wait. */
  function canGoAhead(action: Action, { match }: Job): boolean {
    if (action.kind !== 'deliver') return action.kind === 'split';
    return !action.partial && !(match?.reason && directory.has(action.destination));
  }

  function toOne(
    received: ScannedMessage,
    message: SnsMessage,
    has: readonly string[],
    subscriber: Subscriber,
  ): RedriveDecision {
    const { label: destination, name } = subscriber;
    if (!subscriber.wants(router.read(message.envelope)))
      return { message, unwanted: true, stays: `filtered: the filter of ${name} does not take it` };
    const job = without({ message, actions: [{ kind: 'deliver', message, destination }], delivered: [] }, has);
    const stays = job.actions.length > 0 && obstacleTo(subscriber, message);
    return stays ? { message, stays } : decisionOf(targets, received, job);
  }

  function decideParked(received: ScannedMessage): RedriveDecision {
    const stored = tryReadParked(received);
    const { message, reason = '' } = stored;
    if (stored.unreadable) return { message, stays: reason };
    const has = [...holdersOf(stored).map(router.currentName), ...(subscribers?.takers(message) ?? [])];
    const { corrected = message, changes = [] } = correct?.(message) ?? {};
    const decision = only
      ? toOne(received, corrected, has, only)
      : byTable(received, corrected, has, changes.length > 0);
    // What is stored again is the message as it was published: what SNS did with it can be told only from that.
    return { ...decision, message, stored, changes };
  }

  const keeper = { sender: targets.unmatched, raw: true };
  return { queueUrl: manifest.unmatched, targets, keeper, keepsAll: only !== undefined, decide: decideParked };
}

function externalReason(served: readonly string[]): string {
  const command = 'sns-router redrive --to NAME';
  return served.length === 0
    ? `${EXTERNAL}. Send it there with ${command}`
    : `external: its route is external, and it has gone to ${inLine(served, 3)}. Send it to any other subscriber with ${command}, or delete it with sns-router discard`;
}
