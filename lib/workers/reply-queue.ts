// A requester's own queue. A tag promises it until some time, and the sweeper deletes only what is past that. A queue
// whose promise ran out is never renewed, but replaced, so the two cannot race.

import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { CreateQueueCommand, DeleteQueueCommand, type SQSClient, TagQueueCommand } from '@aws-sdk/client-sqs';
import { consume } from '../client/consume/consume';
import { Reporter } from '../client/consume/reporter';
import type { Consumer, Message } from '../client/consume/types';
import { KEEP_TAG } from './address';
import type { Pool } from './pool';
import { LONGEST_TIMEOUT } from './protocol';
import { isGone } from './sweeper';

const KEEP_MILLIS = 2 * LONGEST_TIMEOUT;
const RENEW_MILLIS = 600_000;
/** SQS wants this long before a new queue is used. */
const NEW_QUEUE_MILLIS = 1000;

export class ReplyQueue {
  readonly name: string;
  private readonly url: string;
  private readonly reporter: Reporter;
  private readonly opened: Promise<Consumer>;
  private keptUntil = Date.now() + KEEP_MILLIS;
  private renewals: NodeJS.Timeout | undefined;

  constructor(
    private readonly pool: Pool,
    private readonly sqs: SQSClient,
    onReply: (message: Message) => void,
  ) {
    this.name = pool.address.replyPrefix + randomBytes(16).toString('hex');
    this.url = pool.urlOf(this.name);
    this.reporter = new Reporter(this.url, pool.options.onError);
    this.opened = this.open(onReply);
    this.opened.catch(() => {
      this.keptUntil = 0;
    });
  }

  get lapsed(): boolean {
    return this.keptUntil <= Date.now();
  }

  /** Resolves once the queue exists, and is promised until then. */
  async keepUntil(deadline: number): Promise<void> {
    await this.opened;
    if (this.keptUntil < deadline) await this.renew();
  }

  /** Never rejects: what cannot be deleted is left to the sweeper. */
  async close(): Promise<void> {
    const consumer = await this.opened.catch(() => undefined);
    if (!consumer) return;
    clearInterval(this.renewals);
    await consumer.stop();
    await this.sqs.send(new DeleteQueueCommand({ QueueUrl: this.url })).catch((cause) => this.failed('delete', cause));
  }

  private async open(handler: (message: Message) => void): Promise<Consumer> {
    const { sqs, url: queueUrl } = this;
    await sqs.send(
      new CreateQueueCommand({ QueueName: this.name, Attributes: this.attributes(), tags: tagOf(this.keptUntil) }),
    );
    await sleep(NEW_QUEUE_MILLIS);
    this.renewals = setInterval(() => this.renew().catch((cause) => this.failed('renew', cause)), RENEW_MILLIS).unref();
    return consume({
      sqs,
      queueUrl,
      handler,
      prefetch: 100,
      leaseSeconds: 5,
      onError: (error) => {
        if (isGone(error.cause)) this.keptUntil = 0;
        this.reporter.report(error);
      },
    });
  }

  private async renew(): Promise<void> {
    if (this.lapsed) return;
    const until = Date.now() + KEEP_MILLIS;
    await this.sqs.send(new TagQueueCommand({ QueueUrl: this.url, Tags: tagOf(until) }));
    this.keptUntil = until;
  }

  private failed(step: string, cause: unknown): void {
    if (isGone(cause)) this.keptUntil = 0;
    else this.reporter.report(this.reporter.error('sqs', `Could not ${step} this reply queue`, undefined, cause));
  }

  private attributes(): Record<string, string> {
    const { topicArn, keyArn } = this.pool.address;
    const Resource = topicArn.replace(':sns:', ':sqs:').replace(/[^:]*$/, this.name);
    const Condition = { Bool: { 'aws:SecureTransport': 'false' } };
    const Statement = [{ Effect: 'Deny', Principal: { AWS: '*' }, Action: 'sqs:*', Resource, Condition }];
    return {
      MessageRetentionPeriod: String(LONGEST_TIMEOUT / 1000),
      Policy: JSON.stringify({ Version: '2012-10-17', Statement }),
      ...(keyArn ? { KmsMasterKeyId: keyArn } : { SqsManagedSseEnabled: 'true' }),
    };
  }
}

function tagOf(until: number): Record<string, string> {
  return { [KEEP_TAG]: new Date(until).toISOString() };
}
