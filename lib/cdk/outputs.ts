import { CfnOutput, Stack } from 'aws-cdk-lib';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { MANIFEST_OUTPUT, type Manifest } from '../formats/directory';

export function addOutputs(scope: Construct, manifest: Manifest, queues: ReadonlyMap<string, IQueue>): void {
  new CfnOutput(scope, 'TopicArn', { value: manifest.topicArn });
  new CfnOutput(scope, 'UnmatchedQueueUrl', { value: manifest.unmatched });
  for (const [name, { queueUrl }] of queues) {
    new CfnOutput(scope, `QueueUrl-${name}`, { value: queueUrl, description: `The queue of destination ${name}` });
  }
  new CfnOutput(scope, MANIFEST_OUTPUT, {
    value: Stack.of(scope).toJsonString(manifest),
    description: 'Read by the sns-router command',
  });
}
