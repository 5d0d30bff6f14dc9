// A destination's dead-letter queues, whose messages go back to it as they are.

import { rawRefusal } from '../../aws/envelope';
import type { Directory, Manifest } from '../../formats/directory';
import type { Aws } from '../connection/aws';
import { directoryEntry } from '../deployed/find-router';
import { targetsOf } from '../deployed/targets';
import type { ScannedMessage } from '../queues/scan';
import { keptByRouter, messageFor, otherQueue, unwrapped, withoutSnsNotes } from '../queues/stored';
import { isReason } from '../reasons';
import { type RedriveDecision, renewed, type Source } from './sources';

/** With `force`, a subscriber's dead letter is sent although the destination's other subscribers get it again. */
export function destinationSources(
  aws: Aws,
  manifest: Manifest,
  directory: Directory,
  name: string,
  force = false,
): Source[] {
  const entry = directoryEntry(directory, name);
  // `messageFor` gives the form that a queue takes.
  const targets = targetsOf(aws, manifest, new Map([[name, { ...entry, raw: true }]]));

  const decide = (received: ScannedMessage, stays?: string): RedriveDecision => {
    const message = renewed(messageFor(entry, manifest, received), received);
    const published = unwrapped(entry, message);
    // SNS would accept it, and then have nowhere to put it.
    const why = stays ?? (entry.rawSubscribers ? rawRefusal(message.envelope) : undefined);
    if (why) return { message: published, stays: why };
    const actions = [{ kind: 'deliver', message, destination: name } as const];
    return { message: published, outcome: 'redriven', job: { message, actions, delivered: [] } };
  };

  const subscribers = (entry.kind === 'topic' && entry.subscribers) || 0;
  const repeats =
    subscribers > 1 && !force
      ? `other-subscribers: SNS cannot send to one of ${subscribers} subscribers alone. Add --force to send it to all`
      : undefined;

  const decideFailed = (received: ScannedMessage): RedriveDecision =>
    entry.kind === 'queue'
      ? decide(received, entry.sharedDlq ? otherQueue(entry.url, received) : undefined)
      : decide(withoutSnsNotes(received), repeats);

  function decideUndelivered(received: ScannedMessage): RedriveDecision {
    const kept = keptByRouter(received);
    // SNS adds nothing to what the router Lambda wrote, so attributes of those names are then the producer's.
    if (!kept) return decide(withoutSnsNotes(received));
    return decide(received, isReason(kept.reason, 'no-subscriber') ? repeats : undefined);
  }

  return [
    ...(entry.dlq ? [{ queueUrl: entry.dlq, targets, decide: decideFailed }] : []),
    { queueUrl: entry.subscriptionDlq, targets, decide: decideUndelivered },
  ];
}
