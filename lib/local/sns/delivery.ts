// One delivery from a topic to a queue. A refusal is a client error: no retry, and lost without a dead-letter queue.

import { randomUUID } from 'node:crypto';
import type { MessageAttributes } from '../../routes/attributes';
import { escapeUnit } from '../../util/text';
import { AwsError } from '../account';
import type { Cloud } from '../cloud';
import type { Published, Sender } from '../events';
import type { Message, Receipt } from '../messages';
import type { Subscription } from './subscription';

export interface Notification extends Message, Receipt {
  readonly subject?: string | undefined;
  readonly timestamp: number;
  readonly published: Published;
}

export function deliver(cloud: Cloud, subscription: Subscription, notification: Notification): void {
  const { topic, queueName, queueArn, deadLetterArn, raw } = subscription;
  const { groupId, deduplicationId, traceHeader, published } = notification;
  const body = raw ? notification.body : envelope(cloud, subscription, notification);
  const attributes = raw ? notification.attributes : {};

  /** The refusal, if there is one. */
  function send(arn: string, sender: Sender, added?: MessageAttributes): AwsError | undefined {
    const queue = cloud.queues.get(arn);
    if (!queue) return new AwsError('AWS.SimpleQueueService.NonExistentQueue', `The queue ${arn} does not exist.`);
    try {
      queue.checkSender({ name: 'sns.amazonaws.com', sourceArn: topic.arn });
      const ids = { groupId, deduplicationId: queue.fifo ? deduplicationId : undefined };
      const message = queue.validate({ body, attributes, traceHeader, ...ids });
      queue.enqueue(added ? { ...message, attributes: { ...attributes, ...added } } : message, { sender, published });
      return undefined;
    } catch (error) {
      if (error instanceof AwsError) return error;
      throw error;
    }
  }

  const refusal = send(queueArn, 'sns');
  topic.record(refusal ? 'NumberOfNotificationsFailed' : 'NumberOfNotificationsDelivered');
  if (!refusal) return;
  const text = (StringValue: string) => ({ DataType: 'String', StringValue });
  const added = { RequestID: text(randomUUID()), ErrorCode: text(refusal.code), ErrorMessage: text(refusal.message) };
  const deadLettered = deadLetterArn !== undefined && !send(deadLetterArn, 'dead-letter', added);
  if (deadLetterArn) topic.record(`NumberOfNotifications${deadLettered ? 'RedrivenToDlq' : 'FailedToRedriveToDlq'}`);
  cloud.emit({ type: 'delivery-failed', queueName, reason: refusal.message, deadLettered, published });
}

/** Of a real signature's length, so that envelopes are as large as on AWS. */
const SIGNATURE = Buffer.alloc(256).toString('base64');

function envelope({ endpoint }: Cloud, { topic, arn }: Subscription, notification: Notification): string {
  const attributes = Object.entries(notification.attributes).map(([name, { DataType, StringValue, BinaryValue }]) => [
    name,
    { Type: DataType, Value: StringValue || BinaryValue },
  ]);
  const signed = { SignatureVersion: '1', Signature: SIGNATURE, SigningCertURL: `${endpoint}/unsigned.pem` };
  const fields = {
    Type: 'Notification',
    MessageId: notification.messageId,
    SequenceNumber: notification.sequenceNumber,
    TopicArn: topic.arn,
    Subject: notification.subject,
    Message: notification.body,
    Timestamp: new Date(notification.timestamp).toISOString(),
    ...(topic.fifo ? {} : signed),
    UnsubscribeURL: `${endpoint}/?Action=Unsubscribe&SubscriptionArn=${arn}`,
    MessageAttributes: attributes.length > 0 ? Object.fromEntries(attributes) : undefined,
  };
  const lines = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `  "${name}" : ${JSON.stringify(value)}`);
  return `{\n${lines.join(',\n')}\n}`.replace(/[\ufffe\uffff]/g, escapeUnit);
}
