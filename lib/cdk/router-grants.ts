// What the router Lambda may do.

import { Annotations, Stack, Token } from 'aws-cdk-lib';
import { ArnPrincipal, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { append, chunks } from '../util/collections';
import { quote } from '../util/text';
import { fail, SEND_KEY_ACTIONS } from './access';
import { isSameEnvironment } from './alarms';
import { groupOf } from './groups';
import { addOrWarn } from './resource-policy';
import { type SendGrant, sendToQueue, type Target } from './targets/target';

/** The CDK moves whole statements out of a role's policy when it outgrows IAM's limit, but splits none. */
const ARNS_PER_STATEMENT = 20;

export function allow(lambda: IFunction, actions: string[], resources: string[]): void {
  lambda.addToRolePolicy(new PolicyStatement({ actions, resources }));
}

/** To take from the fallback queue, and to send to the unmatched queue and the destinations. */
export function grantRouting(
  scope: Construct,
  lambda: IFunction,
  fallbackQueue: IQueue,
  unmatchedQueue: IQueue,
  destinations: readonly Target[],
  others: readonly SendGrant[],
): void {
  const grants = [sendToQueue(unmatchedQueue), ...destinations.flatMap(({ sendGrants }) => sendGrants), ...others];
  const keys = new Set([fallbackQueue.encryptionMasterKey ?? [], ...grants.map(({ key }) => key ?? [])].flat());
  for (const key of keys) {
    if (key.grant(lambda, ...SEND_KEY_ACTIONS).success) continue;
    fail(scope, `The use of ${key.node.path} cannot be granted, as with an imported alias. Import the key by its ARN.`);
  }
  const arnsByAction = new Map<string, string[]>();
  // A role's policies are too small for 200 queues, so each queue or topic in a group admits the role itself.
  // One in another router's group does not, as that stack would then depend on this one.
  const groups = new Set<Stack>(destinations.flatMap((each) => groupOf(each) ?? []));
  for (const grant of grants) {
    if (groups.has(Stack.of(grant.resource))) addOrWarn(scope, grant.resource, sendStatement(lambda, grant));
    else append(arnsByAction, grant.action, grant.arn);
  }
  for (const [action, arns] of arnsByAction)
    for (const some of chunks(arns, ARNS_PER_STATEMENT)) allow(lambda, [action], some);
  allow(lambda, ['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:GetQueueAttributes'], [fallbackQueue.queueArn]);
}

/** The router Lambda's own policy is not enough for a queue in another account, and its client knows one region. */
export function configureCrossAccountQueue(scope: Construct, lambda: IFunction, name: string, queue: IQueue): void {
  const { region } = Stack.of(scope);
  const known = (text: string): boolean => !Token.isUnresolved(text);
  if (known(region) && known(queue.env.region) && queue.env.region !== region) {
    fail(
      scope,
      `The queue of ${quote(name)} is in ${queue.env.region}. Use a queue in ${region}, or a FilteredSubscription there.`,
    );
  }
  if (isSameEnvironment(scope, queue)) return;
  addOrWarn(scope, queue, sendStatement(lambda, sendToQueue(queue)));
  Annotations.of(scope).addWarningV2(
    `sns-router:unconfirmed:${name}`,
    `The queue of ${quote(name)} is in another account. Its owner must confirm the subscription within two days, and what SNS would deliver until then is lost. Publish for it only once they have.`,
  );
}

function sendStatement(lambda: IFunction, { action, arn }: SendGrant): PolicyStatement {
  const principals = [new ArnPrincipal(lambda.role?.roleArn ?? '')];
  return new PolicyStatement({ principals, actions: [action], resources: [arn] });
}
