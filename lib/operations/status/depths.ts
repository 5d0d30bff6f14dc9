// The queues in a router's status. The console's page uses this too, so it imports only types.

import type { DestinationStatus, QueueStatus, RouterStatus } from './status';

/** The error of each. */
export function unreadQueues(router: RouterStatus): string[] {
  const rows = rowsOf(router);
  const queues = [...rows.flatMap(({ queue }) => queue ?? []), router.held, router.unmatched];
  return [...queues, ...rows.flatMap(deadLetterQueuesOf), ...router.retired].flatMap(
    (each) => ('error' in each && each.error) || [],
  );
}

export function deadLetterQueuesOf({ dlq, subscriptionDlq }: DestinationStatus): QueueStatus[] {
  return dlq ? [dlq, subscriptionDlq] : [subscriptionDlq];
}

/** Of those that could be read. */
export function depthOf(queues: readonly QueueStatus[]): number {
  return queues.reduce((sum, each) => sum + ('error' in each ? 0 : each.waiting + each.inFlight + each.delayed), 0);
}

function rowsOf({ destinations, fallback }: RouterStatus): DestinationStatus[] {
  return [...Object.values(destinations), fallback];
}
