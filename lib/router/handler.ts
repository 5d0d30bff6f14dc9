// Send first, then acknowledge: a crash between the two repeats a message instead of losing it.

import type { SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { receivedOf } from '../aws/message';
import type { DirectoryEntry } from '../formats/directory';
import type { RouterSettings } from '../formats/settings';
import { tableOf } from '../routes/define';
import type { RouteTable } from '../routes/types';
import { type Job, tableDestinationsIn } from './action';
import type { Archiver } from './archive';
import { decideFallback, decider } from './decide';
import { execute, executeInOrder, Results } from './execute';
import type { FreshHistory } from './fresh-history';
import type { Registry } from './registrations';
import { reporter } from './report';
import { directoryTargets, type Transports } from './targets';

export interface HandlerDependencies extends Transports {
  readonly unmatchedUrl: string;
  readonly history: Pick<FreshHistory, 'decideWith'>;
  directory(): Promise<ReadonlyMap<string, DirectoryEntry>>;
  /** Called once a batch. If it throws, the whole batch comes back. */
  readonly claims?: (() => Promise<Registry>) | undefined;
  readonly archive?: Archiver | undefined;
  log(line: string): void;
}

export type RouterHandler = (event: SQSEvent) => Promise<SQSBatchResponse>;

export function routerHandler(settings: RouterSettings, routes: RouteTable, deps: HandlerDependencies): RouterHandler {
  const deliveries = new Map(settings.destinations.map((destination) => [destination.name, destination]));
  const decide = decider(routes, deliveries, settings);
  const report = reporter(settings.routerName, tableOf(routes));
  let targets = directoryTargets(deps, deps.unmatchedUrl, new Map());

  return async ({ Records: records }) => {
    const claims = await deps.claims?.();
    // If the history cannot be read, this throws, and the whole batch comes back.
    const jobOf = await deps.history.decideWith((history, subscribers) => {
      const registrations = { claims, subscribers };
      const decided = new Map<SQSRecord, Job>();
      for (const record of records) {
        const job = decideFallback(receivedOf(record), decide, history, registrations);
        if (job) decided.set(record, job);
      }
      return decided;
    });
    if (jobOf.size === 0 && !deps.archive) return { batchItemFailures: [] };

    const jobs = [...jobOf.values()];
    // A directory that was read in the middle of a deploy may lack a destination, and is then read again.
    if (jobs.flatMap(tableDestinationsIn).some((name) => !targets.destinations.has(name))) {
      targets = directoryTargets(deps, deps.unmatchedUrl, await deps.directory());
    }
    const results = new Results();
    const run = (some: readonly Job[]): Promise<Results> =>
      (settings.fifo ? executeInOrder : execute)(some, targets, results);
    const unarchived = await deps.archive?.(records, jobOf, run, results);
    if (!unarchived) await run(jobs);
    const counted = unarchived?.size
      ? [...jobOf].flatMap(([record, job]) => (unarchived.has(record) ? [] : job))
      : jobs;
    for (const line of report(counted, results)) deps.log(line);

    const stoppedGroups = new Set<string | undefined>();
    const retried = records.filter((record) => {
      const failed = results.failed.has(jobOf.get(record) as Job) || unarchived?.has(record);
      if (failed && settings.fifo) stoppedGroups.add(record.attributes.MessageGroupId);
      return failed || stoppedGroups.has(record.attributes.MessageGroupId);
    });
    return { batchItemFailures: retried.map(({ messageId }) => ({ itemIdentifier: messageId })) };
  };
}
