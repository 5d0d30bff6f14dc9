import type { NestedStack } from 'aws-cdk-lib';
import type { IMetric } from 'aws-cdk-lib/aws-cloudwatch';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import type { CfnSubscription, ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import type { FilterPolicy, FilterScope } from '../../filter/match';
import type { DirectoryEntry } from '../../formats/directory';
import type { DestinationSettings } from '../../formats/settings';
import type { RouterRole } from '../../formats/timeline';
import { isAwsManaged } from '../access/keys';
import type { QueueDefaults } from '../resources/queues';

/** A kind of destination, at synth. Its run-time half is a `Sender`, made from its directory entry. */
export interface Target extends Construct {
  /** What the router Lambda knows of it without a call. */
  readonly settings: Omit<DestinationSettings, 'name'>;
  readonly directoryEntry: DirectoryEntry;
  /** With none, only the router Lambda delivers. */
  readonly subscription?: CfnSubscription | undefined;
  /** What the router Lambda must be allowed, to deliver to it. */
  readonly sendGrants: readonly SendGrant[];
  /** Where its messages wait for a consumer, if they do. */
  readonly queue?: IQueue;
  /** A topic of its own, whose failed deliveries raise an alarm. */
  readonly deliveringTopic?: ITopic;
  /** First the one for what could not be delivered to it. */
  readonly deadLetterQueues: readonly IQueue[];
  metricDelivered(label: string): IMetric;
  /** Called once a grant to consume its queue covers the recording of errors. */
  addConsumer?(): void;
  /** Does whatever has to wait until the router Lambda exists. `storage` holds the directory. */
  connect?(lambda: IFunction, storage: NestedStack): void;
}

/** What the router gives a target of any kind. */
export interface TargetProps {
  /** The router's. */
  readonly topic: ITopic;
  /** With none, there is no subscription. */
  readonly policy: FilterPolicy | undefined;
  readonly filterScope?: FilterScope | undefined;
  /** Set where discovery must not take its subscription for a consumer's. */
  readonly role?: RouterRole | undefined;
  readonly defaults: QueueDefaults;
}

export interface SendGrant {
  readonly action: string;
  readonly resource: IQueue | ITopic;
  readonly arn: string;
  readonly key: IKey | undefined;
}

export function publishToTopic(topic: ITopic): SendGrant {
  // The policy of SNS's own key already lets the account's roles use it.
  const key = isAwsManaged(topic.masterKey) ? undefined : topic.masterKey;
  return { action: 'sns:Publish', resource: topic, arn: topic.topicArn, key };
}

export function sendToQueue(queue: IQueue): SendGrant {
  return { action: 'sqs:SendMessage', resource: queue, arn: queue.queueArn, key: queue.encryptionMasterKey };
}
