import type { SendMessageBatchRequestEntry } from '@aws-sdk/client-sqs';
import type { Delivery } from '../formats/settings';
import { fromEnvelopeAttributes } from './envelope';
import { messageBytes } from './limits';
import { envelopeText, type SnsMessage } from './message';

export type QueueEntry = Omit<SendMessageBatchRequestEntry, 'Id'> & { readonly MessageBody: string };

export function entryBytes({ MessageBody, MessageAttributes = {} }: QueueEntry): number {
  return messageBytes(MessageBody, MessageAttributes);
}

/** The message as SNS would have put it in this queue. */
export function queueEntry(message: SnsMessage, { raw, fifo }: Delivery): QueueEntry {
  const { envelope, groupId, deduplicationId, traceHeader } = message;
  return {
    MessageBody: raw ? envelope.Message : envelopeText(message),
    MessageAttributes: raw ? fromEnvelopeAttributes(envelope.MessageAttributes) : {},
    // On a standard queue a group id is a tenant, for fairness. SNS passes that on too.
    MessageGroupId: groupId ?? (fifo ? envelope.MessageId : undefined),
    MessageDeduplicationId: fifo ? (deduplicationId ?? envelope.MessageId) : undefined,
    MessageSystemAttributes: traceHeader
      ? { AWSTraceHeader: { DataType: 'String', StringValue: traceHeader } }
      : undefined,
  };
}
