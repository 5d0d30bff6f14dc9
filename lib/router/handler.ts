// Send first, then acknowledge: a crash between the two repeats a message instead of losing it.

import type { SQSClient } from '@aws-sdk/client-sqs';
import type { SQSBatchResponse, SQSEvent, SQSRecord } from 'aws-lambda';
import { fromEnveloped, fromRaw, receivedOf } from '../aws/message';
import type { DirectoryEntry } from '../formats/directory';
import type { PlanVersion } from '../formats/plan-parameter';
import type { Settings } from '../formats/settings';
import { tableOf } from '../routes/define';
import { reason } from '../routes/match';
import type { RouteTable } from '../routes/types';
import { type Decide, decider, NOTHING_TO_DO } from './decide';
import { forward, type Job, type Queues } from './forward';
import { PlanHistory } from './history';
import { reporter } from './report';

export interface Surroundings {
  readonly sqs: SQSClient;
  readonly unmatchedUrl: string;
  planVersions(): Promise<readonly PlanVersion[]>;
  directory(): Promise<ReadonlyMap<string, DirectoryEntry>>;
  log(line: string): void;
}

export type RouterHandler = (event: SQSEvent) => Promise<SQSBatchResponse>;

interface RecordJob extends Job {
  readonly record: SQSRecord;
}

const NOT_FROM_SNS = {
  send: [],
  park: reason('not-from-sns', 'it reached the fallback queue without an SNS envelope'),
};

export function routerHandler(settings: Settings, routes: RouteTable, around: Surroundings): RouterHandler {
  const deliveries = new Map(settings.destinations.map((destination) => [destination.name, destination]));
  const decide = decider(routes, deliveries);
  const report = reporter(settings.routerName, tableOf(routes));
  let history: PlanHistory | undefined;
  let directory: ReadonlyMap<string, DirectoryEntry> | undefined;

  const queues: Queues = {
    unmatchedUrl: around.unmatchedUrl,
    destination: (name) => directory?.get(name),
  };

  return async ({ Records: records }) => {
    // If the history cannot be read, this throws, and the whole batch comes back.
    history ??= new PlanHistory(await around.planVersions(), settings.destinations, settings.settleMillis);
    const jobs: RecordJob[] = [];
    for (const record of records) {
      const job = jobOf(record, decide, history);
      if (job) jobs.push(job);
    }
    if (jobs.length === 0) return { batchItemFailures: [] };

    // A directory that was read in the middle of a deploy may lack a destination, and is then read again.
    if (jobs.some(({ decision }) => decision.send.some((name) => !directory?.has(name)))) {
      directory = await around.directory();
    }
    if (settings.fifo) await forwardInOrder(jobs, (wave) => forward(around.sqs, queues, wave));
    else await forward(around.sqs, queues, jobs);

    for (const line of report(jobs)) around.log(line);
    return {
      batchItemFailures: failedRecords(records, jobs, settings.fifo).map(({ messageId }) => ({
        itemIdentifier: messageId,
      })),
    };
  };
}

function jobOf(record: SQSRecord, decide: Decide, history: PlanHistory): RecordJob | undefined {
  const message = fromEnveloped(record.body, record.attributes);
  if (!message) return { record, message: fromRaw(receivedOf(record)), decision: NOT_FROM_SNS };
  const decision = decide(message.envelope, history);
  return decision === NOTHING_TO_DO ? undefined : { record, message, decision };
}

/** One entry of a batch can fail while a later one succeeds, so a call holds one message of each group. */
async function forwardInOrder(jobs: readonly Job[], send: (wave: readonly Job[]) => Promise<void>): Promise<void> {
  for (let waiting = jobs; waiting.length > 0; ) {
    const heads = new Map(waiting.toReversed().map((job) => [job.message.groupId, job]));
    await send([...heads.values()]);
    waiting = waiting.filter((job) => {
      const head = heads.get(job.message.groupId);
      if (head !== job && head?.failure) job.failure = 'an earlier message of its group failed';
      return head !== job && !job.failure;
    });
  }
}

function failedRecords(records: readonly SQSRecord[], jobs: readonly RecordJob[], fifo: boolean): SQSRecord[] {
  const failed = new Set(jobs.filter(({ failure }) => failure).map(({ record }) => record));
  const stopped = new Set<string | undefined>();
  return records.filter((record) => {
    if (fifo && failed.has(record)) stopped.add(record.attributes.MessageGroupId);
    return failed.has(record) || stopped.has(record.attributes.MessageGroupId);
  });
}
