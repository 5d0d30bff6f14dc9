// A router's alarms that are raised now.

import { CloudWatchClient, DescribeAlarmsCommand } from '@aws-sdk/client-cloudwatch';
import { type AlarmText, readAlarmDescription, routerSubject } from '../../formats/alarm-description';
import type { Aws } from '../connection/aws';
import type { DeployedRouter } from '../deployed/find-router';

export interface RaisedAlarm extends AlarmText {
  readonly name: string;
  readonly since: string | undefined;
}

/** CloudWatch lists the whole account's, 100 at a time. */
const MAX_PAGES = 50;

export async function raisedAlarms(aws: Aws, { routerName, stackName }: DeployedRouter): Promise<RaisedAlarm[]> {
  const cloudwatch = aws.client('cloudwatch', CloudWatchClient);
  const raised: RaisedAlarm[] = [];
  let NextToken: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await cloudwatch.send(new DescribeAlarmsCommand({ StateValue: 'ALARM', MaxRecords: 100, NextToken }));
    for (const { AlarmName: name = '', AlarmDescription = '', StateUpdatedTimestamp } of page.MetricAlarms ?? []) {
      const text = readAlarmDescription(routerSubject(routerName), stackName, AlarmDescription);
      if (text) raised.push({ ...text, name, since: StateUpdatedTimestamp?.toISOString() });
    }
    NextToken = page.NextToken;
    if (!NextToken) return raised;
  }
  throw new Error(`Over ${MAX_PAGES * 100} alarms are raised in this account and region. Look in CloudWatch.`);
}
