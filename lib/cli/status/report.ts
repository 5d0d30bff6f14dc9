// A router's status for a person. Without `all`, each list is cut short, so that the whole fits a screen.

import type { ClaimsStatus } from '../../operations/deployed/claims';
import type { DiscoveryStatus } from '../../operations/deployed/discovery';
import { type AgedStatus, occupiedQueues } from '../../operations/status/ages';
import { deadLetterQueuesOf, depthOf } from '../../operations/status/depths';
import type { DriftStatus } from '../../operations/status/drift';
import type { DeliveryStatus } from '../../operations/status/failing';
import {
  claimProblems,
  differenceText,
  failedStackText,
  failureText,
  lossText,
  ROLLED_BACK,
  staleDiscoveryText,
} from '../../operations/status/problems';
import type { DestinationStatus, QueueStatus, RouterStatus } from '../../operations/status/status';
import { counted, grouped, printable, quote } from '../../util/text';
import { columns } from '../terminal/output';

const MAX_ROWS = 12;
const MAX_LINES = 5;

const WHY_IGNORED: Readonly<Record<DiscoveryStatus['ignored'][number]['problem'], string>> = {
  unconfirmed: 'it is not confirmed',
  unreadable: 'SNS does not let the router read it',
  'not-understood': 'its filter policy is not understood',
  'router-fallback': "it is another router's fallback",
  'router-tap': "it is another router's tap",
};

type Shorten = (lines: readonly string[]) => string[];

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

function claimLines(claims: ClaimsStatus | undefined, short: Shorten): string[] {
  if (!claims) return [];
  const { path, active, error } = claims;
  const rows = active.map(({ name, priority, queueUrl, when }) => [
    name,
    String(priority),
    queueUrl.slice(queueUrl.lastIndexOf('/') + 1),
    quote(when),
  ]);
  const listed =
    rows.length > 0
      ? [
          `Claims under ${path}, in the order tried:`,
          ...short(columns([['name', 'priority', 'queue', 'when'], ...rows], '  ')),
        ]
      : [`No claim is in force under ${path}.`];
  return [
    ...(error ? [`The claims could not be read. ${error} See docs/runbook.md#claims`] : listed),
    ...short(claimProblems(claims).map((problem) => printable(`${problem} See docs/runbook.md#claims`))),
  ];
}

function discoveryLines({ checkedAt, stale, subscribers, ignored, error }: DiscoveryStatus, short: Shorten): string[] {
  if (error) return [`The discovered subscriptions could not be read. ${error}`];
  return [
    ...(checkedAt
      ? [`Discovered ${counted(subscribers.length, 'other subscription')} with a filter, at ${checkedAt}.`]
      : []),
    ...(stale ? [`${staleDiscoveryText(checkedAt)} See docs/runbook.md#drift-check`] : []),
    ...short(
      ignored.map(({ name, problem, detail }) =>
        printable(`Ignored ${name}: ${WHY_IGNORED[problem]}.${detail ? ` ${detail}` : ''}`),
      ),
    ),
  ];
}

function ageLines(status: AgedStatus, short: Shorten): string[] {
  if (status.ageError) return [`The ages of the oldest messages were not read. ${status.ageError}`];
  const rows = occupiedQueues(status)
    .sort(([, a], [, b]) => (b.oldestSeconds ?? 0) - (a.oldestSeconds ?? 0))
    .map(([name, { oldestSeconds }]) => [
      name,
      oldestSeconds === undefined ? 'unknown' : `at least ${duration(oldestSeconds)}`,
    ]);
  return rows.length > 0 ? ['Age of the oldest message', ...short(columns(rows, '  '))] : [];
}

/** In its two largest units, rounded down. */
function duration(seconds: number): string {
  const counts = [seconds / 86_400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const first = counts.findIndex((count, at) => count > 0 || at === 3);
  const parts = counts.map((count, at) => `${count}${'dhms'[at]}`);
  return parts.slice(first, first + 2).join(' ');
}

/** A list of one line too many is shown whole, as the note would take that line. */
function shortener(max: number): Shorten {
  return (lines) =>
    lines.length <= max + 1
      ? [...lines]
      : [...lines.slice(0, max), `  ...and ${grouped(lines.length - max)} more. --all lists them.`];
}
