// The queues that a router has made (ARCHITECTURE.md). A retired queue is one that a deploy or a rollback took out of the
// stack. CloudFormation keeps it with its messages, and forgets it, so the drift check remembers it.

import type { Directory, DirectoryEntry, Manifest } from './directory';
import { FALLBACK } from './plan-parameter';

export interface Inventory {
  /** By name, the version of each of the directory's parameters that it has taken in. */
  readonly versions: Readonly<Record<string, number>>;
  readonly current: readonly OwnQueue[];
  readonly retired: readonly RetiredQueue[];
}

export interface OwnQueue {
  /** That of its destination, or `FALLBACK` or `HELD`. */
  readonly name: string;
  readonly url: string;
  /** Its messages have no envelope. */
  readonly raw: boolean;
  /** It is a subscription's dead-letter queue, so SNS may have added attributes. */
  readonly undelivered?: true | undefined;
}

export interface RetiredQueue extends OwnQueue {
  /** When that was first seen. */
  readonly since: number;
}

/** The queues that are not in the directory, but for the unmatched queue, which no deploy replaces. */
export type RouterQueues = Pick<Manifest, 'fallback' | 'fallbackDlq' | 'fallbackSubscriptionDlq' | 'hold'>;

/** Stands for the hold queue among the destinations, none of whose names has brackets. */
export const HELD = '(held)';

/** What is current and what is retired, given the directory and those since `before` that nobody read. It is pure. */
export function takeInventory(
  before: Inventory | undefined,
  router: RouterQueues,
  directory: Directory,
  unread: readonly Directory[],
  now: number,
): Omit<Inventory, 'versions'> {
  const current: OwnQueue[] = [
    ...queuesIn(directory),
    { name: FALLBACK, url: router.fallback, raw: false },
    { name: FALLBACK, url: router.fallbackDlq, raw: false },
    { name: FALLBACK, url: router.fallbackSubscriptionDlq, raw: false, undelivered: true },
    { name: HELD, url: router.hold, raw: true },
  ];
  const others = [...(before?.current ?? []), ...unread.flatMap(queuesIn)].map((queue) => ({ ...queue, since: now }));
  const retired = new Map([...(before?.retired ?? []), ...others].map((queue) => [queue.url, queue]));
  for (const { url } of current) retired.delete(url);
  // A user may give a destination a retired queue as their own.
  for (const entry of directory.values())
    for (const url of [entry.kind === 'queue' ? entry.url : undefined, entry.dlq]) if (url) retired.delete(url);
  return { current, retired: [...retired.values()] };
}

/** A user's own queue stays theirs to watch. */
function queuesIn(directory: Directory): OwnQueue[] {
  return [...directory].flatMap(([name, entry]) => {
    const { raw, dlq, subscriptionDlq } = entry;
    const failed = entry.kind === 'topic' ? [subscriptionDlq, dlq] : [subscriptionDlq];
    return [
      ...consumedIn(entry).flatMap((url) => (url ? { name, url, raw } : [])),
      ...failed.flatMap((url) => (url ? ({ name, url, raw, undelivered: true } as const) : [])),
    ];
  });
}

function consumedIn(entry: DirectoryEntry): (string | undefined)[] {
  if (entry.kind === 'topic') return [];
  return [entry.sharedQueue ? undefined : entry.url, entry.sharedDlq ? undefined : entry.dlq];
}
