import type { SQSMessageAttribute, SQSRecord } from 'aws-lambda';
import type { MessageAttribute, MessageAttributes } from '../routes/attributes';
import { toEnvelopeAttributes } from '../routes/attributes';
import { sqsJson } from '../util/json';
import { type Envelope, parseEnvelope } from './envelope';

/** A message on its way through the router. */
export interface SnsMessage {
  readonly envelope: Envelope;
  /** The envelope as SNS wrote and signed it, where we have that. */
  readonly original?: string;
  readonly groupId?: string;
  /**
   * For a FIFO queue, in place of SNS's message id. The producer's own is unique for only five minutes from its publish,
   * and a queue counts those from our send, so it could discard a later message.
   */
  readonly deduplicationId?: string;
  readonly traceHeader?: string;
}

/** A message as SQS hands it over, by ReceiveMessage or to a function. */
export interface ReceivedMessage {
  readonly id: string;
  readonly body: string;
  readonly attributes: MessageAttributes;
  readonly system: {
    readonly SentTimestamp?: string;
    readonly ApproximateReceiveCount?: string;
    readonly MessageGroupId?: string;
    readonly AWSTraceHeader?: string;
  };
}

/** It escapes only what SQS forbids, so it is no larger than the one that SNS wrote. */
export function envelopeText({ envelope, original }: SnsMessage): string {
  return original ?? (sqsJson(envelope) as string);
}

/** `undefined` if the body is no envelope. */
export function fromEnveloped(body: string, system: ReceivedMessage['system']): SnsMessage | undefined {
  const envelope = parseEnvelope(body);
  return envelope && withSystem(envelope, body, system);
}

/** Raw delivery loses what SNS knew of the message, so the envelope holds what SQS knows instead. */
export function fromRaw({ id, body, attributes, system }: ReceivedMessage, known: Partial<Envelope> = {}): SnsMessage {
  const envelope: Envelope = {
    Type: 'Notification',
    MessageId: id,
    TopicArn: '',
    Timestamp: new Date(Number(system.SentTimestamp ?? 0)).toISOString(),
    ...known,
    Message: body,
    ...(Object.keys(attributes).length > 0 && { MessageAttributes: toEnvelopeAttributes(attributes) }),
  };
  return withSystem(envelope, undefined, system);
}

export function receivedOf({ messageId: id, body, messageAttributes, attributes: system }: SQSRecord): ReceivedMessage {
  const attributes: [string, MessageAttribute][] = [];
  for (const name in messageAttributes) {
    const { dataType, stringValue, binaryValue } = messageAttributes[name] as SQSMessageAttribute;
    attributes.push([name, { DataType: dataType, StringValue: stringValue, BinaryValue: binaryValue }]);
  }
  return { id, body, attributes: attributes.length > 0 ? Object.fromEntries(attributes) : {}, system };
}

export function withSystem(
  envelope: Envelope,
  original: string | undefined,
  system: ReceivedMessage['system'],
): SnsMessage {
  return {
    envelope,
    original,
    groupId: system.MessageGroupId,
    traceHeader: system.AWSTraceHeader,
  };
}
