// Completes the grants that stock CDK leaves out when an AWS service publishes to a router's own topic. An alarm's
// action grants nothing, and S3 and SES are allowed the topic but not its key.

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
import type { CfnAlarm } from 'aws-cdk-lib/aws-cloudwatch';
import { type Topic, TopicPolicy } from 'aws-cdk-lib/aws-sns';
import type { IConstruct } from 'constructs';
import { allowService } from './resource-policy';

const CLOUDWATCH = 'cloudwatch.amazonaws.com';
/** EventBridge's target grants the key itself, as that grant can have no source condition. */
const NEED_THE_KEY = [CLOUDWATCH, 's3.amazonaws.com', 'ses.amazonaws.com'];
const KEY_ACTIONS = ['kms:Decrypt', 'kms:GenerateDataKey*'];
const ALARM_TYPES = ['AWS::CloudWatch::Alarm', 'AWS::CloudWatch::CompositeAlarm'];

/**
 * It runs with the validations, the first moment at which every aspect has added its alarms and actions. The grants
 * name the account and not the publisher, so they add no reference and can make no cycle.
 */
export function allowServicePublishers(topic: Topic): void {
  const source = { key: 'aws:SourceAccount', value: Stack.of(topic).account } as const;
  const warn = (id: string, text: string): void => Annotations.of(topic).addWarningV2(`sns-router:${id}`, text);

  function validate(): [] {
    const { topicArn, masterKey: key } = topic;
    if (isAlarmAction(topic)) {
      if (topic.fifo)
        warn('alarmOnFifo', 'CloudWatch cannot publish to a FIFO topic. Use a standard router for alarms.');
      else
        allowService(topic, topic, topicArn, {
          service: CLOUDWATCH,
          actions: ['sns:Publish'],
          resource: topicArn,
          source,
        });
    }
    if (!key) return [];
    for (const service of allowedServices(topic).filter((each) => NEED_THE_KEY.includes(each))) {
      if (Resource.isOwnedResource(key)) {
        allowService(topic, key, key.keyArn, { service, actions: KEY_ACTIONS, resource: '*', source });
      } else {
        warn(
          `importedKey:${service}`,
          `${service} publishes to this topic, whose key is imported. Allow it ${KEY_ACTIONS.join(' and ')} in the key's policy, or its messages are lost.`,
        );
      }
    }
    return [];
  }
  topic.node.addValidation({ validate });
}

function isAlarmAction(topic: Topic): boolean {
  const resolver = new ReferenceCollector(new StringConcat());
  for (const scope of topic.node.root.node.findAll()) {
    if (!CfnResource.isCfnResource(scope) || !ALARM_TYPES.includes(scope.cfnResourceType)) continue;
    const { alarmActions, okActions, insufficientDataActions } = scope as CfnAlarm;
    Tokenization.resolve([alarmActions, okActions, insufficientDataActions], { scope, resolver, preparing: true });
  }
  return resolver.targets.has(topic.node.defaultChild);
}

/** Two stacks can use one logical id, so resolved references cannot be compared. */
class ReferenceCollector extends DefaultTokenResolver {
  readonly targets = new Set<IConstruct | undefined>();

  override resolveToken(token: IResolvable, context: IResolveContext, postProcessor: IPostProcessor): unknown {
    if (Reference.isReference(token)) this.targets.add(token.target);
    return super.resolveToken(token, context, postProcessor);
  }
}

function allowedServices(topic: Topic): string[] {
  const policy = topic.node.children.find((child) => child instanceof TopicPolicy);
  const statements: { Effect: string; Principal?: { Service?: string | string[] } }[] =
    Stack.of(topic).resolve(policy?.document)?.Statement ?? [];
  return [...new Set(statements.flatMap(({ Effect, Principal }) => (Effect === 'Allow' && Principal?.Service) || []))];
}
