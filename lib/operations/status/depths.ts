// Whether a router's status needs someone's attention.

import { totalDepth } from '../../aws/queue-depth';
import type { DestinationStatus, QueueStatus, RouterStatus } from './status';

export function hasFindings(router: RouterStatus): boolean {
  const { stack, drift, claims, discovery, deliveries, retired, unmatched } = router;
  const brokenClaims = claims && (claims.ignored.length > 0 || claims.active.some(({ queueMissing }) => queueMissing));
  const problems = drift.differences.length + deliveries.failing.length + retired.length;
  const stuck = depthOf([unmatched, ...rowsOf(router).flatMap(deadLetterQueuesOf)]);
  return Boolean(stack.failed || discovery?.stale || brokenClaims) || problems + stuck > 0;
}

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
  return queues.reduce((sum, each) => sum + ('error' in each ? 0 : totalDepth(each)), 0);
}

function rowsOf({ destinations, fallback }: RouterStatus): DestinationStatus[] {
  return [...Object.values(destinations), fallback];
}
