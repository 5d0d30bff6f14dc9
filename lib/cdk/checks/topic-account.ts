// A topic in another account: its owner must let us in, and its metrics stay with them.

import { Annotations, Stack, Token } from 'aws-cdk-lib';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { RegionInfo } from 'aws-cdk-lib/region-info';
import type { Construct } from 'constructs';
import { arnWithoutReference, fail } from '../access/access';
import type { ContentRouterProps } from '../router/props';

/** Says nothing where the topic's account is the stack's, or is unknown. */
export function warnOfTopicAccount(scope: Construct, topic: ITopic, props: ContentRouterProps): void {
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
