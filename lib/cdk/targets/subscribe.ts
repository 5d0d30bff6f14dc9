import { Annotations, Stack, Token } from 'aws-cdk-lib';
import { CfnSubscription, type ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { policyProblem } from '../../aws/stack-limits';
import type { FilterPolicy, FilterScope } from '../../filter/match';
import { allowDelivery, fail } from '../access/access';
import { checkDeduplication, otherRegion } from '../checks/topic';
import { subscriptionScope } from '../router/groups';

export interface SubscribeProps {
  readonly topic: ITopic;
  readonly queue: IQueue;
  readonly deadLetterQueue: IQueue;
  readonly policy: FilterPolicy;
  /** @default 'MessageAttributes' */
  readonly filterScope?: FilterScope | undefined;
  readonly raw: boolean;
}

/** SNS does not retry a delivery that is denied, so the subscription waits for the policies of both queues. */
export function subscribe(
  scope: Construct,
  { topic, queue, deadLetterQueue, policy, filterScope = 'MessageAttributes', raw }: SubscribeProps,
): CfnSubscription {
  const { region } = topic.env;
  const abroad = otherRegion(scope, topic);
  if (abroad) {
    Annotations.of(scope).addWarningV2(
      'sns-router:noDeadLetters',
      `The topic is in ${abroad}, and SNS refuses a dead-letter queue in another region, so what it cannot deliver is lost. To keep it, subscribe from a stack in ${abroad}.`,
    );
  }
  checkDeduplication(scope, topic, queue);
  const problem = policyProblem(policy);
  if (problem) fail(scope, problem);
  const subscription = new CfnSubscription(subscriptionScope(scope), 'Subscription', {
    protocol: 'sqs',
    topicArn: topic.topicArn,
    endpoint: queue.queueArn,
    region: Token.isUnresolved(region) || region === Stack.of(scope).region ? undefined : region,
    rawMessageDelivery: raw,
    filterPolicy: Object.keys(policy).length > 0 ? policy : undefined,
    // Always written, even with no policy: CloudFormation fails an update that removes it.
    filterPolicyScope: filterScope,
    redrivePolicy: abroad ? undefined : { deadLetterTargetArn: deadLetterQueue.queueArn },
  });
  subscription.node.addDependency(...[queue, deadLetterQueue].flatMap((each) => allowDelivery(scope, topic, each)));
  return subscription;
}
