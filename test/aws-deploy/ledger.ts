// Publishes to a stack's routers, and records the queues in which each message turns up.

import { randomUUID } from 'node:crypto';
import { PublishCommand } from '@aws-sdk/client-sns';
import { DeleteMessageBatchCommand, ReceiveMessageCommand } from '@aws-sdk/client-sqs';
import { readDirectory } from '../../lib/aws/parameters';
import type { Aws } from '../../lib/operations/connection/aws';
import { findRouters } from '../../lib/operations/deployed/find-router';
import { attributesOf } from '../support/messages';

export interface Sent {
  readonly label: string;
  /** Queues by name, once each: delivery is at least once. */
  readonly reached: Set<string>;
}

const ID = /test:[\da-f-]{36}/;

export async function openLedger(aws: Aws, stack: string) {
  const routers = await findRouters(aws, { stack });
  const queues: [name: string, url: string | undefined][] = [];
  for (const { directory, unmatched, fallbackDlq, fallbackSubscriptionDlq } of routers) {
    queues.push(['unmatched', unmatched], ['fallback DLQ', fallbackDlq], ['fallback DLQ', fallbackSubscriptionDlq]);
    for (const [name, entry] of await readDirectory(aws.ssm, directory)) {
      if (entry.kind === 'queue') queues.push([name, entry.url]);
      queues.push([`${name} DLQ`, entry.dlq], [`${name} DLQ`, entry.subscriptionDlq]);
    }
  }
  const sent = new Map<string, Sent>();
  const sns = aws.sns();

  async function drain(name: string, QueueUrl: string, WaitTimeSeconds: number): Promise<void> {
    for (;;) {
      const receive = new ReceiveMessageCommand({ QueueUrl, WaitTimeSeconds, MaxNumberOfMessages: 10 });
      const { Messages = [] } = await aws.sqs.send(receive);
      if (Messages.length === 0) return;
      for (const { Body = '' } of Messages) sent.get(ID.exec(Body)?.[0] ?? '')?.reached.add(name);
      const Entries = Messages.map(({ ReceiptHandle }, at) => ({ Id: String(at), ReceiptHandle }));
      await aws.sqs.send(new DeleteMessageBatchCommand({ QueueUrl, Entries }));
    }
  }

  return {
    async publish(router: string, label: string, headers: object): Promise<Sent> {
      const [id, entry] = [`test:${randomUUID()}`, { label, reached: new Set<string>() }];
      sent.set(id, entry);
      const TopicArn = routers.find(({ routerName }) => routerName === router)?.topicArn;
      const Message = JSON.stringify({ id });
      await sns.send(new PublishCommand({ TopicArn, Message, MessageAttributes: attributesOf(headers) }));
      return entry;
    },
    /** Reads each queue until it has been quiet for so long. Call it while nothing is being published. */
    async collect(quietSeconds: number): Promise<void> {
      await Promise.all(queues.map(([name, url]) => url && drain(name, url, quietSeconds)));
    },
  };
}

export type Ledger = Awaited<ReturnType<typeof openLedger>>;
