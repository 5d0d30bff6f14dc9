// One delivery from a topic to a queue. SNS does not retry a client error: without a dead-letter queue, the message is lost.

import { randomUUID } from 'node:crypto';
import type { MessageAttributes } from '../../routes/attributes';
import { escapeUnit } from '../../util/text';
import { AwsError, awsErrorOf } from '../account';
import type { Sender } from '../events';
import type { SqsDependencies } from '../sqs/queue';
import type { Notification, Subscription } from './subscription';

export function deliver(deps: SqsDependencies, subscription: Subscription, notification: Notification): void {
  if (subscription.push) return void subscription.push(notification, subscription);
  const { topic, queueName, queueArn, deadLetterArn, raw } = subscription;
  const { groupId, deduplicationId, traceHeader, published } = notification;
  const body = raw ? notification.body : envelope(deps, subscription, notification);
  const attributes = raw ? notification.attributes : {};

  /** Returns the error, if the queue rejects the message. */
  function send(arn: string, sender: Sender, added?: MessageAttributes): AwsError | undefined {
    const queue = deps.queues.get(arn);
    if (!queue) return new AwsError('AWS.SimpleQueueService.NonExistentQueue', `The queue ${arn} does not exist.`);
    return awsErrorOf(() => {
      queue.checkSender({ name: 'sns.amazonaws.com', sourceArn: topic.arn });
      const ids = { groupId, deduplicationId: queue.fifo ? deduplicationId : undefined };
      const message = queue.validate({ body, attributes, traceHeader, ...ids });
      queue.enqueue(added ? { ...message, attributes: { ...attributes, ...added } } : message, { sender, published });
    });
  }

  const error = send(queueArn, 'sns');
  topic.record(error ? 'NumberOfNotificationsFailed' : 'NumberOfNotificationsDelivered');
  if (!error) return;
  const text = (StringValue: string) => ({ DataType: 'String', StringValue });
  const added = { RequestID: text(randomUUID()), ErrorCode: text(error.code), ErrorMessage: text(error.message) };
  const deadLettered = deadLetterArn !== undefined && !send(deadLetterArn, 'dead-letter', added);
  if (deadLetterArn) topic.record(`NumberOfNotifications${deadLettered ? 'RedrivenToDlq' : 'FailedToRedriveToDlq'}`);
  deps.emit({ type: 'delivery-failed', queueName, reason: error.message, deadLettered, published });
}

/** Of a real signature's length, so that envelopes are as large as on AWS. */
const SIGNATURE = Buffer.alloc(256).toString('base64');

export function envelope(
  { endpoint }: SqsDependencies,
  { topic, arn }: Subscription,
  notification: Notification,
): string {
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
