import { Annotations, Duration, Stack, Token } from 'aws-cdk-lib';
import {
  Alias,
  CfnEventSourceMapping,
  CfnFunction,
  FunctionBase,
  type IFunction,
  Function as LambdaFunction,
  Version,
} from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { CfnQueue, type IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { REPORTING_QUEUES } from '../../formats/event-source';
import { fail } from '../checks/refusals';
import { otherRegion } from '../resources/environment';
import { QueueTarget, type QueueTargetProps } from './queue-target';

const DEFAULT_SECONDS = { timeout: 3, visibility: 30 };
const MAX_TIMEOUT_SECONDS = 900;
/** As AWS advises, so that a batch outlasts throttling. */
const TIMEOUTS_PER_VISIBILITY = 6;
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

/** A function whose timeout is unknown, such as an imported one, is taken to have the longest. */
function fittingVisibilitySeconds(handler: IFunction): number {
  const timeout = timeoutSeconds(handler) ?? MAX_TIMEOUT_SECONDS;
  return Math.max(DEFAULT_SECONDS.visibility, TIMEOUTS_PER_VISIBILITY * timeout);
}

/** Lambda refuses an event source whose queue shows a message again before the function can have timed out. */
function visibilityProblem(handler: IFunction, queue: IQueue): string | undefined {
  const resource = queue.node.defaultChild;
  if (!(resource instanceof CfnQueue)) return undefined;
  const [timeout, visibility] = [
    timeoutSeconds(handler),
    known(resource.visibilityTimeout ?? DEFAULT_SECONDS.visibility),
  ];
  if (timeout === undefined || visibility === undefined || timeout <= visibility) return undefined;
  return `Function ${handler.node.path} may run for ${timeout} seconds, but the queue's visibility timeout is ${visibility}, so Lambda will refuse the event source.`;
}

/** At synth, of the event sources that were added to the router's queues by hand. */
export function warnOfShortVisibility(scope: Construct, queues: ReadonlyMap<string, IQueue>): void {
  scope.node.addValidation({
    validate() {
      const all = scope.node.root.node.findAll();
      const mappings = all.filter((each) => each instanceof CfnEventSourceMapping);
      const functions = all.filter((each) => each instanceof FunctionBase);
      for (const [name, queue] of queues) {
        for (const mapping of mappings.filter(({ eventSourceArn }) => eventSourceArn === queue.queueArn)) {
          const handler = functions.find(({ functionName }) => functionName === mapping.functionName);
          const problem = handler && visibilityProblem(handler, queue);
          if (!problem) continue;
          Annotations.of(scope).addWarningV2(
            `sns-router:visibilityTimeout:${name}`,
            `${problem} Replace the event source with destinations: { ${name}: { function } }, or set the queue's visibilityTimeout to ${fittingVisibilitySeconds(handler)} seconds.`,
          );
        }
      }
      return [];
    },
  });
}

function timeoutSeconds(handler: IFunction): number | undefined {
  if (handler instanceof Alias || handler instanceof Version) return timeoutSeconds(handler.lambda);
  const resource = handler.node.defaultChild;
  return resource instanceof CfnFunction ? known(resource.timeout ?? DEFAULT_SECONDS.timeout) : undefined;
}

function known(seconds: number): number | undefined {
  return Token.isUnresolved(seconds) ? undefined : seconds;
}
