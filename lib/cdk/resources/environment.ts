// Where a resource is. An account or a region that only the deploy knows is taken to be the stack's own.

import { ArnFormat, type IResource, Stack, Token, TokenComparison } from 'aws-cdk-lib';
import { CfnTopic, type ITopic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';

/** The resource's region, where that is known not to be the stack's. */
export function otherRegion(scope: Construct, { env }: IResource): string | undefined {
  return ifDifferent(env.region, Stack.of(scope).region);
}

/** The resource's account, where that is known not to be the stack's. */
export function otherAccount(scope: Construct, { env }: IResource): string | undefined {
  return ifDifferent(env.account, Stack.of(scope).account);
}

export function isSameEnvironment(scope: Construct, resource: IResource): boolean {
  return !otherAccount(scope, resource) && !otherRegion(scope, resource);
}

function ifDifferent(theirs: string, own: string): string | undefined {
  return Token.compareStrings(theirs, own) === TokenComparison.DIFFERENT ? theirs : undefined;
}

/** A `Ref` to the topic in a policy can make a cycle, between stacks or through a key. Its name cannot. */
export function arnWithoutReference(topic: ITopic): string | undefined {
  const resource = topic.node.defaultChild;
  if (!(resource instanceof CfnTopic)) return topic.topicArn;
  const stack = Stack.of(topic);
  const name: unknown = stack.resolve(resource.topicName);
  if (typeof name !== 'string' || Token.isUnresolved(name)) return undefined;
  return stack.formatArn({ service: 'sns', resource: name, arnFormat: ArnFormat.NO_RESOURCE_NAME });
}
