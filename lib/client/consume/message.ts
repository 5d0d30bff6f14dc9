import { type Envelope, fromEnvelopeAttributes, parseEnvelope } from '../../aws/envelope';
import type { ReceivedMessage } from '../../aws/message';
import { TRACE_ATTRIBUTE } from '../../formats/attribute-budget';
import { type AttributeValue, type SendableAttribute, toEnvelopeAttributes } from '../../routes/attributes';
import { fromAttribute, ID_ATTRIBUTE } from '../attributes';
import type { Message, MessageMetadata } from './types';

export interface DecodedMessage {
  readonly message: Message;
  /** Whether the id is the publisher's. */
  readonly hasStableId: boolean;
  /** SQS's own, which no other copy of the message shares. */
  readonly sqsId: string;
  readonly metadata: MessageMetadata;
  /** The message's headers, with their types. */
  readonly attributes: Readonly<Record<string, SendableAttribute>>;
}

/** What SNS puts on a dead letter. */
const ERROR_ATTRIBUTE = /^(RequestID|ErrorCode|ErrorMessage)$/i;

/** The same message from raw and from enveloped delivery. */
export function decodeMessage(received: ReceivedMessage, rawMessageDelivery?: boolean): DecodedMessage {
  const { id, body, attributes, system } = received;
  const envelope = envelopeOf(received, rawMessageDelivery);
  const outer = fromEnvelopeAttributes(toEnvelopeAttributes(attributes));
  const { [ID_ATTRIBUTE]: own, ...others } = envelope ? fromEnvelopeAttributes(envelope.MessageAttributes) : outer;
  return {
    message: {
      id: own?.StringValue ?? envelope?.MessageId ?? id,
      headers: valuesOf(others),
      body: envelope?.Message ?? body,
    },
    attributes: others,
    hasStableId: own?.StringValue !== undefined,
    sqsId: id,
    metadata: {
      receiveCount: Number(system.ApproximateReceiveCount ?? 1),
      groupId: system.MessageGroupId,
      subject: typeof envelope?.Subject === 'string' ? envelope.Subject : undefined,
      timestamp: envelope?.Timestamp || undefined,
      topicArn: envelope?.TopicArn || undefined,
      traceHeader: system.AWSTraceHeader,
      transportAttributes: envelope && valuesOf(outer),
    },
  };
}

/** SNS puts a producer's attributes inside the envelope. With one outside, the body is the producer's own. */
function envelopeOf({ body, attributes }: ReceivedMessage, raw: boolean | undefined): Envelope | undefined {
  const isRaw =
    raw ?? Object.keys(attributes).some((name) => !ERROR_ATTRIBUTE.test(name) && !TRACE_ATTRIBUTE.test(name));
  return !isRaw && body.startsWith('{') ? parseEnvelope(body) : undefined;
}

function valuesOf(attributes: Record<string, SendableAttribute>): Record<string, AttributeValue> {
  return Object.fromEntries(Object.entries(attributes).map(([name, attribute]) => [name, fromAttribute(attribute)]));
}
