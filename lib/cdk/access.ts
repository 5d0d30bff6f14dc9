// Lets AWS's own services reach queues, topics and keys. A policy that we do not own is never written, as that would
// replace the owner's: the user gets a warning with the statement to add.

import { Annotations, ArnFormat, type IResource, Resource, Stack, Token } from 'aws-cdk-lib';
import { type AddToResourcePolicyResult, PolicyStatement, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { CfnTopic, type ITopic } from 'aws-cdk-lib/aws-sns';
import { type IQueue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import type { Construct, IDependable } from 'constructs';

/** What a caller needs of a key to send to a queue or topic that it encrypts. */
export const SEND_KEY_ACTIONS = ['kms:Decrypt', 'kms:GenerateDataKey'];

export function fail(scope: Construct, message: string): never {
  throw new Error(`${scope.node.path}: ${message}`);
}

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
  const [home, queueStack] = [Stack.of(scope), Stack.of(queue)];
  if (!arn && Stack.of(topic) === home && queueStack !== home && Resource.isOwnedResource(queue)) {
    fail(
      scope,
      `Queue ${queue.node.path} is in another stack, and its policy must name topic ${topic.node.path} without depending on this one. Give the topic a topicName.`,
    );
  }

  const principals = [new ServicePrincipal('sns.amazonaws.com')];
  const fromTopic = { ArnEquals: { 'aws:SourceArn': arn ?? topic.topicArn } };
  if (key) {
    // The key may encrypt the topic too, or live in an earlier stack, so its policy cannot refer to the topic.
    const conditions = arn ? fromTopic : { StringEquals: { 'aws:SourceAccount': topic.env.account } };
    addOrWarn(scope, key, new PolicyStatement({ principals, actions: SEND_KEY_ACTIONS, resources: ['*'], conditions }));
  }
  const actions = ['sqs:SendMessage'];
  const statement = new PolicyStatement({ principals, actions, resources: [queue.queueArn], conditions: fromTopic });
  const { policyDependable } = addOrWarn(scope, queue, statement);
  // Another stack's queue and its policy are deployed before this stack is, unless this one is nested in it.
  let outer: Stack | undefined = home;
  while (outer && outer !== queueStack) outer = outer.nestedStackParent;
  return policyDependable && outer ? [policyDependable] : [];
}

/** The stock alarm action grants nothing, and the alarm then fires without telling anybody. */
export function allowAlarms(scope: Construct, topic: ITopic): void {
  if (topic.fifo) fail(scope, 'CloudWatch cannot publish to a FIFO topic. Give a standard one as alarmTopic.');
  const key = topic.masterKey;
  if (isAwsManaged(key)) {
    fail(scope, 'alarmTopic uses an AWS-managed key, which CloudWatch may not use. Use a key of your own, or none.');
  }
  const allow = (actions: string[], resource: string): PolicyStatement =>
    new PolicyStatement({
      principals: [new ServicePrincipal('cloudwatch.amazonaws.com')],
      actions,
      resources: [resource],
      conditions: { StringEquals: { 'aws:SourceAccount': Stack.of(scope).account } },
    });
  addOrWarn(scope, topic, allow(['sns:Publish'], topic.topicArn));
  if (key) addOrWarn(scope, key, allow(['kms:Decrypt', 'kms:GenerateDataKey*'], '*'));
}

export function isAwsManaged(key: IKey | undefined): boolean {
  return key?.keyArn.includes('alias/aws/') ?? false;
}

interface WithPolicy extends IResource {
  addToResourcePolicy(statement: PolicyStatement): AddToResourcePolicyResult;
}

export function addOrWarn(
  scope: Construct,
  resource: WithPolicy,
  statement: PolicyStatement,
): AddToResourcePolicyResult {
  if (Resource.isOwnedResource(resource)) return resource.addToResourcePolicy(statement);
  const json = JSON.stringify(Stack.of(scope).resolve(statement.toStatementJson()));
  Annotations.of(scope).addWarningV2(
    `sns-router:importedPolicy:${resource.node.id}`,
    `${resource.node.path} is imported, so its policy is left alone. Unless it allows this already, add: ${json}. If it is encrypted, its key must be customer-managed and allow the same principal.`,
  );
  return { statementAdded: false };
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
