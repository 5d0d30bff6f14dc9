// What a user's own topic can break.

import { Annotations, Stack, Token } from 'aws-cdk-lib';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { Construct } from 'constructs';
import { fail } from './access';

/** The topic's region, where that is known not to be the stack's. */
export function otherRegion(scope: Construct, { env: { region } }: ITopic): string | undefined {
  const own = Stack.of(scope).region;
  return Token.isUnresolved(region) || Token.isUnresolved(own) || region === own ? undefined : region;
}

export function checkTopic(scope: Construct, topic: ITopic): void {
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
}
