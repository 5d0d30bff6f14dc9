import { Dashboard, GraphWidget, type IMetric, MathExpression } from 'aws-cdk-lib/aws-cloudwatch';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { dimensionValue, NAMESPACE } from '../aws/emf';
import type { RouterParts } from './alarms';
import { countMetric, EACH_MINUTE, topicMetric } from './metrics';

export function addDashboard(scope: Construct, parts: RouterParts): void {
  const { routerName: Router, topic, fallback, lambda } = parts;
  const destinations = [...parts.destinations].map(([name, { queue }]): [string, IQueue] => [name, queue]);
  const queues = destinations.concat([
    ['(fallback)', fallback.queue],
    ['(unmatched)', parts.unmatchedQueue],
  ]);
  const deadLetters = [...parts.destinations, ['(fallback)', fallback] as const].flatMap(([name, destination]) =>
    destination.deadLetterQueues.map((queue, at): [string, IQueue] => [
      at === 0 ? `${name} (subscription)` : name,
      queue,
    ]),
  );
  const each = (some: readonly [string, IQueue][], metric: string, statistic: string): IMetric[] =>
    some.map(([label, queue]) => queue.metric(metric, { label, statistic, ...EACH_MINUTE }));
  const graph = (title: string, left: IMetric[]): GraphWidget =>
    new GraphWidget({ title, left, width: 12, leftYAxis: { min: 0, showUnits: false } });

  const literal = dimensionValue(Router).replace(/["'\\()]/g, '\\$&');
  const byType = new MathExpression({
    expression: `SEARCH('{${NAMESPACE},Router,Type} MetricName="Unroutable" Router="${literal}"', 'Sum', 60)`,
    // biome-ignore lint/suspicious/noTemplateCurlyInString: CloudWatch's own syntax for a label
    label: "${PROP('Dim.Type')}",
    ...EACH_MINUTE,
  });
  const counts = ['Unroutable', 'Rescued', 'Dropped', 'Repeated', 'Drifted'].map((name) =>
    countMetric(name, { Router }, EACH_MINUTE),
  );
  const traffic = [...parts.destinations].map(([name, target]) => target.metricDelivered(name));

  new Dashboard(scope, 'Dashboard', {
    widgets: [
      [
        // A table may have no routes, and a graph needs a metric.
        ...(traffic.length > 0 ? [graph('Traffic by destination', traffic)] : []),
        graph('Unroutable by type', [byType]),
      ],
      [
        graph('Backlog', each(queues, 'ApproximateNumberOfMessagesVisible', 'Maximum')),
        graph('Oldest message, in seconds', each(queues, 'ApproximateAgeOfOldestMessage', 'Maximum')),
      ],
      [
        graph('Dead letters', each(deadLetters, 'ApproximateNumberOfMessagesVisible', 'Maximum')),
        graph('Router', [
          topicMetric(topic, 'NumberOfMessagesPublished'),
          topicMetric(topic, 'NumberOfNotificationsFailed'),
          ...counts,
          lambda.metricErrors({ label: 'Function errors', ...EACH_MINUTE }),
        ]),
      ],
    ],
  });
}
