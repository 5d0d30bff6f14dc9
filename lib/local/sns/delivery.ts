// One delivery from a topic to a queue. SNS does not retry a client error: without a dead-letter queue, the message is lost.

import { randomUUID } from 'node:crypto';
import type { MessageAttributes } from '../../routes/attributes';
import { escapeUnit } from '../../util/text';
import { AwsError, awsErrorOf } from '../account';
import type { Sender } from '../events';
import type { SqsDependencies } from '../sqs/queue';
import { validMessage } from '../sqs/validation';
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
      const message = validMessage(queue, { body, attributes, traceHeader, ...ids });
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
const SIGNED = field('SignatureVersion', '1') + field('Signature', Buffer.alloc(256).toString('base64'));

export function envelope(
  { endpoint }: SqsDependencies,
  { topic, arn }: Subscription,
  notification: Notification,
): string {
  const { messageId, sequenceNumber, subject, body, timestamp } = notification;
  const attributes = Object.entries(notification.attributes).map(([name, { DataType, StringValue, BinaryValue }]) => [
    name,
    { Type: DataType, Value: StringValue || BinaryValue },
  ]);
  const fields =
    field('MessageId', messageId) +
    field('SequenceNumber', sequenceNumber) +
    field('TopicArn', topic.arn) +
    field('Subject', subject) +
    field('Message', body) +
    field('Timestamp', new Date(timestamp).toISOString()) +
    (topic.fifo ? '' : SIGNED + field('SigningCertURL', `${endpoint}/unsigned.pem`)) +
    field('UnsubscribeURL', `${endpoint}/?Action=Unsubscribe&SubscriptionArn=${arn}`) +
    field('MessageAttributes', attributes.length > 0 ? Object.fromEntries(attributes) : undefined);
  return `{\n  "Type" : "Notification"${fields}\n}`.replace(/[\ufffe\uffff]/g, escapeUnit);
}

function field(name: string, value: unknown): string {
  return value === undefined ? '' : `,\n  "${name}" : ${JSON.stringify(value)}`;
}
