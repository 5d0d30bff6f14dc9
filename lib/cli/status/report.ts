// A router's status for a person. Without `all`, each list is cut short, so that the whole fits a screen.

import type { AgedStatus } from '../../operations/status/ages';
import { deadLetterQueuesOf, depthOf } from '../../operations/status/depths';
import type { DriftStatus } from '../../operations/status/drift';
import type { DeliveryStatus } from '../../operations/status/failing';
import { differenceText, failedStackText, failureText, lossText, ROLLED_BACK } from '../../operations/status/problems';
import type { DestinationStatus, QueueStatus, RouterStatus } from '../../operations/status/status';
import { columns, counted } from '../terminal/output';
import { type Shorten, shortener } from '../terminal/text';
import { ageLines } from './ages';
import { claimLines } from './claims';
import { discoveryLines } from './discovery';

const MAX_ROWS = 12;
const MAX_LINES = 5;

export function statusLines(status: AgedStatus, all = false): string[] {
  const { router, topicArn, destinations, fallback, unmatched, claims, discovery } = status;
  const short = shortener(all ? Infinity : MAX_LINES);
  const advice = (queues: readonly QueueStatus[], what: string, command: string): string[] =>
    depthOf(queues) > 0 ? [`${counted(depthOf(queues))} ${what}: see sns-router ${command}`] : [];
  return [
    `Router ${router}, on ${topicArn}`,
    ...queueLines(status, all),
    ...stackLines(status.stack),
    ...driftLines(status.drift, short),
    ...deliveryLines(status.deliveries, short),
    ...claimLines(claims, short),
    ...(discovery ? discoveryLines(discovery, short) : []),
    ...retiredLines(status, short),
    ...advice([unmatched], 'unmatched', 'unmatched'),
    ...advice(deadLetterQueuesOf(fallback), 'dead-lettered for the router Lambda', 'redrive --dry-run'),
    ...short(
      worstFirst(destinations).flatMap(([name, queues]) =>
        advice(deadLetterQueuesOf(queues), `dead-lettered for ${name}`, `redrive --destination ${name} --dry-run`),
      ),
    ),
    ...ageLines(status, short),
  ];
}

function queueLines({ destinations, fallback, held, unmatched }: RouterStatus, all: boolean): string[] {
  const live = (depth: QueueStatus): string[] =>
    'error' in depth ? ['?', '?'] : [String(depth.waiting + depth.delayed), String(depth.inFlight)];
  const dead = (depth: QueueStatus | undefined): string =>
    !depth ? '-' : 'error' in depth ? '?' : String(depthOf([depth]));
  const row = ([name, { queue, dlq, subscriptionDlq }]: [string, DestinationStatus]): string[] => [
    name,
    ...(queue ? live(queue) : ['-', '-']),
    dead(dlq),
    dead(subscriptionDlq),
  ];
  const named = Object.entries(destinations);
  const busy = worstFirst(destinations).filter(([, queues]) => severityOf(queues).some(Boolean));
  const shown = all || named.length <= MAX_ROWS ? named : busy.slice(0, MAX_ROWS);
  const [hidden, hiddenBusy] = [named.length - shown.length, busy.length - shown.length];
  const state = hiddenBusy > 0 ? `${hiddenBusy} of them with messages` : 'all empty';
  return [
    ...columns(
      [
        ['', 'waiting', 'in flight', 'DLQ', 'subscription DLQ'],
        ...shown.map(row),
        row(['(fallback)', fallback]),
        ['(held)', ...live(held)],
        ['(unmatched)', ...live(unmatched)],
      ],
      '  ',
    ),
    ...(hidden > 0 ? [`  ...and ${counted(hidden, 'destination')}, ${state}. --all lists them.`] : []),
  ];
}

/** What could not be read, then dead letters, then the backlog. */
function severityOf(queues: DestinationStatus): number[] {
  const [dead, live] = [deadLetterQueuesOf(queues), queues.queue ? [queues.queue] : []];
  return [Number([...dead, ...live].some((queue) => 'error' in queue)), depthOf(dead), depthOf(live)];
}

function worstFirst(destinations: RouterStatus['destinations']): [string, DestinationStatus][] {
  return Object.entries(destinations).sort(([, a], [, b]) => {
    const own = severityOf(a);
    return severityOf(b).reduce((order, other, at) => order || other - (own[at] as number), 0);
  });
}

function stackLines({ status, failed, rolledBack }: RouterStatus['stack']): string[] {
  if (failed) return [`${failedStackText(status)} See docs/runbook.md#drift`];
  return rolledBack ? [ROLLED_BACK] : [];
}

function driftLines({ differences, outages, error }: DriftStatus, short: Shorten): string[] {
  return [
    ...short(differences.map((each) => `${differenceText(each)} See docs/runbook.md#drift`)),
    ...short(outages.toReversed().map((each) => `${lossText(each)} See docs/runbook.md#messages-lost`)),
    ...(error ? [`The subscriptions were not fully compared with SNS. ${error}`] : []),
  ];
}

function deliveryLines({ failing, error }: DeliveryStatus, short: Shorten): string[] {
  return [
    ...short(failing.map((each) => `${failureText(each)} See docs/runbook.md#delivery-failures`)),
    ...(error ? [`Other subscribers were not checked. ${error}`] : []),
  ];
}

function retiredLines({ retired, retiredError }: RouterStatus, short: Shorten): string[] {
  if (retiredError) return [`Queues that have left the stack could not be looked for. ${retiredError}`];
  if (retired.length === 0) return [];
  const rows = retired.map(({ name, url, waiting }) => [name, String(waiting ?? '?'), url]);
  return [
    'Messages wait in queues that have left the stack: see sns-router redrive --retired --dry-run',
    ...short(columns(rows, '  ')),
  ];
}
