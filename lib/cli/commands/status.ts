import type { Command } from 'commander';
import { totalDepth } from '../../aws/queue-depth';
import { outageText } from '../../formats/timeline';
import { connect } from '../../operations/aws';
import { findRouters } from '../../operations/find-router';
import { type DestinationStatus, type QueueStatus, type RouterStatus, routerStatus } from '../../operations/status';
import { withAges } from '../../operations/status-ages';
import { type StackFlags, withStackOptions } from '../aws-options';
import { columns, counted, printError, printResult, setExitCode } from '../output';
import { ageLines } from '../reports/ages';
import { claimLines, hasClaimProblems } from '../reports/claims';
import { discoveryLines } from '../reports/discovery';

export function register(program: Command): void {
  withStackOptions(program.command('status'))
    .description("show the depth of a running router's queues, and whether SNS is as it was deployed")
    .addHelpText(
      'after',
      '\nExit status 1: messages are unmatched, dead-lettered or in a retired queue, a subscription has drifted, a claim is broken, or the stack has failed.',
    )
    .addHelpText('after', '\nExample:\n  sns-router status --stack Shop --region eu-west-1')
    .action(status);
}

async function status(options: StackFlags): Promise<void> {
  const aws = connect(options);
  const manifests = await findRouters(aws, options);
  const routers = await Promise.all(
    manifests.map(async (manifest) => withAges(aws, await routerStatus(aws, manifest))),
  );
  printResult(
    options,
    { routers },
    routers.flatMap((router) => ['', ...statusLines(router), ...ageLines(router)]).slice(1),
  );

  const groups = routers.flatMap(({ destinations, fallback }) => [...Object.values(destinations), fallback]);
  const stuck = [...routers.map(({ unmatched }) => unmatched), ...groups.flatMap(dlqsOf)];
  const retired = routers.flatMap((router) => router.retired);
  const others = [...groups.flatMap(({ queue }) => queue ?? []), ...routers.map(({ held }) => held)];
  const errors = [...others, ...stuck, ...retired].flatMap((each) => ('error' in each && each.error) || []);
  if (errors.length > 0) printError(`${counted(errors.length, 'queue')} could not be read. ${errors[0]}`);
  const broken = routers.some(
    ({ stack, drift, claims, discovery }) =>
      stack.failed || discovery?.stale || hasClaimProblems(claims) || drift.differences.length > 0,
  );
  setExitCode({
    failed: errors.length > 0 || routers.some(({ claims }) => claims?.error),
    findings: broken || total(stuck) > 0 || retired.length > 0,
  });
}

function statusLines({
  router,
  topicArn,
  destinations,
  fallback,
  unmatched,
  held,
  retired,
  retiredError,
  stack,
  drift,
  claims,
  discovery,
}: RouterStatus): string[] {
  const live = (depth: QueueStatus): string[] =>
    'error' in depth ? ['?', '?'] : [String(depth.waiting + depth.delayed), String(depth.inFlight)];
  const dead = (depth: QueueStatus | undefined): string =>
    !depth ? '-' : 'error' in depth ? '?' : String(total([depth]));
  const row = (name: string, { queue, dlq, subscriptionDlq }: DestinationStatus): string[] => [
    name,
    ...(queue ? live(queue) : ['-', '-']),
    dead(dlq),
    dead(subscriptionDlq),
  ];
  const advice = (depths: readonly QueueStatus[], what: string, command: string): string[] =>
    total(depths) > 0 ? [`${counted(total(depths))} ${what}: see sns-router ${command}`] : [];
  const named = Object.entries(destinations);
  return [
    `Router ${router}, on ${topicArn}`,
    ...columns(
      [
        ['', 'waiting', 'in flight', 'DLQ', 'subscription DLQ'],
        ...named.map(([name, queues]) => row(name, queues)),
        row('(fallback)', fallback),
        ['(held)', ...live(held)],
        ['(unmatched)', ...live(unmatched)],
      ],
      '  ',
    ),
    ...(stack.failed
      ? [`The stack is ${stack.status}. Finish the deploy or roll it back: see docs/runbook.md#drift`]
      : []),
    ...drift.differences.map(
      ({ destination, kind, problem }) =>
        `${kind === 'drift' ? 'Drift in' : 'The last deploy has not reached'} ${destination}: ${problem}. See docs/runbook.md#drift`,
    ),
    ...drift.outages.map(
      ({ from, until }) =>
        `${outageText({ from: Date.parse(from), until: until === null ? undefined : Date.parse(until) })} See docs/runbook.md#messages-lost`,
    ),
    ...(drift.error ? [`The subscriptions were not fully compared with SNS. ${drift.error}`] : []),
    ...claimLines(claims),
    ...(discovery ? discoveryLines(discovery) : []),
    ...retiredLines(retired, retiredError),
    ...advice([unmatched], 'unmatched', 'unmatched'),
    ...advice(dlqsOf(fallback), 'dead-lettered for the router Lambda', 'redrive --dry-run'),
    ...named.flatMap(([name, queues]) =>
      advice(dlqsOf(queues), `dead-lettered for ${name}`, `redrive --destination ${name} --dry-run`),
    ),
  ];
}

function retiredLines(retired: RouterStatus['retired'], error: string | undefined): string[] {
  if (error) return [`Queues that have left the stack could not be looked for. ${error}`];
  if (retired.length === 0) return [];
  return [
    'Messages wait in queues that have left the stack: see sns-router redrive --retired --dry-run',
    ...columns(
      retired.map(({ name, url, waiting }) => [name, String(waiting ?? '?'), url]),
      '  ',
    ),
  ];
}

function dlqsOf({ dlq, subscriptionDlq }: DestinationStatus): QueueStatus[] {
  return dlq ? [dlq, subscriptionDlq] : [subscriptionDlq];
}

function total(depths: readonly QueueStatus[]): number {
  return depths.reduce((sum, each) => sum + ('error' in each ? 0 : totalDepth(each)), 0);
}
