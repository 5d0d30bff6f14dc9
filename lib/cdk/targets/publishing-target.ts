import { Stack } from 'aws-cdk-lib';
import type { IMetric } from 'aws-cdk-lib/aws-cloudwatch';
import { CfnTopic, type ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { TopicDirectoryEntry } from '../../formats/directory';
import { digest } from '../../util/digest';
import { topicMetric } from '../monitoring/metrics';
import { publishToTopic, type SendGrant, sendToQueue, type Target } from './target';

/** A destination that the router Lambda publishes to. It has no subscription and no queue, only dead-letter queues. */
export abstract class PublishingTarget extends Construct implements Target {
  protected abstract readonly topic: ITopic;
  /** First the one for what the topic denies the router Lambda. */
  abstract readonly deadLetterQueues: readonly [IQueue, ...IQueue[]];

  get settings(): Target['settings'] {
    const { topicArn, fifo, node } = this.topic;
    // A new name or kind replaces the topic under the same reference.
    const resource = node.defaultChild;
    const naming = resource instanceof CfnTopic ? [Stack.of(resource).node.path, resource.topicName, fifo] : [];
    return { raw: false, fifo, target: digest(Stack.of(this).resolve([topicArn, ...naming])) };
  }

  get directoryEntry(): TopicDirectoryEntry {
    const { raw, fifo, target } = this.settings;
    const subscriptionDlq = this.deadLetterQueues[0].queueUrl;
    return { kind: 'topic', target, topicArn: this.topic.topicArn, subscriptionDlq, raw, fifo };
  }

  get sendGrants(): SendGrant[] {
    return [publishToTopic(this.topic), sendToQueue(this.deadLetterQueues[0])];
  }

  metricDelivered(label: string): IMetric {
    return topicMetric(this.topic, 'NumberOfMessagesPublished').with({ label });
  }
}
