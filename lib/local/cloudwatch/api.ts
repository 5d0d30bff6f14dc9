// CloudWatch's calls. The runtime keeps no history of a metric, so each has one point: now.

import { quote } from '../../util/text';
import { AwsError, unsupported } from '../account';
import { jsonProtocol } from '../http/protocols';
import type { Access } from '../iam/access';
import type { Call, Service } from '../service';
import type { AlarmProperties, Alarms } from './alarms';

const MAX_QUERIES = 500;

export function cloudwatchApi(alarms: Alarms, access: Access): NonNullable<Service['api']> {
  function GetMetricData(input: { MetricDataQueries?: AlarmProperties['Metrics'] }, { caller }: Call): object {
    access.check(caller, 'cloudwatch:GetMetricData', { arn: '*' });
    const { MetricDataQueries: queries = [] } = input;
    if (queries.length > MAX_QUERIES) throw new AwsError('ValidationError', `Give ${MAX_QUERIES} queries at most.`);
    const MetricDataResults = queries.map(({ Id, MetricStat }) => {
      const value = MetricStat?.Metric.Namespace?.startsWith('AWS/') ? alarms.read(MetricStat) : 'unknown';
      if (value === 'unknown')
        throw unsupported(`the query ${quote(Id)}, which is for a metric that the runtime does not keep`);
      const Values = value === 'missing' ? [] : [value];
      return { Id, StatusCode: 'Complete', Values, Timestamps: Values.map(() => Math.floor(Date.now() / 1000)) };
    });
    return { MetricDataResults };
  }

  function DescribeAlarms(
    { StateValue, MaxRecords, ...rest }: Readonly<Record<string, unknown>>,
    { caller }: Call,
  ): object {
    access.check(caller, 'cloudwatch:DescribeAlarms', { arn: '*' });
    for (const name of Object.keys(rest)) throw unsupported(`DescribeAlarms with ${name}`);
    alarms.evaluate();
    const MetricAlarms = [...alarms.all]
      .filter(({ state }) => state === (StateValue ?? state))
      .map(({ name, properties, state, changedAt }) => ({
        AlarmName: name,
        AlarmDescription: properties.AlarmDescription,
        StateValue: state,
        StateUpdatedTimestamp: Math.floor(changedAt / 1000),
      }));
    return { MetricAlarms };
  }
  return { name: 'monitoring', protocol: jsonProtocol({}), actions: { GetMetricData, DescribeAlarms } };
}
