// A requester's own queue. A tag holds the end of its lease, and the sweeper deletes only queues past that. A queue
// whose lease has expired is replaced, never renewed, so the two cannot race.

import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { CreateQueueCommand, DeleteQueueCommand, type SQSClient, TagQueueCommand } from '@aws-sdk/client-sqs';
import { isQueueMissing } from '../aws/errors';
import { type Consumer, consume, type Message } from '../client';
import { CALL_MILLIS, ErrorReporter, withDeadline } from '../client/internal';
import { KEEP_TAG } from '../formats/pool-address';
import { MAX_TIMEOUT_MILLIS } from '../formats/worker-messages';
import type { Pool } from './pool';

const LEASE_MILLIS = 2 * MAX_TIMEOUT_MILLIS;
const RENEW_MILLIS = 600_000;

export class ReplyQueue {
  readonly name: string;
  private readonly url: string;
  private readonly reporter: ErrorReporter;
  private readonly opened: Promise<Consumer>;
  private leaseEnd = Date.now() + LEASE_MILLIS;
  private renewals: NodeJS.Timeout | undefined;

  constructor(
    private readonly pool: Pool,
    private readonly sqs: SQSClient,
    private readonly newQueueMillis: number,
    onReply: (message: Message) => void,
  ) {
    this.name = pool.address.replyPrefix + randomBytes(16).toString('hex');
    this.url = pool.urlOf(this.name);
    this.reporter = new ErrorReporter(this.url, pool.options.onError);
    this.opened = this.open(onReply);
    this.opened.catch(() => {
      this.leaseEnd = 0;
    });
  }

  get expired(): boolean {
    return this.leaseEnd <= Date.now();
  }

  /** Resolves once the queue exists, and its lease lasts until then. */
  async keepUntil(deadline: number): Promise<void> {
    await this.opened;
    if (this.leaseEnd < deadline) await this.renew();
  }

  /** Never rejects: what cannot be deleted is left to the sweeper. */
  async close(): Promise<void> {
    const consumer = await this.opened.catch(() => undefined);
    if (!consumer) return;
    clearInterval(this.renewals);
    await consumer.stop();
    const command = new DeleteQueueCommand({ QueueUrl: this.url });
    await withDeadline(CALL_MILLIS, (http) => this.sqs.send(command, http)).catch((cause) =>
      this.reportError('delete', cause),
    );
  }

  private async open(handler: (message: Message) => void): Promise<Consumer> {
    const { sqs, url: queueUrl } = this;
    const command = new CreateQueueCommand({
      QueueName: this.name,
      Attributes: this.attributes(),
      tags: tagOf(this.leaseEnd),
    });
    await withDeadline(CALL_MILLIS, (http) => sqs.send(command, http));
    await sleep(this.newQueueMillis);
    this.renewals = setInterval(
      () => this.renew().catch((cause) => this.reportError('renew', cause)),
      RENEW_MILLIS,
    ).unref();
    return consume({
      sqs,
      queueUrl,
      handler,
      prefetch: 100,
      leaseSeconds: 5,
      onError: (error) => {
        if (isQueueMissing(error.cause)) this.leaseEnd = 0;
        this.reporter.report(error);
      },
    });
  }

  private async renew(): Promise<void> {
    if (this.expired) return;
    const until = Date.now() + LEASE_MILLIS;
    const command = new TagQueueCommand({ QueueUrl: this.url, Tags: tagOf(until) });
    await withDeadline(CALL_MILLIS, (http) => this.sqs.send(command, http));
    this.leaseEnd = until;
  }

  private reportError(step: string, cause: unknown): void {
    if (isQueueMissing(cause)) this.leaseEnd = 0;
    else this.reporter.reportNew('sqs', `Could not ${step} this reply queue`, undefined, cause);
  }

  private attributes(): Record<string, string> {
    const { topicArn, keyArn } = this.pool.address;
    const Resource = topicArn.replace(':sns:', ':sqs:').replace(/[^:]*$/, this.name);
    const Condition = { Bool: { 'aws:SecureTransport': 'false' } };
    const Statement = [{ Effect: 'Deny', Principal: { AWS: '*' }, Action: 'sqs:*', Resource, Condition }];
    return {
      MessageRetentionPeriod: String(MAX_TIMEOUT_MILLIS / 1000),
      Policy: JSON.stringify({ Version: '2012-10-17', Statement }),
      ...(keyArn ? { KmsMasterKeyId: keyArn } : { SqsManagedSseEnabled: 'true' }),
    };
  }
}

function tagOf(until: number): Record<string, string> {
  return { [KEEP_TAG]: new Date(until).toISOString() };
}
