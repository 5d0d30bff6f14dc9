import type { SendMessageBatchRequestEntry } from '@aws-sdk/client-sqs';
import { fromEnvelopeAttributes } from '../aws/envelope';
import type { Message } from '../aws/message';
import type { Delivery } from '../formats/settings';
import { asciiJson } from '../util/json';

export type Outgoing = Omit<SendMessageBatchRequestEntry, 'Id'> & { readonly MessageBody: string };

/** The message as SNS would have put it in this queue. */
export function outgoing(message: Message, { raw, fifo }: Delivery): Outgoing {
  const { envelope, original, groupId, deduplicationId, traceHeader } = message;
  return {
    MessageBody: raw ? envelope.Message : (original ?? asciiJson(envelope)),
    MessageAttributes: raw ? fromEnvelopeAttributes(envelope.MessageAttributes) : {},
    // On a standard queue a group id is a tenant, for fairness. SNS passes that on too.
    MessageGroupId: groupId ?? (fifo ? envelope.MessageId : undefined),
    MessageDeduplicationId: fifo ? (deduplicationId ?? envelope.MessageId) : undefined,
    MessageSystemAttributes: traceHeader
      ? { AWSTraceHeader: { DataType: 'String', StringValue: traceHeader } }
      : undefined,
  };
}
