// Adds the age of each queue's oldest message to a router's status.

import { totalDepth } from '../../aws/queue-depth';
import { messageOf } from '../../util/text';
import type { Aws } from '../connection/aws';
import { readQueueAges } from './metrics';
import type { DestinationStatus, QueueStatus, RouterStatus } from './status';

export interface AgedStatus extends RouterStatus {
  /** Why no queue has an age. */
  readonly ageError?: string;
}

/** The queues that hold messages, each with a name for a person. */
export function occupiedQueues({ destinations, fallback, unmatched, held }: RouterStatus): [string, QueueStatus][] {
  const named = ([name, queues]: [string, DestinationStatus]): [string, QueueStatus | undefined][] => [
    [name, queues.queue],
    [`${name} DLQ`, queues.dlq],
    [`${name} subscription DLQ`, queues.subscriptionDlq],
  ];
  const all = Object.entries(destinations).flatMap(named);
  all.push(...named(['(fallback)', fallback]), ['(held)', held], ['(unmatched)', unmatched]);
  return all.flatMap(([name, queue]) => (queue && !('error' in queue) && totalDepth(queue) > 0 ? [[name, queue]] : []));
}

export async function withAges(aws: Aws, given: RouterStatus): Promise<AgedStatus> {
  const status = structuredClone(given);
  // A metric knows a queue by name alone, so for another account's or region's it could give a namesake's age.
  const home = (url = ''): string => url.slice(0, url.lastIndexOf('/'));
  const queues = occupiedQueues(status)
    .map(([, queue]) => queue)
    .filter(({ url }) => home(url) === home(status.fallback.queue?.url));
  try {
    const ages = await readQueueAges(
      aws,
      queues.map(({ url }) => url),
    );
    for (const queue of queues) Object.assign(queue, { oldestSeconds: ages.get(queue.url) });
    return status;
  } catch (error) {
    return { ...status, ageError: messageOf(error) };
  }
}
