import { Dashboard, GraphWidget, type IMetric, MathExpression } from 'aws-cdk-lib/aws-cloudwatch';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { dimensionValue, NAMESPACE } from '../../aws/emf';
import { append } from '../../util/collections';
import type { RouterParts } from '../router/parts';
import { type DestinationGroup, groupOf } from '../targets/groups';
import type { Target } from '../targets/target';
import { countMetric, EACH_MINUTE, topicMetric } from './metrics';

type Named<T> = readonly (readonly [name: string, T])[];

/** Each group has a dashboard of its own, so that no stack passes queue names to another, and no graph has 500 metrics. */
export function addDashboard(scope: Construct, parts: RouterParts): void {
  const { routerName: Router, topic, fallback, lambda } = parts;
  const byGroup = new Map<DestinationGroup | undefined, [string, Target][]>();
  for (const entry of parts.destinations) append(byGroup, groupOf(entry[1]), entry);
  for (const [group, members] of byGroup) {
    if (!group) continue;
    const widgets = [[...traffic(members), deadLetters(members)], backlogs(members)];
    new Dashboard(group, `Dashboard-${group.groupName}`, { widgets });
  }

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
  const destinations = byGroup.get(undefined) ?? [];
  const withFallback = [...destinations, ['(fallback)', fallback] as const];

  new Dashboard(scope, 'Dashboard', {
    widgets: [
      [...traffic(destinations), graph('Unroutable by type', [byType])],
      backlogs([
        ...withFallback,
        ['(held)', { queue: parts.holdQueue }],
        ['(unmatched)', { queue: parts.unmatchedQueue }],
      ]),
      [
        deadLetters(withFallback),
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

/** A table may have no routes, and a graph needs a metric. */
function traffic(targets: Named<Target>): GraphWidget[] {
  const metrics = targets.map(([name, target]) => target.metricDelivered(name));
  return metrics.length > 0 ? [graph('Traffic by destination', metrics)] : [];
}

function backlogs(targets: Named<Pick<Target, 'queue'>>): GraphWidget[] {
  const queues = targets.flatMap(([name, { queue }]) => (queue ? [[name, queue] as const] : []));
  if (queues.length === 0) return [];
  return [
    graph('Backlog', maxima(queues, 'ApproximateNumberOfMessagesVisible')),
    graph('Oldest message, in seconds', maxima(queues, 'ApproximateAgeOfOldestMessage')),
  ];
}

function deadLetters(targets: Named<Target>): GraphWidget {
  const queues = targets.flatMap(([name, { deadLetterQueues }]) =>
    deadLetterQueues.map((queue, at) => [at === 0 ? `${name} (subscription)` : name, queue] as const),
  );
  return graph('Dead letters', maxima(queues, 'ApproximateNumberOfMessagesVisible'));
}

function maxima(queues: Named<IQueue>, metric: string): IMetric[] {
  return queues.map(([label, queue]) => queue.metric(metric, { label, statistic: 'Maximum', ...EACH_MINUTE }));
}

function graph(title: string, left: IMetric[]): GraphWidget {
  return new GraphWidget({ title, left, width: 12, leftYAxis: { min: 0, showUnits: false } });
}
