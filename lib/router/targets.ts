import type { SQSClient } from '@aws-sdk/client-sqs';
import type { Directory, TopicDirectoryEntry } from '../formats/directory';
import type { Destination, Targets } from './execute';
import { hopRefusal, withFirstHop, withNextHop } from './hops';
import type { CircuitBreaker } from './senders/circuit-breaker';
import { queueSender } from './senders/queue';
import type { Sender } from './senders/sender';

export interface Transports {
  readonly sqs: SQSClient;
  /** The router's own. */
  readonly topicArn: string;
  topicSender(topicArn: string): Sender;
}

/** What the router Lambda adds. The commands leave what they cannot send where it is, and try it again whole. */
export interface Routing {
  readonly breaker: CircuitBreaker;
  readonly retriesWhole: boolean;
}

/** A sender for each destination of a deployed router. */
export function directoryTargets(
  transports: Transports,
  unmatchedUrl: string,
  directory: Directory,
  routing?: Routing,
): Targets {
  const { sqs } = transports;
  const guarded = (sender: Sender): Sender => routing?.breaker.guard(sender) ?? sender;

  function topicDestination({ topicArn, subscriptionDlq, subscribers, sameApp }: TopicDirectoryEntry): Destination {
    const sender = guarded(transports.topicSender(topicArn));
    const deadLetters = routing ? queueSender(sqs, subscriptionDlq) : undefined;
    // The router made that topic for its subscribers, so no router lies behind it.
    if (subscribers !== undefined) return { sender, deadLetters };
    const counted = routing ? withNextHop : withFirstHop;
    return {
      sender: { ...sender, entryOf: (message) => sender.entryOf(counted(message)) },
      refusal: routing ? (message) => hopRefusal(message, sameApp) : undefined,
      deadLetters,
    };
  }

  const destinations = new Map(
    [...directory].map(([name, entry]): [string, Destination] => [
      name,
      entry.kind === 'queue' ? { sender: guarded(queueSender(sqs, entry.url, entry)) } : topicDestination(entry),
    ]),
  );
  return {
    unmatched: queueSender(sqs, unmatchedUrl),
    destinations,
    registered: (queue) => ({ sender: guarded(queueSender(sqs, queue.url, queue)) }),
    ownTopic: () => guarded(transports.topicSender(transports.topicArn)),
    parkRefused: routing !== undefined,
    retriesWhole: routing?.retriesWhole ?? true,
  };
}
