import { Duration, RemovalPolicy } from 'aws-cdk-lib';
import { type AddToResourcePolicyResult, AnyPrincipal, Effect, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import {
  type CfnQueuePolicy,
  DeduplicationScope,
  FifoThroughputLimit,
  type IQueue,
  Queue,
  QueueEncryption,
  QueuePolicy,
  type QueueProps,
} from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { acknowledge } from './nag';

export interface QueueDefaults {
  readonly encryptionKey?: IKey | undefined;
  readonly removalPolicy?: RemovalPolicy | undefined;
  readonly fifo?: boolean | undefined;
}

/** SQS's longest. */
const RETENTION = Duration.days(14);
/** Long enough for a check that begins a minute after the publish to have ended. */
const HOLD = Duration.minutes(3);

export function queueProps({ encryptionKey, removalPolicy, fifo }: QueueDefaults, given: QueueProps = {}): QueueProps {
  // One that is undefined would bring back the CDK's default, such as to delete the queue with its stack.
  const overrides: QueueProps = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  // A topic that deduplicates by group lets two groups use one id.
  const { deduplicationScope = DeduplicationScope.MESSAGE_GROUP } = overrides;
  // It lifts the cap of 300 calls a second, and SQS allows it only with that scope.
  const highThroughput = fifo && deduplicationScope === DeduplicationScope.MESSAGE_GROUP;
  return {
    // CloudFormation rejects `FifoQueue: false`.
    ...(fifo && { fifo, deduplicationScope }),
    ...(highThroughput && { fifoThroughputLimit: FifoThroughputLimit.PER_MESSAGE_GROUP_ID }),
    retentionPeriod: RETENTION,
    enforceSSL: true,
    encryption: encryptionKey ? QueueEncryption.KMS : QueueEncryption.SQS_MANAGED,
    encryptionMasterKey: encryptionKey,
    // Not "retain except on create": a new queue can hold messages by the time its deploy rolls back.
    removalPolicy: removalPolicy ?? RemovalPolicy.RETAIN,
    ...overrides,
  };
}

export function suppressDlqNag(queue: IQueue): void {
  acknowledge(
    queue,
    'SQS3',
    'This queue is where undeliverable messages are kept, so it has no dead-letter queue of its own.',
  );
}

/** Dead-letter queues that share one policy resource, which is what lets 50 destinations fit a stack. */
export class DeadLetterQueues extends Construct {
  readonly queues: IQueue[] = [];
  private readonly policy: QueuePolicy;

  constructor(scope: Construct, id: string, names: readonly string[], defaults: QueueDefaults) {
    super(scope, id);
    const share = (statement: PolicyStatement): AddToResourcePolicyResult => {
      this.policy.document.addStatements(statement);
      return { statementAdded: true, policyDependable: this.policy };
    };
    for (const name of names) {
      const queue = new Queue(this, name, { ...queueProps(defaults), enforceSSL: false });
      // A second policy resource on the queue would overwrite the shared one.
      queue.addToResourcePolicy = (statement) => {
        // With an id, it is not merged with an equal statement about the first queue.
        if (queue !== this.queues[0]) statement.sid ??= `${name}${this.policy.document.statementCount}`;
        return share(statement);
      };
      suppressDlqNag(queue);
      this.queues.push(queue);
    }
    this.policy = new QueuePolicy(this, 'Policy', { queues: this.queues });
    for (const queue of this.queues) share(tlsOnly(queue));
  }
}

/** It shares the policy resource of `beside`, which enforces TLS, as the stack may have no room for another. */
export function addHoldQueue(
  scope: Construct,
  beside: IQueue,
  defaults: QueueDefaults,
  visibilityTimeout: Duration,
): IQueue {
  // It has no dead-letter queue: a pack that cannot be handled stays here under an alarm, for the next verifier.
  const queue = new Queue(
    scope,
    'Hold',
    queueProps(defaults, { deliveryDelay: HOLD, visibilityTimeout, enforceSSL: false }),
  );
  suppressDlqNag(queue);
  const policy = beside.node.findChild('Policy') as QueuePolicy;
  (policy.node.defaultChild as CfnQueuePolicy).queues = [beside.queueUrl, queue.queueUrl];
  const noPurge = new PolicyStatement({
    // It can hold the only copy of a message.
    sid: 'NeverPurge',
    effect: Effect.DENY,
    principals: [new AnyPrincipal()],
    actions: ['sqs:PurgeQueue'],
    resources: [queue.queueArn],
  });
  policy.document.addStatements(tlsOnly(queue), noPurge);
  return queue;
}

function tlsOnly(queue: IQueue): PolicyStatement {
  return new PolicyStatement({
    // SQS wants one resource in a statement. The id keeps the CDK from merging those of several queues.
    sid: `TlsOnly${queue.node.id}`,
    effect: Effect.DENY,
    principals: [new AnyPrincipal()],
    actions: ['sqs:*'],
    resources: [queue.queueArn],
    conditions: { Bool: { 'aws:SecureTransport': 'false' } },
  });
}
