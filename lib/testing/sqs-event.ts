import { randomUUID } from 'node:crypto';
import type { SQSEvent, SQSRecord } from 'aws-lambda';
import type { Envelope } from '../aws/envelope';
import { arnOf } from '../local/account';
import { recordOf } from '../local/lambda/record';
import { toEnvelopeAttributes } from '../routes/attributes';
import { encode } from './messages';
import type { SqsEventOptions, TestMessage } from './types';

/** The event that Lambda gives a queue's function. The queue is FIFO if a message has a `groupId`. */
export function sqsEvent(
  messages: readonly TestMessage[],
  { rawMessageDelivery = true }: SqsEventOptions = {},
): SQSEvent {
  const name = messages.some(({ groupId }) => groupId !== undefined) ? 'test.fifo' : 'test';
  const now = Date.now();
  const times = { sentAt: now, arrivedAt: now, receivedAt: now, firstReceivedAt: now, visibleAt: now };
  const records = messages.map((given, order) => {
    const message = encode(given);
    const envelope: Envelope = {
      Type: 'Notification',
      MessageId: randomUUID(),
      TopicArn: arnOf('sns', name),
      Subject: given.subject,
      Message: message.body,
      Timestamp: new Date(now).toISOString(),
      ...(Object.keys(message.attributes).length > 0 && {
        MessageAttributes: toEnvelopeAttributes(message.attributes),
      }),
    };
    const delivered = rawMessageDelivery ? message : { ...message, body: JSON.stringify(envelope), attributes: {} };
    const receipt = { messageId: randomUUID(), handle: randomUUID(), order, receives: 1, inFlight: true };
    return recordOf({ ...delivered, ...times, ...receipt }, arnOf('sqs', name));
  });
  // As in Lambda, the event has been through JSON, so it has no undefined members.
  return { Records: JSON.parse(JSON.stringify(records)) as SQSRecord[] };
}
