import type { IMetric } from 'aws-cdk-lib/aws-cloudwatch';
import type { IKey } from 'aws-cdk-lib/aws-kms';
import type { CfnSubscription } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import type { DirectoryEntry } from '../../formats/directory';
import type { DestinationSettings } from '../../formats/settings';

/** A kind of destination, at synth. Its run-time half is a `Sender`, made from its directory entry. */
export interface Target extends Construct {
  /** What the router Lambda knows of it without a call. */
  readonly settings: Omit<DestinationSettings, 'name'>;
  readonly directoryEntry: DirectoryEntry;
  /** With none, only the router Lambda delivers. */
  readonly subscription: CfnSubscription | undefined;
  /** What the router Lambda must be allowed, to deliver to it. */
  readonly sendGrant: { readonly action: string; readonly arn: string; readonly key: IKey | undefined };
  /** Where its messages wait for a consumer. */
  readonly queue: IQueue;
  /** That of the subscription first. */
  readonly deadLetterQueues: readonly IQueue[];
  metricDelivered(label: string): IMetric;
}
