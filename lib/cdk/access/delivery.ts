// Lets SNS deliver from a topic to a queue, and use the queue's key.

import { Resource, Stack, Token } from 'aws-cdk-lib';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { type IQueue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import { RegionInfo } from 'aws-cdk-lib/region-info';
import type { Construct, IDependable } from 'constructs';
import { fail } from '../checks/refusals';
import { arnWithoutReference } from '../resources/environment';
import { homeStack } from '../targets/groups';
import { isAwsManaged, SEND_KEY_ACTIONS } from './keys';
import { allowService } from './resource-policy';

/** Returns the policies that must exist before a subscription does. */
export function allowDelivery(scope: Construct, topic: ITopic, queue: IQueue): IDependable[] {
  const key = queue.encryptionMasterKey;
  if (queue.encryptionType === QueueEncryption.KMS_MANAGED || isAwsManaged(key)) {
    fail(
      scope,
      `Queue ${queue.node.path} uses an AWS-managed key, which SNS may not use. Use QueueEncryption.SQS_MANAGED, or a key of your own.`,
    );
  }
  if (queue.fifo && !topic.fifo) {
    fail(
      scope,
      `Queue ${queue.node.path} is FIFO, and a standard topic cannot deliver to it. Use a FIFO topic (fifo: true), or a standard queue.`,
    );
  }
  const arn = arnWithoutReference(topic);
  const [home, queueStack] = [homeStack(scope), Stack.of(queue)];
  if (!arn && Stack.of(topic) === home && homeStack(queue) !== home && Resource.isOwnedResource(queue)) {
    fail(
      scope,
      `Queue ${queue.node.path} is in another stack, and its policy must name topic ${topic.node.path} without depending on this one. Give the topic a topicName.`,
    );
  }

  const service = snsPrincipal(topic, queue);
  const source = { key: 'aws:SourceArn', value: arn ?? topic.topicArn } as const;
  if (key) {
    // The key may encrypt the topic too, or live in an earlier stack, so its policy cannot refer to the topic.
    const from = arn ? source : ({ key: 'aws:SourceAccount', value: topic.env.account } as const);
    allowService(scope, key, key.keyArn, { service, actions: SEND_KEY_ACTIONS, resource: '*', source: from });
  }
  const grant = { service, actions: ['sqs:SendMessage'], resource: queue.queueArn, source };
  const policyDependable = allowService(scope, queue, queue.queueArn, grant);
  // Another stack's queue and its policy are deployed before this stack is, unless this one is nested in it.
  let outer: Stack | undefined = Stack.of(scope);
  while (outer && outer !== queueStack) outer = outer.nestedStackParent;
  return policyDependable && outer ? [policyDependable] : [];
}

/** Across regions, SNS calls under the name of the opt-in one: the queue's, if both are. */
function snsPrincipal(topic: ITopic, queue: IQueue): string {
  const regions = [queue.env.region, topic.env.region];
  const across = regions[0] !== regions[1] && !regions.some((region) => Token.isUnresolved(region));
  const optIn = across && regions.find((region) => RegionInfo.get(region).isOptInRegion);
  return optIn ? `sns.${optIn}.amazonaws.com` : 'sns.amazonaws.com';
}
