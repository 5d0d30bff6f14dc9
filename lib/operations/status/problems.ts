// What in a router's status needs someone's attention, the gravest first. `status` exits 1 if there is anything.

import { outageText } from '../../formats/timeline';
import { deadLetterQueuesOf, depthOf } from './depths';
import type { FailingSubscriber } from './failing';
import type { DestinationStatus, QueueStatus, RouterStatus } from './status';

/** The queues that hold messages for a person to repair. */
export type Stuck =
  { readonly kind: 'unmatched' | 'fallback' | 'retired' } | { readonly kind: 'destination'; readonly name: string };

export type Problem = {
  /** A section of the runbook. */
  readonly section: string;
} & (
  | { readonly sentence: string }
  | { readonly stuck: Stuck; readonly count: number; readonly oldestSeconds: number | undefined }
);

const FAILURES: Readonly<Record<FailingSubscriber['problem'], string>> = {
  'queue-deleted': 'its queue does not exist',
  'queue-policy': "its queue's policy does not allow the topic",
  'queue-key': 'its queue has an AWS-managed key, which SNS may not use',
  'dead-letters': "its subscription's dead-letter queue holds messages",
};

export function problemsOf(status: RouterStatus): Problem[] {
  const { stack, drift, deliveries, claims, discovery, unmatched, fallback, destinations, retired } = status;
  const about = (section: string, sentences: readonly (string | false | undefined)[]): Problem[] =>
    sentences.flatMap((sentence) => (sentence ? { section, sentence } : []));
  const deadLetters = (stuck: Stuck, queues: DestinationStatus): Problem[] =>
    stuckIn('dead-letters', stuck, deadLetterQueuesOf(queues));
  const stranded = retired.reduce((sum, { waiting = 0 }) => sum + waiting, 0);
  return [
    ...about('drift', [stack.failed && failedStackText(stack.status), ...drift.differences.map(differenceText)]),
    ...about('delivery-failures', deliveries.failing.map(failureText)),
    ...about('drift-check', [discovery?.stale && staleDiscoveryText(discovery.checkedAt)]),
    ...about('claims', claims ? claimProblems(claims) : []),
    ...stuckIn('unroutable', { kind: 'unmatched' }, [unmatched]),
    ...deadLetters({ kind: 'fallback' }, fallback),
    ...Object.entries(destinations).flatMap(([name, queues]) => deadLetters({ kind: 'destination', name }, queues)),
    ...(retired.length > 0
      ? [{ section: 'retired-queues', stuck: { kind: 'retired' }, count: stranded, oldestSeconds: undefined } as const]
      : []),
  ];
}

/** What a person should know, though nothing is to be done now. */
export function noticesOf({ stack, drift }: RouterStatus): string[] {
  return [...drift.outages.toReversed().map(lossText), ...(stack.rolledBack ? [ROLLED_BACK] : [])];
}

export const ROLLED_BACK =
  "The last deploy failed and was rolled back, so the router has its earlier table. The stack's events say why.";

export function failedStackText(status: string): string {
  return `The stack is ${status}. Finish the deploy or roll it back.`;
}

export function differenceText({ destination, kind, problem }: RouterStatus['drift']['differences'][number]): string {
  return `${kind === 'drift' ? 'Drift in' : 'The last deploy has not reached'} ${destination}: ${problem}.`;
}

export function lossText({ from, until }: RouterStatus['drift']['outages'][number]): string {
  return outageText({ from: Date.parse(from), until: until === null ? undefined : Date.parse(until) });
}

export function failureText({ name, destination, problem }: FailingSubscriber): string {
  return `SNS cannot deliver to ${name}${destination ? `, a subscriber of ${destination}` : ''}: ${FAILURES[problem]}.`;
}

export function staleDiscoveryText(checkedAt: string | null): string {
  const what = checkedAt ? 'Discovery has stopped' : 'No subscription has been discovered yet';
  return `${what}, so nothing is known of who takes what the table leaves unmatched.`;
}

export function claimProblems({ active, ignored }: NonNullable<RouterStatus['claims']>): string[] {
  return [
    ...active.flatMap(({ name, queueMissing }) => (queueMissing ? `The queue of claim ${name} does not exist.` : [])),
    ...ignored.map(({ name, problem }) => `Claim ${name} is ignored. ${problem}`),
  ];
}

function stuckIn(section: string, stuck: Stuck, queues: readonly QueueStatus[]): Problem[] {
  const [count, ages] = [depthOf(queues), queues.flatMap(({ oldestSeconds }) => oldestSeconds ?? [])];
  return count > 0 ? [{ section, stuck, count, oldestSeconds: ages.length > 0 ? Math.max(...ages) : undefined }] : [];
}
