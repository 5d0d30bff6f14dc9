import type { SQSClient } from '@aws-sdk/client-sqs';
import type { DirectoryEntry, TopicDirectoryEntry } from '../formats/directory';
import type { Destination, Targets } from './execute';
import { hopRefusal, withFirstHop, withNextHop } from './hops';
import { queueSender } from './senders/queue';
import type { Sender } from './senders/sender';

export interface Transports {
  readonly sqs: SQSClient;
  /** The router's own. */
  readonly topicArn: string;
  topicSender(topicArn: string): Sender;
}

/** A sender for each destination of a deployed router. A redrive leaves what it cannot send where it is. */
export function directoryTargets(
  transports: Transports,
  unmatchedUrl: string,
  directory: ReadonlyMap<string, DirectoryEntry>,
  purpose: 'routing' | 'redrive' = 'routing',
): Targets {
  const { sqs } = transports;
  const routing = purpose === 'routing';

  function topicDestination({ topicArn, subscriptionDlq, subscribers }: TopicDirectoryEntry): Destination {
    const sender = transports.topicSender(topicArn);
    const deadLetters = routing ? queueSender(sqs, subscriptionDlq) : undefined;
    // The router made that topic for its subscribers, so no router lies behind it.
    if (subscribers !== undefined) return { sender, deadLetters };
    const counted = routing ? withNextHop : withFirstHop;
    return {
      sender: { ...sender, entryOf: (message) => sender.entryOf(counted(message)) },
      refusal: routing ? hopRefusal : undefined,
      deadLetters,
    };
  }

  const destinations = new Map(
    [...directory].map(([name, entry]): [string, Destination] => [
      name,
      'url' in entry ? { sender: queueSender(sqs, entry.url, entry) } : topicDestination(entry),
    ]),
  );
  return {
    unmatched: queueSender(sqs, unmatchedUrl),
    destinations,
    registered: (queue) => ({ sender: queueSender(sqs, queue.url, queue) }),
    ownTopic: () => transports.topicSender(transports.topicArn),
    parkRefused: routing,
  };
}
