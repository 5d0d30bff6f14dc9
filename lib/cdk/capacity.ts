// Limits of a stack and of a topic. CloudFormation and SNS report them late, and without the way out.

import { CfnOutput, CfnResource, Stack } from 'aws-cdk-lib';
import { CfnSubscription, CfnTopic, type ITopic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { LIMITS } from '../aws/limits';
import { FILTER_LIMITS } from '../filter/limits';

const STACK_RESOURCES = 500;
const STACK_OUTPUTS = 200;
/** With its own queue and no alarms, a destination still takes three resources. */
export const MAX_DESTINATIONS = 160;
export const SPLIT_ADVICE =
  'A stack holds a router with 58 destinations at most. Give the router a stack of its own, or split the table across routers in several stacks, each marking the routes of the others external, in the same order and with the same continue. See "Splitting a table" in docs/changing-rules.md.';

export function capacityProblems(scope: Construct, topic: ITopic): string[] {
  const stack = Stack.of(scope);
  const own = stack.node.findAll().filter((child) => Stack.of(child) === stack);
  const subscriptions = scope.node.root.node
    .findAll()
    .filter((child): child is CfnSubscription => child instanceof CfnSubscription && child.topicArn === topic.topicArn);
  const resource = topic.node.defaultChild;
  const large = resource instanceof CfnTopic && (resource.maximumMessageSize ?? 0) > LIMITS.topicBytes;
  const anotherTopic = 'Move some destinations to a router on another topic.';

  const counts: [count: number, max: number, what: string, fix: string][] = [
    [own.filter(CfnResource.isCfnResource).length, STACK_RESOURCES, 'resources in the stack', SPLIT_ADVICE],
    [own.filter((child) => child instanceof CfnOutput).length, STACK_OUTPUTS, 'outputs in the stack', SPLIT_ADVICE],
    [
      subscriptions.filter((each) => each.filterPolicy).length,
      FILTER_LIMITS.policiesPerTopic,
      'filter policies on the topic',
      anotherTopic,
    ],
    [
      topic.fifo || large ? subscriptions.length : 0,
      LIMITS.subscriptionsPerFifoTopic,
      `subscriptions to the ${topic.fifo ? 'FIFO topic' : 'topic, which takes messages over 256 KiB'}`,
      anotherTopic,
    ],
  ];
  const over = counts.filter(([count, max]) => count > max);
  const twice = subscriptions.flatMap((ours) => {
    if (!ours.node.scopes.includes(scope)) return [];
    const other = subscriptions.find((each) => each !== ours && each.endpoint === ours.endpoint);
    return other
      ? `${other.node.path} subscribes the same queue as ${ours.node.path}, and SNS allows it once. Remove one.`
      : [];
  });
  return [
    ...over.map(([count, max, what, fix]) => `There are ${count} ${what}, and AWS allows ${max}. ${fix}`),
    ...twice,
  ];
}
