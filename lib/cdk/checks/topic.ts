// What a user's own topic can break.

import { Annotations, type IResource, Resource, Stack, Token } from 'aws-cdk-lib';
import { CfnTopic, type ITopic } from 'aws-cdk-lib/aws-sns';
import { CfnQueue, type IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { fail } from '../access/access';

/** The resource's region, where that is known not to be the stack's. */
export function otherRegion(scope: Construct, { env: { region } }: IResource): string | undefined {
  const own = Stack.of(scope).region;
  return Token.isUnresolved(region) || Token.isUnresolved(own) || region === own ? undefined : region;
}

export function checkTopic(scope: Construct, topic: ITopic, fifo: boolean | undefined): void {
  // The CDK tells an imported topic's kind from the end of its ARN.
  const unknown = !topic.fifo && !Resource.isOwnedResource(topic) && Token.isUnresolved(topic.topicName);
  const byName = 'If it is FIFO, import it by an ARN that ends in ".fifo" at synth time.';
  if (fifo !== undefined && fifo !== topic.fifo) {
    const fix = unknown ? byName : 'Leave fifo out, or give another topic.';
    fail(scope, `fifo is ${fifo}, but the topic is ${topic.fifo ? 'FIFO' : 'standard'}. ${fix}`);
  }
  if (unknown && fifo === undefined) {
    Annotations.of(scope).addWarningV2(
      'sns-router:topicKind',
      `The topic's name is not known at synth, so it is taken for standard, and order is not kept. ${byName} If not, set fifo: false.`,
    );
  }
  const region = otherRegion(scope, topic);
  if (region) {
    fail(
      scope,
      `The topic is in ${region}, where SNS needs its dead-letter queues and keeps its metrics. Put the router in a stack in ${region}.`,
    );
  }
  if (topic.contentBasedDeduplication) {
    Annotations.of(scope).addWarningV2(
      'sns-router:contentDeduplication',
      'The topic deduplicates by body alone, so it discards a message that differs from a recent one only in its headers. Have every producer set MessageDeduplicationId.',
    );
  }
}

export function checkDeduplication(scope: Construct, topic: ITopic, queue: IQueue): void {
  const [from, to] = [topic.node.defaultChild, queue.node.defaultChild];
  if (!queue.fifo || !(from instanceof CfnTopic) || from.fifoThroughputScope !== 'MessageGroup') return;
  if (to instanceof CfnQueue && to.deduplicationScope === 'messageGroup') return;
  Annotations.of(scope).addWarningV2(
    'sns-router:deduplicationScope',
    `The topic deduplicates by group. Unless queue ${queue.node.path} does too, it discards a message whose deduplication id another group has used. Set its deduplicationScope to MESSAGE_GROUP.`,
  );
}
