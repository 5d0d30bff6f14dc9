// What a router offers to other constructs, whether this app defines it or imports it.

import type { Metric, MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import type { Grant, IGrantable } from 'aws-cdk-lib/aws-iam';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct, type IConstruct } from 'constructs';
import { countMetric } from '../monitoring/metrics';

/** A name that is written out must be a destination. One that is only known to be a string is checked at synth. */
export type DestinationName<Destination extends string, Name extends string> =
  Destination | (Record<never, never> extends Record<Name, true> ? Name : never);

export interface IContentRouter extends IConstruct {
  /** The `Router` dimension of the metrics. */
  readonly routerName: string;
  /** Where producers publish. */
  readonly topic: ITopic;
  /** Where the router parks the messages that nobody takes. */
  readonly unmatchedQueue: IQueue;
  /** A destination's queue. One with `topic` or `subscribers` has none. */
  queue(name: string): IQueue;
  /** To publish to the topic, and to use its key. */
  grantPublish(grantee: IGrantable): Grant;
  /** To consume a destination's queue, and to record a handler's errors for `trace`. */
  grantConsume(name: string, grantee: IGrantable): Grant;
  /** One of the router Lambda's counts, such as `Rescued`. */
  metric(metricName: string, options?: MetricOptions): Metric;
  /** All unroutable messages, or those of one type. `(none)` and `(other)` are types too. */
  metricUnroutable(type?: string, options?: MetricOptions): Metric;
}

export abstract class ContentRouterBase<Destination extends string = string>
  extends Construct
  implements IContentRouter
{
  abstract readonly routerName: string;
  abstract readonly topic: ITopic;
  abstract readonly unmatchedQueue: IQueue;
  abstract queue<Name extends string>(name: DestinationName<Destination, Name>): IQueue;

  grantPublish(grantee: IGrantable): Grant {
    return this.topic.grantPublish(grantee);
  }

  grantConsume<Name extends string>(name: DestinationName<Destination, Name>, grantee: IGrantable): Grant {
    return this.queue<Name>(name).grantConsumeMessages(grantee);
  }

  metric(metricName: string, options?: MetricOptions): Metric {
    return countMetric(metricName, { Router: this.routerName }, options);
  }

  metricUnroutable(type?: string, options?: MetricOptions): Metric {
    return countMetric('Unroutable', { Router: this.routerName, ...(type !== undefined && { Type: type }) }, options);
  }
}
