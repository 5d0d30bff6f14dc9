// Delivery from a topic straight to a function.

import { awsErrorOf } from '../account';
import type { Functions } from '../lambda/functions';
import { invokeWithRetries } from '../lambda/invoke';
import type { SqsDependencies } from '../sqs/queue';
import { envelope } from './delivery';
import type { Push } from './subscription';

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
    await invokeWithRetries(target, { Records });
  };
}
