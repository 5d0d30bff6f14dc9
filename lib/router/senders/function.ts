// For the commands alone: the router Lambda invokes no function.

import { InvokeCommand, type LambdaClient } from '@aws-sdk/client-lambda';
import type { Envelope } from '../../aws/envelope';
import type { Sender } from './sender';

/** Invokes a function as SNS does: asynchronously, with one message. */
export function functionSender(
  lambda: LambdaClient,
  FunctionName: string,
  subscriptionArn: string,
): Sender<{ readonly Payload: string }> {
  return {
    kind: 'function',
    address: FunctionName,
    maxBatchBytes: 0,
    entryOf({ envelope }) {
      const record = { EventSource: 'aws:sns', EventVersion: '1.0', EventSubscriptionArn: subscriptionArn };
      return { Payload: JSON.stringify({ Records: [{ ...record, Sns: notificationOf(envelope) }] }) };
    },
    bytesOf: ({ Payload }) => Payload.length,
    async call(entries, abortSignal) {
      for (const { Payload } of entries)
        await lambda.send(new InvokeCommand({ FunctionName, InvocationType: 'Event', Payload }), { abortSignal });
      return { Successful: entries };
    },
  };
}

/** SNS spells two fields differently for a function, and gives it only String and Binary attributes. */
function notificationOf(envelope: Envelope & { SigningCertURL?: string; UnsubscribeURL?: string }): object {
  const { SigningCertURL, UnsubscribeURL, Subject = null, MessageAttributes = {}, ...fields } = envelope;
  const attributes = Object.entries(MessageAttributes).map(([name, { Type, Value }]) => [
    name,
    { Type: Type.startsWith('Binary') ? 'Binary' : 'String', Value },
  ]);
  return {
    ...fields,
    Subject,
    MessageAttributes: Object.fromEntries(attributes),
    SigningCertUrl: SigningCertURL,
    UnsubscribeUrl: UnsubscribeURL,
  };
}
