// Where a resource is. An account or a region that only the deploy knows is taken to be the stack's own.

import { ArnFormat, type IResource, Stack, Token } from 'aws-cdk-lib';
import { CfnTopic, type ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';

/** The resource's region, where that is known not to be the stack's. */
export function otherRegion(scope: Construct, { env: { region } }: IResource): string | undefined {
  const own = Stack.of(scope).region;
  return Token.isUnresolved(region) || Token.isUnresolved(own) || region === own ? undefined : region;
}

/** False only where the queue is known to be in another account or region. */
export function isSameEnvironment(scope: Construct, { env }: IQueue): boolean {
  const differ = (a: string, b: string): boolean => a !== b && !Token.isUnresolved(a) && !Token.isUnresolved(b);
  const { account, region } = Stack.of(scope);
  return !differ(env.account, account) && !differ(env.region, region);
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
