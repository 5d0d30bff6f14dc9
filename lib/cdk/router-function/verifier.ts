import { Duration, NestedStack } from 'aws-cdk-lib';
import { CfnRule } from 'aws-cdk-lib/aws-events';
import { CfnPermission, EventSourceMapping, type IFunction } from 'aws-cdk-lib/aws-lambda';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { CHECK_REQUEST } from '../../formats/settings';

/** What makes the router Lambda check and verify. It is a nested stack for the reason that `RouterStorage` gives. */
export class Verifier extends NestedStack {
  constructor(scope: Construct, lambda: IFunction, holdQueue: IQueue, subscriptions: readonly Construct[]) {
    super(scope, 'Verifier');
    // The check would report them missing before they exist, and restore the fallback's while the stack is deleted.
    this.nestedStackResource?.node.addDependency(...subscriptions);

    new EventSourceMapping(this, 'Source', {
      target: lambda,
      eventSourceArn: holdQueue.queueArn,
      reportBatchItemFailures: true,
      // Nobody waits for the verifier, so it takes full batches. SQS allows a FIFO queue only ten.
      ...(!holdQueue.fifo && { batchSize: 1000, maxBatchingWindow: Duration.seconds(20) }),
    });
    const rule = new CfnRule(this, 'Schedule', {
      description: "sns-router: reads the topic's subscriptions",
      scheduleExpression: 'rate(1 minute)',
      targets: [
        {
          id: 'Router',
          arn: lambda.functionArn,
          input: JSON.stringify(CHECK_REQUEST),
          // A late check is of no use, and could run beside the next one.
          retryPolicy: { maximumEventAgeInSeconds: Duration.minutes(1).toSeconds() },
        },
      ],
    });
    new CfnPermission(this, 'Permission', {
      action: 'lambda:InvokeFunction',
      functionName: lambda.functionArn,
      principal: 'events.amazonaws.com',
      sourceArn: rule.attrArn,
    });
  }
}
