import type { SQSRecord } from 'aws-lambda';
import type { MessageAttributes } from '../routes/attributes';
import { toEnvelopeAttributes } from '../routes/attributes';
import { type Envelope, parseEnvelope } from './envelope';

/** A message on its way through the router. */
export interface Message {
  readonly envelope: Envelope;
  /** The envelope as SNS wrote and signed it, where we have that. */
  readonly original?: string;
  readonly groupId?: string;
  readonly deduplicationId?: string;
  readonly traceHeader?: string;
}

/** A message as SQS hands it over, by ReceiveMessage or to a function. */
export interface Received {
  readonly id: string;
  readonly body: string;
  readonly attributes: MessageAttributes;
  readonly system: {
    readonly SentTimestamp?: string;
    readonly ApproximateReceiveCount?: string;
    readonly MessageGroupId?: string;
    readonly MessageDeduplicationId?: string;
    readonly AWSTraceHeader?: string;
  };
}

/** `undefined` if the body is no envelope. */
export function fromEnveloped(body: string, system: Received['system']): Message | undefined {
  const envelope = parseEnvelope(body);
  return envelope && withSystem(envelope, body, system);
}

/** Raw delivery loses what SNS knew of the message, so the envelope holds what SQS knows instead. */
export function fromRaw({ id, body, attributes, system }: Received, known: Partial<Envelope> = {}): Message {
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

export function receivedOf(record: SQSRecord): Received {
  const attributes = Object.entries(record.messageAttributes ?? {}).map(([name, attribute]) => [
    name,
    { DataType: attribute.dataType, StringValue: attribute.stringValue, BinaryValue: attribute.binaryValue },
  ]);
  return {
    id: record.messageId,
    body: record.body,
    attributes: Object.fromEntries(attributes),
    system: record.attributes,
  };
}

function withSystem(envelope: Envelope, original: string | undefined, system: Received['system']): Message {
  return {
    envelope,
    original,
    groupId: system.MessageGroupId,
    deduplicationId: system.MessageDeduplicationId,
    traceHeader: system.AWSTraceHeader,
  };
}
