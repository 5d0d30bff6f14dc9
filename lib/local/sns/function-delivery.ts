// Delivery from a topic straight to a function.

import { awsErrorOf } from '../account';
import { type AsynchronousDependencies, invokeAsynchronously } from '../lambda/asynchronous';
import { envelope } from './delivery';
import type { Push } from './subscription';

export function toFunction(deps: AsynchronousDependencies, arn: string): Push {
  // Throws if it is not deployed.
  deps.functions.find(arn);
  return async (notification, subscription) => {
    const { topic } = subscription;
    // The error is dropped: a denial has been reported as an event.
    const denied = awsErrorOf(() => deps.functions.find(arn).checkInvoker('sns.amazonaws.com', topic.arn));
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
    await invokeAsynchronously(deps, arn, { Records });
  };
}
