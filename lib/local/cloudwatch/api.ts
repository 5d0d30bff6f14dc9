// GetMetricData for the metrics that the runtime samples. It keeps no history of them, so each has one point: now.

import { quote } from '../../util/text';
import { AwsError, unsupported } from '../account';
import { jsonProtocol } from '../http/protocols';
import type { Access } from '../iam/access';
import type { Call, Service } from '../service';
import type { AlarmProperties, Alarms } from './alarms';

const MAX_QUERIES = 500;

export function metricDataApi(alarms: Alarms, access: Access): NonNullable<Service['api']> {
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
  return { name: 'monitoring', protocol: jsonProtocol({}), actions: { GetMetricData } };
}
