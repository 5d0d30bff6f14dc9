// What a user's own topic can break.

import { Annotations, Resource, Stack, Token } from 'aws-cdk-lib';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { RegionInfo } from 'aws-cdk-lib/region-info';
import type { Construct } from 'constructs';
import { arnWithoutReference, otherRegion } from '../resources/environment';
import type { ContentRouterProps } from '../router/props';
import { fail } from './refusals';

export function checkTopic(scope: Construct, topic: ITopic, props: ContentRouterProps): void {
  const { fifo } = props;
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
  warnOfTopicAccount(scope, topic, props);
}

/** The owner of a topic in another account must let us in, and its metrics stay with them. */
function warnOfTopicAccount(scope: Construct, topic: ITopic, props: ContentRouterProps): void {
  const [owner, { account }] = [topic.env.account, Stack.of(scope)];
  if (Token.isUnresolved(owner) || owner === account) return;
  const { alarms = true, safetyNet = true } = props;
  const known = !Token.isUnresolved(account);
  if (known && props.discoverSubscriptions) {
    fail(
      scope,
      `discoverSubscriptions cannot work on a topic in another account, ${owner}: SNS does not let a topic's policy share its subscriptions' filters, so every message would be parked. Put the router in that account, or describe the subscriptions with external routes (sns-router import --external).`,
    );
  }
  const statement = {
    Effect: 'Allow',
    // A bare account id needs no partition, which would be an intrinsic.
    Principal: { AWS: known ? account : 'ACCOUNT_OF_THIS_STACK' },
    Action: ['sns:Subscribe', 'sns:ListSubscriptionsByTopic'],
    Resource: literalArn(topic),
  };
  const blind = safetyNet ? 'the DeliveryFailures alarm' : 'the DeliveryFailures and UnseenMessages alarms';
  const metrics = ['Failed', 'FailedToRedriveToDlq'];
  if (!safetyNet) metrics.push('FilteredOut-NoMessageAttributes', 'FilteredOut-InvalidAttributes');
  const sentences = [
    known
      ? `The topic is in another account, ${owner}.`
      : `The topic is in account ${owner}, and this stack names none: set env on the stack. The rest applies if it is another account.`,
    `Its owner must add this statement to the topic's policy: ${JSON.stringify(statement)}`,
    `Without sns:ListSubscriptionsByTopic, drift goes unseen${alarms ? ' and the DriftCheck alarm fires' : ''}.`,
    `SNS keeps its metrics in the topic's account, so ${alarms ? `${blind} can never fire here` : 'no alarm here can watch them'}.`,
    `Ask the owner to alarm on ${metrics.map((name) => `NumberOfNotifications${name}`).join(', ')}.`,
  ];
  Annotations.of(scope).addWarningV2('sns-router:topicAccount', sentences.join(' '));
}

/** The owner pastes it outside any template. */
function literalArn(topic: ITopic): string {
  if (!Token.isUnresolved(topic.topicArn)) return topic.topicArn;
  const { account, region } = topic.env;
  const name = arnWithoutReference(topic)?.split(':').at(-1);
  const literal = (text: string | undefined, placeholder: string): string =>
    text === undefined || Token.isUnresolved(text) ? placeholder : text;
  const partition = Token.isUnresolved(region) ? undefined : RegionInfo.get(region).partition;
  return `arn:${partition ?? 'aws'}:sns:${literal(region, 'REGION')}:${account}:${literal(name, 'TOPIC_NAME')}`;
}
