// Limits of a stack and of a topic. CloudFormation and SNS report them late, and without the way out.

import { CfnOutput, CfnParameter, CfnResource, Stack } from 'aws-cdk-lib';
import { CfnSubscription, CfnTopic, type ITopic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { LIMITS } from '../../aws/limits';
import {
  defaultStackSize,
  GROUP_ADVICE,
  SPLIT_ADVICE,
  STACK_LIMITS,
  stackRefusals,
  tableRefusals,
} from '../../aws/stack-limits';
import type { Plan } from '../../compiler/compile';
import { FILTER_LIMITS } from '../../filter/limits';
import { fail } from './refusals';

/** The CDK only warns of a template that is too large, and has no public way to measure one. */
interface StackInternals {
  readonly _suppressTemplateIndentation: boolean;
  _toCloudFormation(): object;
}

/** Refuses at once what the table alone rules out, and at synth a template that it has made too large. */
export function checkPlan(scope: Construct, plan: Plan, topic: ITopic): void {
  const refusals = tableRefusals(plan, topic.fifo);
  if (refusals.length > 0) fail(scope, refusals.map(({ message }) => message).join('\n  '));
  // Measuring costs as much as a synth, so a small router is spared it.
  if (defaultStackSize(plan).templateBytes < STACK_LIMITS.templateBytes / 4) return;
  scope.node.addValidation({
    validate: () =>
      stacksOf(scope).flatMap((stack) => {
        const internals = stack as unknown as StackInternals;
        const template = JSON.stringify(
          internals._toCloudFormation(),
          undefined,
          internals._suppressTemplateIndentation ? 0 : 1,
        );
        return stackRefusals({ templateBytes: Buffer.byteLength(template) }).map(({ message }) =>
          within(scope, stack, message),
        );
      }),
  });
}

export function capacityProblems(scope: Construct, topic: ITopic): string[] {
  const subscriptions = scope.node.root.node
    .findAll()
    .filter((child): child is CfnSubscription => child instanceof CfnSubscription && child.topicArn === topic.topicArn);
  const resource = topic.node.defaultChild;
  const large = resource instanceof CfnTopic && (resource.maximumMessageSize ?? 0) > LIMITS.topicBytes;
  const anotherTopic = 'Move some destinations to a router on another topic.';

  const counts: [count: number, max: number, what: string, fix: string][] = [
    [
      scope.node.findAll().filter(CfnResource.isCfnResource).length,
      STACK_LIMITS.resourcesPerOperation,
      'resources for one deploy to create',
      SPLIT_ADVICE,
    ],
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
    ...stacksOf(scope).flatMap((stack) => stackProblems(stack).map((message) => within(scope, stack, message))),
    ...over.map(([count, max, what, fix]) => `There are ${count} ${what}, and AWS allows ${max}. ${fix}`),
    ...twice,
  ];
}

/** The router's own stack, and those that it nests in it. */
function stacksOf(router: Construct): Stack[] {
  return [Stack.of(router), ...router.node.children.filter(Stack.isStack)];
}

function within(router: Construct, stack: Stack, message: string): string {
  return stack === Stack.of(router) ? message : `In the nested stack ${stack.node.id}: ${message}`;
}

function stackProblems(stack: Stack): string[] {
  const own = stack.node.findAll().filter((child) => Stack.of(child) === stack);
  const counts = [
    ['outputs', own.filter((child) => child instanceof CfnOutput).length],
    ['parameters', own.filter((child) => child instanceof CfnParameter).length],
  ] as const;
  return [
    ...stackRefusals({ resources: own.filter(CfnResource.isCfnResource).length }).map(({ message }) => message),
    ...counts
      .filter(([what, count]) => count > STACK_LIMITS[what])
      .map(
        ([what, count]) =>
          `There are ${count} ${what} in the stack, and AWS allows ${STACK_LIMITS[what]}. ${GROUP_ADVICE}`,
      ),
  ];
}
