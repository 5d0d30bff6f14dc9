import { Duration } from 'aws-cdk-lib';
import { type IMetric, MathExpression, Metric, type MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { dimensionValue, NAMESPACE } from '../../aws/emf';

export const EACH_MINUTE = { period: Duration.minutes(1) };

/** One of the counts that our functions write. */
export function countMetric(metricName: string, dimensions: Record<string, string>, options?: MetricOptions): Metric {
  const dimensionsMap = Object.fromEntries(
    Object.entries(dimensions).map(([name, value]) => [name, dimensionValue(value)]),
  );
  const statistic = options?.statistic ?? 'Sum';
  return new Metric({ namespace: NAMESPACE, metricName, dimensionsMap, ...options, statistic });
}

export function topicMetric(topic: ITopic, metricName: string): Metric {
  const dimensionsMap = { TopicName: topic.topicName };
  return new Metric({ namespace: 'AWS/SNS', metricName, dimensionsMap, statistic: 'Sum', ...EACH_MINUTE });
}

export function combined(operation: 'SUM' | 'MAX', metrics: readonly IMetric[], divisors?: readonly number[]): IMetric {
  const terms = metrics.map((_, at) => (divisors ? `m${at}/${divisors[at]}` : `m${at}`));
  const usingMetrics = Object.fromEntries(metrics.map((metric, at) => [`m${at}`, metric]));
  return new MathExpression({ expression: `${operation}([${terms.join(',')}])`, usingMetrics, ...EACH_MINUTE });
}
