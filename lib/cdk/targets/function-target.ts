import { Duration } from 'aws-cdk-lib';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import type { Construct } from 'constructs';
import { fail } from '../access';
import { otherRegion } from '../topic-checks';
import { fittingVisibilitySeconds, visibilityProblem } from './function-timeouts';
import { QueueTarget, type QueueTargetProps } from './queue-target';

/** A queue with a function to consume it. A direct subscription would lose Number types, and what the handler fails on. */
export class FunctionTarget extends QueueTarget {
  constructor(scope: Construct, id: string, handler: IFunction, props: QueueTargetProps) {
    const seconds = fittingVisibilitySeconds(handler);
    const visibilityTimeout = props.queueProps?.visibilityTimeout ?? Duration.seconds(seconds);
    super(scope, id, props.queue ? props : { ...props, queueProps: { ...props.queueProps, visibilityTimeout } });

    const region = otherRegion(this, handler);
    if (region) {
      fail(
        this,
        `The function is in ${region}, and Lambda reads only its own region's queues. Route to a topic there.`,
      );
    }
    const problem = visibilityProblem(handler, this.queue);
    if (problem) fail(this, `${problem} Set visibilityTimeout to ${seconds} seconds.`);
    // The stock source, so that one that was added by hand keeps its logical id.
    handler.addEventSource(new SqsEventSource(this.queue, { reportBatchItemFailures: true }));
  }
}
