import { toEnvelopeAttributes } from '../../lib/routes/attributes';

export function attributesOf(headers) {
  return Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [
      name,
      { DataType: typeof value === 'number' ? 'Number' : 'String', StringValue: String(value) },
    ]),
  );
}

export function envelopeOf(attributes, { body = 'body', at = 0, id = 'id' } = {}) {
  return {
    Type: 'Notification',
    MessageId: id,
    TopicArn: 'arn:aws:sns:us-east-1:000000000000:topic',
    Message: body,
    Timestamp: new Date(at).toISOString(),
    MessageAttributes: toEnvelopeAttributes(attributes),
  };
}
