import { expect, it } from 'vitest';
import { sqsHandler } from '../../lib/client';
import { setUp } from '../support/consumer';

const facts = { subject: 'Sent', timestamp: '2026-01-01T00:00:00.000Z', topicArn: 'arn:aws:sns:us-east-1:1:parcels' };
const body = JSON.stringify({
  Type: 'Notification',
  MessageId: 'sns-1',
  TopicArn: facts.topicArn,
  Subject: facts.subject,
  Timestamp: facts.timestamp,
  Message: 'inner',
  MessageAttributes: { type: { Type: 'String', Value: 'sent' }, 'sns-router.id': { Type: 'String', Value: 'p1' } },
});

async function handled(names, options = {}) {
  const messageAttributes = Object.fromEntries(names.map((name) => [name, { dataType: 'String', stringValue: 'x' }]));
  const record = { messageId: 'sqs-1', body, attributes: {}, messageAttributes, eventSourceARN: 'arn:1:q' };
  const calls = [];
  await sqsHandler({ ...options, handler: (...call) => calls.push(call) })({ Records: [record] });
  return calls[0];
}

it.each([[[]], [['RequestID', 'ErrorCode', 'ErrorMessage']], [['traceparent']]])(
  'unwraps an envelope beside %j',
  async (names) => {
    const [message, context] = await handled(names);
    expect(message).toEqual({ id: 'p1', headers: { type: 'sent' }, body: 'inner' });
    expect(context).toMatchObject(facts);
    expect(Object.keys(context.transportAttributes)).toEqual(names);
  },
);

it.each([[['sns-router.id']], [['type', 'traceparent']]])(
  'leaves whole an envelope forwarded with %j',
  async (names) => {
    expect(await handled(names)).toMatchObject([{ body }, { topicArn: undefined }]);
  },
);

it('goes by rawMessageDelivery where it is given', async () => {
  expect((await handled([], { rawMessageDelivery: true }))[0].body).toBe(body);
  expect((await handled(['type'], { rawMessageDelivery: false }))[0].body).toBe('inner');
});

it('consume asks SQS for the trace header', async () => {
  const { send, start } = await setUp();
  const traceHeader = 'Root=1-5759e988-bd862e3fe1be46a994272793';
  await send({
    MessageBody: body,
    MessageSystemAttributes: { AWSTraceHeader: { DataType: 'String', StringValue: traceHeader } },
  });
  const seen = [];
  start({ handler: (_, context) => seen.push(context) });
  await expect.poll(() => seen).toMatchObject([{ ...facts, traceHeader }]);
});
