// An alarm is evaluated on the latest period alone, so that it fires at once. Queue metrics are read live.

import { arnOf, awsErrorOf } from '../account';
import type { AlarmState, AlarmStatus } from '../events';
import { KMS_WRITE_ACTIONS } from '../iam/access';
import type { SnsDependencies } from '../sns/topic';

interface MetricReference {
  readonly Namespace?: string;
  readonly MetricName?: string;
  readonly Dimensions?: readonly { Name: string; Value: string }[];
}

interface MetricStat {
  readonly Metric: MetricReference;
  readonly Period?: number | undefined;
  readonly Stat?: string | undefined;
  readonly Unit?: string | undefined;
}

export interface AlarmProperties extends MetricReference {
  readonly AlarmName?: string;
  readonly AlarmDescription?: string;
  readonly Period?: number;
  readonly Statistic?: string;
  readonly Unit?: string;
  readonly Metrics?: readonly { Id: string; Expression?: string; MetricStat?: MetricStat; ReturnData?: boolean }[];
  readonly Threshold?: number;
  readonly ComparisonOperator: string;
  readonly TreatMissingData?: string;
  readonly ActionsEnabled?: boolean;
  readonly AlarmActions?: readonly string[];
  readonly OKActions?: readonly string[];
}

export interface Alarm {
  readonly logicalId: string;
  readonly name: string;
  properties: AlarmProperties;
  state: AlarmState;
  changedAt: number;
}

/** `unknown` is for what the runtime does not measure. */
type MetricValue = number | 'missing' | 'unknown';

const COMPARISONS: Readonly<Record<string, (value: number, threshold: number) => boolean>> = {
  GreaterThanOrEqualToThreshold: (value, threshold) => value >= threshold,
  GreaterThanThreshold: (value, threshold) => value > threshold,
  LessThanOrEqualToThreshold: (value, threshold) => value <= threshold,
  LessThanThreshold: (value, threshold) => value < threshold,
};
const GAUGES: Readonly<Record<string, 'visible' | 'inFlight' | 'delayed' | 'oldestSeconds'>> = {
  ApproximateNumberOfMessagesVisible: 'visible',
  ApproximateNumberOfMessagesNotVisible: 'inFlight',
  ApproximateNumberOfMessagesDelayed: 'delayed',
  ApproximateAgeOfOldestMessage: 'oldestSeconds',
};
const COUNTED = /^AWS\/(SNS NumberOf(Notifications|MessagesPublished)|Lambda (Errors|Invocations)$)/;

export class Alarms {
  readonly all = new Set<Alarm>();

  constructor(private readonly deps: SnsDependencies) {}

  evaluate(): AlarmStatus[] {
    return [...this.all].map((alarm) => {
      const state = this.stateOf(alarm);
      const status = { logicalId: alarm.logicalId, description: alarm.properties.AlarmDescription ?? '', state };
      const previous = alarm.state;
      if (state !== previous) {
        alarm.state = state;
        alarm.changedAt = Date.now();
        this.deps.emit({ type: 'alarm', ...status });
        this.notify(alarm, previous);
      }
      return status;
    });
  }

  private stateOf({ properties, state }: Alarm): AlarmState {
    const { Metrics, Period, Statistic, Unit, Threshold, TreatMissingData } = properties;
    const reading = Metrics
      ? this.query(Metrics, Metrics.find((query) => query.ReturnData !== false)?.Id)
      : this.read({ Metric: properties, Period, Stat: Statistic, Unit });
    const compare = COMPARISONS[properties.ComparisonOperator];
    if (reading === 'unknown' || !compare) return 'INSUFFICIENT_DATA';
    if (reading !== 'missing') return compare(reading, Number(Threshold)) ? 'ALARM' : 'OK';
    const whenMissing: Record<string, AlarmState> = { notBreaching: 'OK', breaching: 'ALARM', ignore: state };
    return whenMissing[TreatMissingData ?? ''] ?? 'INSUFFICIENT_DATA';
  }

  /** A metric, or `SUM` or `MAX` of a list of metrics, each of which may be divided by a number. */
  private query(queries: NonNullable<AlarmProperties['Metrics']>, id: string | undefined): MetricValue {
    const { MetricStat, Expression = '' } = queries.find((query) => query.Id === id) ?? {};
    if (MetricStat) return this.read(MetricStat);
    const [, operation, terms] = /^(SUM|MAX)\(\[(.+)\]\)$/.exec(Expression.replace(/\s/g, '')) ?? [];
    if (!terms) return 'unknown';
    const others = queries.filter((query) => query.Id !== id);
    const readings = terms.split(',').map((term) => {
      const [, name, divisor = 1] = /^(\w+)(?:\/([\d.]+))?$/.exec(term) ?? [];
      const reading = this.query(others, name);
      return typeof reading === 'number' ? reading / Number(divisor) : reading;
    });
    if (readings.includes('unknown')) return 'unknown';
    const values = readings.filter((reading) => typeof reading === 'number');
    if (values.length === 0) return 'missing';
    return operation === 'MAX' ? Math.max(...values) : values.reduce((sum, value) => sum + value);
  }

  read({ Metric, Period = 300, Stat, Unit }: MetricStat): MetricValue {
    const { Namespace = '', MetricName = '', Dimensions = [] } = Metric;
    const dimensions = Object.fromEntries(Dimensions.map(({ Name, Value }) => [Name, Value]));
    const gauge = Namespace === 'AWS/SQS' && GAUGES[MetricName];
    if (gauge) return this.deps.queues.get(arnOf('sqs', dimensions.QueueName ?? ''))?.depth()[gauge] ?? 'missing';
    if (Namespace.startsWith('AWS/') && !COUNTED.test(`${Namespace} ${MetricName}`)) return 'unknown';
    const data = this.deps.metrics.since(Date.now() - Period * 1000, Namespace, MetricName, dimensions, Unit);
    if (Stat === 'Average') return data ? data.Sum / data.SampleCount : 'missing';
    const known = Stat === 'Sum' || Stat === 'SampleCount' || Stat === 'Minimum' || Stat === 'Maximum';
    return known ? (data?.[Stat] ?? 'missing') : 'unknown';
  }

  private notify({ name, state, properties }: Alarm, previous: AlarmState): void {
    if (properties.ActionsEnabled === false) return;
    const actions = { ALARM: properties.AlarmActions, OK: properties.OKActions, INSUFFICIENT_DATA: [] }[state];
    const AlarmArn = arnOf('cloudwatch', `alarm:${name}`);
    const body = JSON.stringify({
      AlarmName: name,
      AlarmDescription: properties.AlarmDescription,
      AlarmArn,
      NewStateValue: state,
      OldStateValue: previous,
      StateChangeTime: new Date().toISOString(),
    });
    for (const topic of (actions ?? []).flatMap((arn) => this.deps.topics.get(arn) ?? [])) {
      // As on AWS, a failed action is not retried. A denial has been reported as an event.
      awsErrorOf(() => {
        const caller = { name: 'cloudwatch.amazonaws.com', sourceArn: AlarmArn };
        this.deps.access.check(caller, 'sns:Publish', topic, KMS_WRITE_ACTIONS);
        topic.publish({ body, attributes: {}, fromAlarm: true, subject: `${state}: "${name}"`.slice(0, 100) });
      });
    }
  }
}
