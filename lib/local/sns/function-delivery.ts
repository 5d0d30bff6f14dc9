// Delivery from a topic straight to a function.

import { awsErrorOf } from '../account';
import type { Functions } from '../lambda/functions';
import type { SqsDependencies } from '../sqs/queue';
import { envelope } from './delivery';
import type { Push } from './subscription';

/** Lambda retries an asynchronous invocation twice. */
const ATTEMPTS = 3;

export function toFunction(deps: SqsDependencies & { readonly functions: Functions }, arn: string): Push {
  const target = deps.functions.find(arn);
  return async (notification, subscription) => {
    const { topic } = subscription;
    // The error is dropped: a denial has been reported as an event.
    const denied = awsErrorOf(() => target.checkInvoker('sns.amazonaws.com', topic.arn));
    topic.record(denied ? 'NumberOfNotificationsFailed' : 'NumberOfNotificationsDelivered');
    if (denied) return;
    const {
      SigningCertURL,
      UnsubscribeURL,
      Subject = null,
      MessageAttributes = {},
      ...fields
    } = JSON.parse(envelope(deps, subscription, notification));
    for (const attribute of Object.values<{ Type: string }>(MessageAttributes)) {
      if (attribute.Type !== 'Binary') attribute.Type = 'String';
    }
    const Sns = {
      ...fields,
      Subject,
      MessageAttributes,
      SigningCertUrl: SigningCertURL,
      UnsubscribeUrl: UnsubscribeURL,
    };
    const Records = [{ EventSource: 'aws:sns', EventVersion: '1.0', EventSubscriptionArn: subscription.arn, Sns }];
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      if ((await target.invoke({ Records })).error === undefined) return;
    }
  };
}
