import { Duration, Stack } from 'aws-cdk-lib';
import { Alias, type IFunction, Function as LambdaFunction, Version } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import type { Construct } from 'constructs';
import { REPORTING_QUEUES } from '../../formats/event-source';
import { fail } from '../access/access';
import { otherRegion } from '../checks/topic';
import { fittingVisibilitySeconds, visibilityProblem } from './function-timeouts';
import { QueueTarget, type QueueTargetProps } from './queue-target';

/** A function's variables hold 4 KB in all, and a queue's ARN takes up to 130 bytes. */
const MAX_REPORTING_QUEUES = 5;
const reportingQueues = new WeakMap<LambdaFunction, readonly string[]>();

/** A queue with a function to consume it. A direct subscription would lose Number types, and what the handler fails on. */
export class FunctionTarget extends QueueTarget {
  constructor(
    scope: Construct,
    id: string,
    private readonly handler: IFunction,
    props: QueueTargetProps,
  ) {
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
  }

  addConsumer(): void {
    // The stock source, so that one that was added by hand keeps its logical id.
    this.handler.addEventSource(new SqsEventSource(this.queue, { reportBatchItemFailures: true }));
    markAsReporting(this.handler, this.queue.queueArn);
  }
}

/** It spares `sqsHandler` an invocation error for each failure. A function that cannot be told is as safe. */
function markAsReporting(handler: IFunction, queueArn: string): void {
  let target = handler;
  while (target instanceof Alias || target instanceof Version) target = target.lambda;
  // Only the stack that holds the event source is sure to depend on the queue already.
  if (!(target instanceof LambdaFunction) || Stack.of(target) !== Stack.of(handler)) return;
  const arns = [...(reportingQueues.get(target) ?? []), queueArn].slice(0, MAX_REPORTING_QUEUES);
  reportingQueues.set(target, arns);
  target.addEnvironment(REPORTING_QUEUES, arns.join(' '));
}
