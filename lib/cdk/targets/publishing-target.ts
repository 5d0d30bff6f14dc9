import { Stack } from 'aws-cdk-lib';
import type { IMetric } from 'aws-cdk-lib/aws-cloudwatch';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import type { TopicDirectoryEntry } from '../../formats/directory';
import { digest } from '../../util/digest';
import { topicMetric } from '../metrics';
import { publishToTopic, type SendGrant, sendToQueue, type Target } from './target';

/** A destination that the router Lambda publishes to. It has no subscription and no queue, only dead-letter queues. */
export abstract class PublishingTarget extends Construct implements Target {
  protected abstract readonly topic: ITopic;
  /** First the one for what the topic denies the router Lambda. */
  abstract readonly deadLetterQueues: readonly [IQueue, ...IQueue[]];

  get settings(): Target['settings'] {
    return {
      raw: false,
      fifo: this.topic.fifo,
      target: digest(Stack.of(this).resolve([this.topic.topicArn, 'topic'])),
    };
  }

  get directoryEntry(): TopicDirectoryEntry {
    const { topicArn, fifo } = this.topic;
    return { topicArn, subscriptionDlq: this.deadLetterQueues[0].queueUrl, raw: false, fifo };
  }

  get sendGrants(): SendGrant[] {
    return [publishToTopic(this.topic), sendToQueue(this.deadLetterQueues[0])];
  }

  metricDelivered(label: string): IMetric {
    return topicMetric(this.topic, 'NumberOfMessagesPublished').with({ label });
  }
}
