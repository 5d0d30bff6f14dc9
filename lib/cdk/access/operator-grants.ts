// What the commands need of whoever runs them. A router's own queues are named by a tag, as 200 destinations' ARNs
// would outgrow a role's policies, and a retired queue is no longer in the stack to be named.

import { ArnFormat, Names, Stack, Tags } from 'aws-cdk-lib';
import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { READ_ONLY_QUALIFIER } from '../../formats/table-reply';
import { chunks } from '../../util/collections';
import type { RouterParts } from '../router/parts';
import { publishToTopic, type SendGrant, sendToQueue } from '../targets/target';
import { SEND_KEY_ACTIONS } from './keys';
import { ITEMS_PER_STATEMENT } from './policy-size';

/** Its value is the router's id, and then the kind of queue. */
const QUEUE_TAG = 'sns-router:queue';
const BROWSE = ['sqs:ReceiveMessage', 'sqs:ChangeMessageVisibility'];
const PROBE_ACTIONS = {
  sns: 'CreateTopic DeleteTopic Publish Subscribe Unsubscribe GetSubscriptionAttributes SetSubscriptionAttributes',
  sqs: 'CreateQueue DeleteQueue ReceiveMessage GetQueueAttributes',
  cloudformation: 'CreateStack UpdateStack DeleteStack DescribeStacks DescribeStackEvents',
};

export class OperatorGrants {
  private readonly stack: Stack;
  private readonly grants: Grant[] = [];
  private readonly keptQueues: readonly IQueue[];
  private readonly liveQueues: readonly IQueue[];

  constructor(
    private readonly router: Construct,
    private readonly parts: RouterParts,
    private readonly grantee: IGrantable,
  ) {
    this.stack = Stack.of(router);
    const targets = [...parts.destinations.values()];
    this.keptQueues = [parts.unmatchedQueue, ...[...targets, parts.fallback].flatMap((each) => each.deadLetterQueues)];
    this.liveQueues = [parts.holdQueue, parts.fallback.queue, ...targets.flatMap(({ queue }) => queue ?? [])];
  }

  /** Nothing here sends or deletes a message, or receives one that a consumer is waiting for. */
  inspect(): Grant {
    const { stack, parts } = this;
    const { topic, archive, claimsPath } = parts;
    const stacks = [`${stack.stackName}/*`, `${stack.stackName}-*`].map((name) =>
      this.arn('cloudformation', `stack/${name}`),
    );
    this.allow(
      ['cloudformation:DescribeStacks', 'cloudformation:GetTemplate', 'cloudformation:ListStackResources'],
      stacks,
    );
    const plan = this.arn('ssm', `parameter${parts.plan}`);
    this.allow(['ssm:GetParameters', 'ssm:GetParameterHistory'], [plan, `${plan}-directory-*`]);
    if (claimsPath) this.allow(['ssm:GetParametersByPath'], [this.arn('ssm', `parameter${claimsPath}`)]);
    this.allow(['dynamodb:Query'], [parts.stateTable.tableArn]);
    this.allow(['lambda:InvokeFunction'], [`${parts.lambda.functionArn}:${READ_ONLY_QUALIFIER}`]);
    this.allow(['cloudwatch:GetMetricData', 'cloudwatch:DescribeAlarms'], ['*']);
    const topics = [topic, ...[...parts.destinations.values()].flatMap(({ deliveringTopic }) => deliveringTopic ?? [])];
    this.allow(
      ['sns:ListSubscriptionsByTopic', 'sns:GetSubscriptionAttributes'],
      topics.map(({ topicArn }) => topicArn),
    );
    const foreign = this.foreignArns([...this.keptQueues, ...this.liveQueues]);
    this.allow(['sqs:GetQueueAttributes'], [this.arn('sqs', '*'), ...foreign]);
    this.allowOnQueues(BROWSE, 'kept', this.keptQueues);
    if (archive) {
      const { bucket, location } = archive;
      const conditions = { StringLike: { 's3:prefix': `${location.prefix}*` } };
      this.allow(['s3:ListBucket'], [bucket.bucketArn], conditions);
      this.allow(['s3:GetObject'], [bucket.arnForObjects(`${location.prefix}*`)]);
    }
    const keys = [parts.encryptionKey, archive?.bucket.encryptionKey];
    this.allowKeys(['kms:Decrypt'], [...keys, ...this.keptQueues.map((queue) => queue.encryptionMasterKey)]);
    return this.combined();
  }

  repair(): Grant {
    this.inspect();
    const { parts } = this;
    const change = ['sqs:DeleteMessage', 'sqs:SendMessage'];
    this.allowOnQueues(change, 'kept', this.keptQueues);
    // A repair reads one of these only once it is retired, and no policy can tell when that is.
    const ours = this.liveQueues.filter((queue) => this.isOurs(queue));
    this.allowOnQueues([...BROWSE, ...change], 'live', ours);
    this.allow(['sqs:SendMessage'], this.foreignArns(this.liveQueues));
    if (parts.servesOthers)
      this.allow(['sqs:SendMessage'], [this.stack.formatArn({ service: 'sqs', account: '*', resource: '*' })]);

    const sends: SendGrant[] = [
      publishToTopic(parts.topic),
      ...[...this.keptQueues, ...this.liveQueues].map(sendToQueue),
      ...[...parts.destinations.values()].flatMap(({ sendGrants }) => sendGrants),
    ];
    this.allow(
      ['sns:Publish'],
      sends.flatMap(({ action, arn }) => (action === 'sns:Publish' ? arn : [])),
    );
    this.allowKeys(
      SEND_KEY_ACTIONS,
      sends.map(({ key }) => key),
    );

    for (const [service, actions] of Object.entries(PROBE_ACTIONS)) {
      const resource = `${service === 'cloudformation' ? 'stack/' : ''}sns-router-probe-*`;
      this.allow(
        actions.split(' ').map((action) => `${service}:${action}`),
        [this.arn(service, resource)],
      );
    }
    return this.combined();
  }

  private allowOnQueues(actions: string[], kind: 'kept' | 'live', queues: readonly IQueue[]): void {
    const value = `${Names.uniqueResourceName(this.router, { maxLength: 200, separator: '-' })}/${kind}`;
    for (const queue of queues.filter((each) => this.isOurs(each))) Tags.of(queue).add(QUEUE_TAG, value);
    this.allow(actions, [this.arn('sqs', '*')], { StringEquals: { [`aws:ResourceTag/${QUEUE_TAG}`]: value } });
    this.allow(actions, this.foreignArns(queues));
  }

  private allowKeys(actions: readonly string[], keys: readonly (IKey | undefined)[]): void {
    for (const key of new Set(keys)) if (key) this.grants.push(key.grant(this.grantee, ...actions));
  }

  private allow(
    actions: string[],
    arns: readonly string[],
    conditions?: Record<string, Record<string, unknown>>,
  ): void {
    for (const resourceArns of chunks([...new Set(arns)], ITEMS_PER_STATEMENT))
      this.grants.push(Grant.addToPrincipal({ grantee: this.grantee, actions, resourceArns, conditions }));
  }

  private isOurs(queue: IQueue): boolean {
    return queue.node.scopes.includes(this.router);
  }

  private foreignArns(queues: readonly IQueue[]): string[] {
    return queues.flatMap((queue) => (this.isOurs(queue) ? [] : queue.queueArn));
  }

  private arn(service: string, resource: string): string {
    return this.stack.formatArn({ service, resource, arnFormat: ArnFormat.NO_RESOURCE_NAME });
  }

  private combined(): Grant {
    return this.grants.reduce((all, grant) => all.combine(grant));
  }
}
