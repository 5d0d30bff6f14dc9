// What CloudWatch knows. It has the age of each queue's oldest message, so no message is received.

import { CloudWatchClient, GetMetricDataCommand, type MetricDataQuery } from '@aws-sdk/client-cloudwatch';
import { chunks } from '../../util/collections';
import type { Aws } from '../connection/aws';

const QUERIES_PER_CALL = 500;
/** A queue that wakes from being idle can report this late. */
const WINDOW_MILLIS = 15 * 60_000;
const FAILURES_SECONDS = 3 * 3600;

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

/** Whether SNS has failed to deliver to some subscription of the topic lately. */
export async function hasFailedDeliveries(aws: Aws, topicArn: string): Promise<boolean> {
  const Dimensions = [{ Name: 'TopicName', Value: topicArn.slice(topicArn.lastIndexOf(':') + 1) }];
  const Metric = { Namespace: 'AWS/SNS', MetricName: 'NumberOfNotificationsFailed', Dimensions };
  const { MetricDataResults = [] } = await aws.client('cloudwatch', CloudWatchClient).send(
    new GetMetricDataCommand({
      StartTime: new Date(Date.now() - FAILURES_SECONDS * 1000),
      EndTime: new Date(),
      MetricDataQueries: [{ Id: 'failed', MetricStat: { Metric, Period: FAILURES_SECONDS, Stat: 'Sum' } }],
    }),
  );
  return MetricDataResults.some(({ Values = [] }) => Values.some(Boolean));
}

function ageQuery(url: string, at: number): MetricDataQuery {
  const Dimensions = [{ Name: 'QueueName', Value: url.slice(url.lastIndexOf('/') + 1) }];
  const Metric = { Namespace: 'AWS/SQS', MetricName: 'ApproximateAgeOfOldestMessage', Dimensions };
  return { Id: `q${at}`, MetricStat: { Metric, Period: 60, Stat: 'Maximum' } };
}
