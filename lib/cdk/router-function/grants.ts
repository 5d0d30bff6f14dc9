// What the router Lambda may do.

import { Annotations, Stack } from 'aws-cdk-lib';
import type { ITable } from 'aws-cdk-lib/aws-dynamodb';
import { ArnPrincipal, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { IParameter } from 'aws-cdk-lib/aws-ssm';
import type { Construct } from 'constructs';
import { directoryNames } from '../../formats/directory';
import { append, chunks } from '../../util/collections';
import { quote } from '../../util/text';
import { SEND_KEY_ACTIONS } from '../access/keys';
import { ITEMS_PER_STATEMENT } from '../access/policy-size';
import { addOrWarn } from '../access/resource-policy';
import { fail } from '../checks/refusals';
import { otherAccount, otherRegion } from '../resources/environment';
import { acknowledgeWildcard } from '../resources/nag';
import { grantItems } from '../resources/table';
import { groupOf } from '../targets/groups';
import { type SendGrant, sendToQueue, type Target } from '../targets/target';

export function allow(lambda: IFunction, actions: string[], resources: string[]): void {
  lambda.addToRolePolicy(new PolicyStatement({ actions, resources }));
}

/** To take from the sources, and to send to the destinations and to `others`. */
export function grantRouting(
  scope: Construct,
  lambda: IFunction,
  sources: readonly IQueue[],
  destinations: readonly Target[],
  others: readonly SendGrant[],
): void {
  const grants = [...others, ...destinations.flatMap(({ sendGrants }) => sendGrants)];
  const keys = new Set([...sources.map(sendToQueue), ...grants].flatMap(({ key }) => key ?? []));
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
    for (const some of chunks(arns, ITEMS_PER_STATEMENT)) allow(lambda, [action], some);
  allow(
    lambda,
    ['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:GetQueueAttributes'],
    sources.map(({ queueArn }) => queueArn),
  );
}

interface Checked {
  readonly topic: ITopic;
  readonly fallbackQueue: IQueue;
  readonly plan: IParameter;
  readonly table: ITable;
  readonly directorySize: number;
  readonly hasClaims: boolean;
  readonly discoverSubscriptions: boolean;
}

/** To read the topic's subscriptions, the router's parameters and the depth of retired queues, and to keep the timeline. */
export function grantChecking(
  lambda: IFunction,
  { topic, fallbackQueue, plan, table, directorySize, hasClaims, discoverSubscriptions }: Checked,
): void {
  // During an upgrade, instances of the release before the verifier read these with every batch.
  const live = ['-live', '-live-nested'].flatMap((name) => (hasClaims ? [name, `${name}-claims`] : name));
  const versioned = ['', ...directoryNames('', directorySize)].map((suffix) => plan.parameterArn + suffix);
  allow(lambda, ['ssm:GetParameters'], [...versioned, ...live.map((suffix) => plan.parameterArn + suffix)]);
  allow(lambda, ['ssm:GetParameterHistory'], versioned);
  grantItems(table, lambda, ['Query', 'PutItem', 'DeleteItem']);
  // SNS authorizes a call about a subscription against its topic.
  allow(lambda, ['sns:ListSubscriptionsByTopic', 'sns:GetSubscriptionAttributes'], [topic.topicArn]);
  const conditions = { StringEquals: { 'sns:Endpoint': fallbackQueue.queueArn } };
  lambda.addToRolePolicy(new PolicyStatement({ actions: ['sns:Subscribe'], resources: [topic.topicArn], conditions }));
  const queues = Stack.of(lambda).formatArn({ service: 'sqs', resource: '*' });
  allow(lambda, ['sqs:GetQueueAttributes', ...(discoverSubscriptions ? ['sqs:ListQueueTags'] : [])], [queues]);
  acknowledgeWildcard(
    lambda,
    queues,
    "It reads no message. The check counts those in queues that have left the stack, and discovery knows another router's subscription by a tag on its dead-letter queue.",
  );
}

/** The router Lambda's own policy is not enough for a queue in another account, and its client knows one region. */
export function configureCrossAccountQueue(scope: Construct, lambda: IFunction, name: string, queue: IQueue): void {
  if (otherRegion(scope, queue)) {
    fail(
      scope,
      `The queue of ${quote(name)} is in ${queue.env.region}. Use a queue in ${Stack.of(scope).region}, or a FilteredSubscription there.`,
    );
  }
  if (!otherAccount(scope, queue)) return;
  addOrWarn(scope, queue, sendStatement(lambda, sendToQueue(queue)));
  Annotations.of(scope).addWarningV2(
    `sns-router:unconfirmed:${name}`,
    `The queue of ${quote(name)} is in another account. Its owner must confirm the subscription within two days. Until they do, the router Lambda delivers, and the Drift alarm is raised.`,
  );
}

function sendStatement(lambda: IFunction, { action, arn }: SendGrant): PolicyStatement {
  const principals = [new ArnPrincipal(lambda.role?.roleArn ?? '')];
  return new PolicyStatement({ principals, actions: [action], resources: [arn] });
}
