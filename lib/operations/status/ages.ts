// Adds the age of each queue's oldest message to a router's status. CloudWatch has it, so no message is received.

import { CloudWatchClient, GetMetricDataCommand, type MetricDataQuery } from '@aws-sdk/client-cloudwatch';
import { totalDepth } from '../../aws/queue-depth';
import { chunks } from '../../util/collections';
import { messageOf } from '../../util/text';
import type { Aws } from '../connection/aws';
import type { DestinationStatus, QueueStatus, RouterStatus } from './status';

export interface AgedStatus extends RouterStatus {
  /** Why no queue has an age. */
  readonly ageError?: string;
}

const QUERIES_PER_CALL = 500;

/** A queue that wakes from being idle can report this late. */
const WINDOW_MILLIS = 15 * 60_000;

/** The queues that hold messages, each with a name for a person. */
export function occupiedQueues({ destinations, fallback, unmatched, held }: RouterStatus): [string, QueueStatus][] {
  const named = ([name, queues]: [string, DestinationStatus]): [string, QueueStatus | undefined][] => [
    [name, queues.queue],
    [`${name} DLQ`, queues.dlq],
    [`${name} subscription DLQ`, queues.subscriptionDlq],
  ];
  const all = Object.entries(destinations).flatMap(named);
  all.push(...named(['(fallback)', fallback]), ['(held)', held], ['(unmatched)', unmatched]);
  return all.flatMap(([name, queue]) => (queue && !('error' in queue) && totalDepth(queue) > 0 ? [[name, queue]] : []));
}

export async function withAges(aws: Aws, given: RouterStatus): Promise<AgedStatus> {
  const status = structuredClone(given);
  // A metric knows a queue by name alone, so for another account's or region's it could give a namesake's age.
  const home = (url = ''): string => url.slice(0, url.lastIndexOf('/'));
  const queues = occupiedQueues(status)
    .map(([, queue]) => queue)
    .filter(({ url }) => home(url) === home(status.fallback.queue?.url));
  try {
    const ages = await readQueueAges(
      aws,
      queues.map(({ url }) => url),
    );
    for (const queue of queues) Object.assign(queue, { oldestSeconds: ages.get(queue.url) });
    return status;
  } catch (error) {
    return { ...status, ageError: messageOf(error) };
  }
}

/**
 * Seconds by URL, of queues in the caller's account and region. SQS leaves a message that was often received out of
 * the age, so a reading of 0 says nothing about a queue that holds messages, and is left out.
 */
async function readQueueAges(aws: Aws, urls: readonly string[]): Promise<Map<string, number>> {
  const cloudwatch = aws.client('cloudwatch', CloudWatchClient);
  const ages = new Map<string, number>();
  const window = { StartTime: new Date(Date.now() - WINDOW_MILLIS), EndTime: new Date() };
  for (const some of chunks([...new Set(urls)], QUERIES_PER_CALL)) {
    const { MetricDataResults = [] } = await cloudwatch.send(
      new GetMetricDataCommand({ ...window, ScanBy: 'TimestampDescending', MetricDataQueries: some.map(ageQuery) }),
    );
    for (const { Id = '', Values: [latest] = [] } of MetricDataResults) {
      if (latest) ages.set(some[Number(Id.slice(1))] as string, latest);
    }
  }
  return ages;
}

function ageQuery(url: string, at: number): MetricDataQuery {
  const Dimensions = [{ Name: 'QueueName', Value: url.slice(url.lastIndexOf('/') + 1) }];
  const Metric = { Namespace: 'AWS/SQS', MetricName: 'ApproximateAgeOfOldestMessage', Dimensions };
  return { Id: `q${at}`, MetricStat: { Metric, Period: 60, Stat: 'Maximum' } };
}
