// Publishes the traffic, no faster than the router Lambda takes it, so that no backlog grows.

import { setTimeout as sleep, setImmediate as yieldTurn } from 'node:timers/promises';
import type { SNSClient } from '@aws-sdk/client-sns';
import { LIMITS, messageBytes } from '../../lib/aws/limits';
import { PublishBatcher } from '../../lib/client/publish/publish-batcher';
import type { Topic } from '../../lib/local/sns/topic';
import type { Queue } from '../../lib/local/sqs/queue';
import { times } from '../measure';
import { attributesOf, type Sent, type Traffic } from './traffic';

export const MAX_ATTEMPTS = 20;
const CHUNK = 100;
const MAX_BACKLOG = 5000;
/** About this many go through the SDK and its faults, spread over the run. The rest are handed to the topic. */
const BY_SDK = 20_000;
/** A paced phase publishes in this many bursts. */
const BURSTS = 100;

export class Producer {
  published = 0;
  private bySdk = 0;
  private readonly batcher: PublishBatcher;

  constructor(
    private readonly traffic: Traffic,
    sns: SNSClient,
    private readonly topic: Topic,
    private readonly fallback: Queue,
  ) {
    const { arn: topicArn, fifo } = topic;
    this.batcher = new PublishBatcher({ sns, topicArn, fifo, maxBytes: LIMITS.topicBytes, maxAttempts: MAX_ATTEMPTS });
  }

  /** Goes on until `count` have been published in all, and takes at least `millis`. */
  async publishUntil(count: number, millis: number): Promise<void> {
    const [from, began] = [this.published, Date.now()];
    const size = millis > 0 ? Math.min(CHUNK, Math.ceil((count - from) / BURSTS)) : CHUNK;
    while (this.published < count) {
      while (this.fallback.depth().all > MAX_BACKLOG) await sleep(20);
      await this.publish(times(Math.min(size, count - this.published), (at) => this.traffic.at(this.published + at)));
      const early = began + (millis * (this.published - from)) / (count - from) - Date.now();
      await (early > 0 ? sleep(early) : yieldTurn());
    }
  }

  private async publish(messages: readonly Sent[]): Promise<void> {
    const bySdk = this.bySdk * this.traffic.count <= this.published * BY_SDK;
    const sending = messages.map(({ number, body, headers, group }) => {
      const attributes = attributesOf(headers);
      const [groupId, deduplicationId] = this.topic.fifo ? [group, `m${number}`] : [];
      if (!bySdk) return this.topic.publish({ body, attributes, groupId, deduplicationId });
      const ids = { MessageGroupId: groupId, MessageDeduplicationId: deduplicationId };
      const request = { Message: body, MessageAttributes: attributes, ...ids };
      return this.batcher.send({ id: `m${number}`, bytes: messageBytes(body, attributes), request });
    });
    await Promise.all(sending);
    this.published += messages.length;
    if (bySdk) this.bySdk += messages.length;
  }
}
