import { fromEnvelopeAttributes, parseEnvelope } from '../../aws/envelope';
import type { ReceivedMessage } from '../../aws/message';
import { toEnvelopeAttributes } from '../../routes/attributes';
import { fromAttribute, ID_ATTRIBUTE } from '../attributes';
import type { Message } from './types';

export interface DecodedMessage {
  readonly message: Message;
  /** Whether the id is the publisher's. */
  readonly hasStableId: boolean;
  readonly receiveCount: number;
  readonly groupId: string | undefined;
}

/** The same message from raw and from enveloped delivery. */
export function decodeMessage({ id, body, attributes, system }: ReceivedMessage): DecodedMessage {
  // SNS gives an envelope no attributes, so with some, a body that looks like one is a producer's own.
  const envelope = Object.keys(attributes).length === 0 && body.startsWith('{') ? parseEnvelope(body) : undefined;
  const sent = fromEnvelopeAttributes(envelope ? envelope.MessageAttributes : toEnvelopeAttributes(attributes));
  const { [ID_ATTRIBUTE]: own, ...others } = sent;
  return {
    message: {
      id: own?.StringValue ?? envelope?.MessageId ?? id,
      headers: Object.fromEntries(Object.entries(others).map(([name, attribute]) => [name, fromAttribute(attribute)])),
      body: envelope?.Message ?? body,
    },
    hasStableId: own?.StringValue !== undefined,
    receiveCount: Number(system.ApproximateReceiveCount ?? 1),
    groupId: system.MessageGroupId,
  };
}
