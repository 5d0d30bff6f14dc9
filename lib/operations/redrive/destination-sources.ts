// A destination's dead-letter queues, whose messages go back to it as they are.

import { queueKey } from '../../aws/addresses';
import { rawRefusal } from '../../aws/envelope';
import { fromEnveloped, fromRaw, type SnsMessage } from '../../aws/message';
import { queueEntry } from '../../aws/queue-entry';
import type { Directory, DirectoryEntry, Manifest } from '../../formats/directory';
import { NOTE_ATTRIBUTE } from '../../formats/parked-note';
import type { Parked } from '../../router/parked';
import type { Aws } from '../connection/aws';
import { directoryEntry } from '../deployed/find-router';
import { tryReadParked } from '../queues/read-parked';
import type { ScannedMessage } from '../queues/scan';
import { type RedriveDecision, renewed, type Source, withoutSnsNotes } from './sources';
import { targetsOf } from './targets';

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
    return decide(received, kept.reason?.startsWith('no-subscriber:') ? repeats : undefined);
  }

  return [
    ...(entry.dlq ? [{ queueUrl: entry.dlq, targets, decide: decideFailed }] : []),
    { queueUrl: entry.subscriptionDlq, targets, decide: decideUndelivered },
  ];
}

/** A destination keeps its dead-letter queues when it changes kind, so any of them can hold any form. */
export function messageFor(entry: DirectoryEntry, manifest: Manifest, received: ScannedMessage): SnsMessage {
  const denied = keptByRouter(received)?.message;
  if (entry.kind === 'queue') {
    if (!denied) return fromRaw(received);
    return entry.raw ? denied : fromRaw({ ...received, body: queueEntry(denied, entry).MessageBody, attributes: {} });
  }
  const enveloped = fromEnveloped(received.body, received.system);
  const ours = enveloped && [manifest.topicArn, entry.topicArn].includes(enveloped.envelope.TopicArn);
  return denied ?? (ours ? enveloped : fromRaw(received));
}

/** The message as it was published, where `messageFor` gave an envelope as the body. */
export function unwrapped(entry: DirectoryEntry, message: SnsMessage): SnsMessage {
  return (entry.kind === 'queue' && !entry.raw && fromEnveloped(message.envelope.Message, {})) || message;
}

/** A producer's message may carry a note too, if it was once parked, and that one is part of the message. */
export function keptByRouter(received: ScannedMessage): Parked | undefined {
  const parked = NOTE_ATTRIBUTE in received.attributes ? tryReadParked(received) : undefined;
  return /^(denied|no-subscriber):/.test(parked?.reason ?? '') ? parked : undefined;
}

/** In the router's own dead-letter queue, another source would be this destination's queue from before it was replaced. */
export function otherQueue(url: string, { system }: ScannedMessage): string | undefined {
  const from = system.DeadLetterQueueSourceArn;
  if (!from?.includes(':sqs:') || queueKey(url) === queueKey(from)) return undefined;
  return `other-queue: it is a dead letter of ${from}`;
}
