// The age of each queue's oldest message. CloudWatch has it, so no message is received.

import { CloudWatchClient, GetMetricDataCommand, type MetricDataQuery } from '@aws-sdk/client-cloudwatch';
import { chunks } from '../util/collections';
import type { Aws } from './aws';

const QUERIES_PER_CALL = 500;
/** A queue that wakes from being idle can report this late. */
const WINDOW_MILLIS = 15 * 60_000;

/**
 * Seconds by URL, of queues in the caller's account and region. SQS leaves a message that was often received out of
 * the age, so a reading of 0 says nothing about a queue that holds messages, and is left out.
 */
export async function readQueueAges(aws: Aws, urls: readonly string[]): Promise<Map<string, number>> {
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
