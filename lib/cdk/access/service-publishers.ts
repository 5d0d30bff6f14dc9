// AWS services that publish to a router's topic, or to its alarm topic. Stock CDK leaves out some of their grants: an
// alarm's action grants nothing, and S3 and SES are allowed the topic but not its key. It also connects them to a FIFO
// topic, which they cannot use.

import {
  Annotations,
  CfnResource,
  DefaultTokenResolver,
  type IPostProcessor,
  type IResolvable,
  type IResolveContext,
  Reference,
  Resource,
  Stack,
  StringConcat,
  Tokenization,
} from 'aws-cdk-lib';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import { type ITopic, type Topic, TopicPolicy } from 'aws-cdk-lib/aws-sns';
import type { Construct, IConstruct } from 'constructs';
import { fail } from '../checks/refusals';
import { isAwsManaged } from './keys';
import { allowService } from './resource-policy';

const CLOUDWATCH = 'cloudwatch.amazonaws.com';
const S3 = 's3.amazonaws.com';
/** By principal. EventBridge's target grants the key itself, as that grant can have no source condition. */
const SERVICES = new Map([
  [CLOUDWATCH, 'CloudWatch'],
  [S3, 'S3'],
  ['ses.amazonaws.com', 'SES'],
]);
const KEY_ACTIONS = ['kms:Decrypt', 'kms:GenerateDataKey*'];
const ALARM = { service: CLOUDWATCH, properties: ['alarmActions', 'okActions', 'insufficientDataActions'] };
/** By type, the resources that can name a topic without a word in its policy, and where they do. */
const PUBLISHERS = new Map([
  ['AWS::CloudWatch::Alarm', ALARM],
  ['AWS::CloudWatch::CompositeAlarm', ALARM],
  ['AWS::S3::Bucket', { service: S3, properties: ['notificationConfiguration'] }],
  ['Custom::S3BucketNotifications', { service: S3, properties: ['cfnProperties'] }],
]);

/** The stock alarm action grants nothing, and the alarm then fires without telling anybody. */
export function allowAlarms(scope: Construct, topic: ITopic): void {
  if (topic.fifo) fail(scope, 'CloudWatch cannot publish to a FIFO topic. Give a standard one as alarmTopic.');
  const key = topic.masterKey;
  if (isAwsManaged(key)) {
    fail(scope, 'alarmTopic uses an AWS-managed key, which CloudWatch may not use. Use a key of your own, or none.');
  }
  allowCloudWatch(scope, topic);
  if (key) allowKey(scope, key, CLOUDWATCH);
}

/** They give no message group, so SNS would refuse each of their messages. */
export function refuseFifoPublishers(scope: IConstruct, topic: ITopic): void {
  if (!topic.fifo) return;
  scope.node.addValidation({
    validate: () =>
      [...new Set([...connectedServices(topic), ...allowedServices(topic)])].flatMap((service) =>
        SERVICES.has(service)
          ? `${SERVICES.get(service)} cannot publish to a FIFO topic, so none of its messages would arrive. Connect it to a standard router, or leave fifo out.`
          : [],
      ),
  });
}

/** It runs with the validations, the first moment at which every aspect has added its alarms and actions. */
export function allowServicePublishers(topic: Topic): void {
  function validate(): [] {
    const key = topic.masterKey;
    if (connectedServices(topic).includes(CLOUDWATCH)) allowCloudWatch(topic, topic);
    if (!key) return [];
    for (const service of allowedServices(topic).filter((each) => SERVICES.has(each))) {
      if (Resource.isOwnedResource(key)) {
        allowKey(topic, key, service);
      } else {
        Annotations.of(topic).addWarningV2(
          `sns-router:importedKey:${service}`,
          `${service} publishes to this topic, whose key is imported. Allow it ${KEY_ACTIONS.join(' and ')} in the key's policy, or its messages are lost.`,
        );
      }
    }
    return [];
  }
  topic.node.addValidation({ validate });
}

function allowCloudWatch(scope: Construct, topic: ITopic): void {
  const grant = { service: CLOUDWATCH, actions: ['sns:Publish'], resource: topic.topicArn, source: ownAccount(scope) };
  allowService(scope, topic, topic.topicArn, grant);
}

function allowKey(scope: Construct, key: IKey, service: string): void {
  allowService(scope, key, key.keyArn, { service, actions: KEY_ACTIONS, resource: '*', source: ownAccount(scope) });
}

/** It names the account and not the publisher, so a grant adds no reference and can make no cycle. */
function ownAccount(scope: Construct) {
  return { key: 'aws:SourceAccount', value: Stack.of(scope).account } as const;
}

function connectedServices(topic: ITopic): string[] {
  return topic.node.root.node.findAll().flatMap((scope) => {
    const publisher = CfnResource.isCfnResource(scope) && PUBLISHERS.get(scope.cfnResourceType);
    if (!publisher) return [];
    const resolver = new ReferenceCollector(new StringConcat());
    const values = publisher.properties.map((name): unknown => Reflect.get(scope, name));
    const resolved: unknown = Tokenization.resolve(values, { scope, resolver, preparing: true });
    const named =
      resolver.targets.has(topic.node.defaultChild) || JSON.stringify(resolved).includes(`"${topic.topicArn}"`);
    return named ? publisher.service : [];
  });
}

/** Two stacks can use one logical id, so resolved references cannot be compared. */
class ReferenceCollector extends DefaultTokenResolver {
  readonly targets = new Set<IConstruct | undefined>();

  override resolveToken(token: IResolvable, context: IResolveContext, postProcessor: IPostProcessor): unknown {
    if (Reference.isReference(token)) this.targets.add(token.target);
    return super.resolveToken(token, context, postProcessor);
  }
}

function allowedServices(topic: ITopic): string[] {
  const policy = topic.node.children.find((child) => child instanceof TopicPolicy);
  const statements: { Effect: string; Principal?: { Service?: string | string[] } }[] =
    Stack.of(topic).resolve(policy?.document)?.Statement ?? [];
  return [...new Set(statements.flatMap(({ Effect, Principal }) => (Effect === 'Allow' && Principal?.Service) || []))];
}
