import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { Construct } from 'constructs';
import type { Target } from '../targets/target';

/**
 * The router Lambda must know of a policy before SNS does. And on a topic that is already live, the first plan is trusted
 * at once, so the router Lambda must see no message from before the destinations were subscribed.
 */
export function orderDeploy(lambda: IFunction, destinations: readonly Target[], fallback: Target): void {
  const resource = lambda.node.defaultChild as Construct;
  const subscriptions = destinations.flatMap(({ subscription }) => subscription ?? []);
  for (const subscription of subscriptions) subscription.node.addDependency(resource);
  fallback.subscription?.node.addDependency(resource, ...subscriptions);
}
