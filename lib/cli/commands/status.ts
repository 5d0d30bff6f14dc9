import type { Command } from 'commander';
import type { Manifest } from '../../formats/directory';
import { type Aws, connect } from '../../operations/aws';
import { directoryOf, findRouters, type StackOptions, withStackOptions } from '../../operations/find-router';
import { queueState } from '../../operations/queue-state';
import { context } from '../context';
import { columns, EXIT, print, printError, printJson } from '../output';
import { counted } from '../progress';

type Depth =
  | { readonly url: string; readonly waiting: number; readonly inFlight: number; readonly delayed: number }
  | { readonly url: string; readonly error: string };

interface Queues {
  readonly queue: Depth;
  readonly dlq: Depth | undefined;
  readonly subscriptionDlq: Depth;
}

interface Status {
  readonly router: string;
  readonly topicArn: string;
  readonly destinations: Readonly<Record<string, Queues>>;
  readonly fallback: Queues;
  readonly unmatched: Depth;
}

export function register(program: Command): void {
  withStackOptions(program.command('status'))
    .description('show the depth of every queue of a running router, dead-letter queues included')
    .addHelpText('after', '\nExit status 1: the unmatched queue or a dead-letter queue holds messages.')
    .addHelpText('after', '\nExample:\n  sns-router status --stack Shop --region eu-west-1')
    .action(status);
}

async function status(options: StackOptions): Promise<void> {
  const aws = connect(options);
  const routers = await Promise.all((await findRouters(aws, options)).map((manifest) => statusOf(aws, manifest)));
  if (options.json) printJson({ routers });
  else print(...routers.flatMap((router) => ['', ...linesOf(router)]).slice(1));

  const groups = routers.flatMap(({ destinations, fallback }) => [...Object.values(destinations), fallback]);
  const stuck = [...routers.map(({ unmatched }) => unmatched), ...groups.flatMap(deadLettersOf)];
  const errors = [...groups.map(({ queue }) => queue), ...stuck].flatMap((each) => ('error' in each ? each.error : []));
  if (errors.length > 0) printError(`${counted(errors.length, 'queue')} could not be read. ${errors[0]}`);
  context().exitCode = errors.length > 0 ? EXIT.badCall : total(stuck) > 0 ? EXIT.findings : EXIT.fine;
}

async function statusOf(aws: Aws, manifest: Manifest): Promise<Status> {
  // One queue that is gone, or is another account's, must not hide the others.
  const depthOf = (url: string): Promise<Depth> =>
    queueState(aws.sqs, url).then(
      ({ waiting, inFlight, delayed }) => ({ url, waiting, inFlight, delayed }),
      (error: Error) => ({ url, error: error.message }),
    );
  const queuesOf = async (url: string, dlq: string | undefined, subscriptionDlq: string): Promise<Queues> => ({
    queue: await depthOf(url),
    dlq: dlq === undefined ? undefined : await depthOf(dlq),
    subscriptionDlq: await depthOf(subscriptionDlq),
  });
  const destinations = [...(await directoryOf(aws, manifest))]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(async ([name, { url, dlq, subscriptionDlq }]) => [name, await queuesOf(url, dlq, subscriptionDlq)] as const);
  return {
    router: manifest.routerName,
    topicArn: manifest.topicArn,
    destinations: Object.fromEntries(await Promise.all(destinations)),
    fallback: await queuesOf(manifest.fallback, manifest.fallbackDlq, manifest.fallbackSubscriptionDlq),
    unmatched: await depthOf(manifest.unmatched),
  };
}

function linesOf({ router, topicArn, destinations, fallback, unmatched }: Status): string[] {
  const live = (depth: Depth): string[] =>
    'error' in depth ? ['?', '?'] : [String(depth.waiting + depth.delayed), String(depth.inFlight)];
  const dead = (depth: Depth | undefined): string => (!depth ? '-' : 'error' in depth ? '?' : String(total([depth])));
  const row = (name: string, { queue, dlq, subscriptionDlq }: Queues): string[] => [
    name,
    ...live(queue),
    dead(dlq),
    dead(subscriptionDlq),
  ];
  const advice = (depths: readonly Depth[], what: string, command: string): string[] =>
    total(depths) > 0 ? [`${counted(total(depths))} ${what}: see sns-router ${command}`] : [];
  const named = Object.entries(destinations);
  return [
    `Router ${router}, on ${topicArn}`,
    ...columns(
      [
        ['', 'waiting', 'in flight', 'DLQ', 'subscription DLQ'],
        ...named.map(([name, queues]) => row(name, queues)),
        row('(fallback)', fallback),
        ['(unmatched)', ...live(unmatched)],
      ],
      '  ',
    ),
    ...advice([unmatched], 'unmatched', 'unmatched'),
    ...advice(deadLettersOf(fallback), 'dead-lettered on the way to the function', 'redrive FILE --dry-run'),
    ...named.flatMap(([name, queues]) =>
      advice(deadLettersOf(queues), `dead-lettered for ${name}`, `redrive --destination ${name} --dry-run`),
    ),
  ];
}

function deadLettersOf({ dlq, subscriptionDlq }: Queues): Depth[] {
  return dlq ? [dlq, subscriptionDlq] : [subscriptionDlq];
}

function total(depths: readonly Depth[]): number {
  return depths.reduce((sum, each) => sum + ('error' in each ? 0 : each.waiting + each.inFlight + each.delayed), 0);
}
