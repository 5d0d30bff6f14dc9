// A subscription as CloudFormation's handler manages it. The handler compares two templates, never SNS, so drift in
// the other attributes stays. It makes one call for each attribute that differs, and SNS judges each call alone.

import { isDeepStrictEqual } from 'node:util';
import { AwsError } from '../account';
import type { Resource } from '../service';
import { SETTABLE, type Subscription, type SubscriptionAttributes, subscriptionNotFound } from './subscription';

const SCOPE_HELP = 'Follow docs/routing.md#changing-scope as you would on AWS, or restart the local runtime.';

export function subscriptionResource(
  subscription: Subscription,
  first: SubscriptionAttributes,
): Resource<SubscriptionAttributes> {
  // It follows each call, so that a rollback undoes an update that failed half-way.
  let applied = first;
  return {
    ref: subscription.arn,
    attributes: { Arn: subscription.arn },
    update(next) {
      for (const name of SETTABLE.filter((each) => !isDeepStrictEqual(next[each], applied[each]))) {
        if (!subscription.exists) throw subscriptionNotFound(subscription.arn);
        try {
          subscription.set(name, next[name]);
        } catch (error) {
          if (name !== 'FilterPolicyScope' || !(error instanceof AwsError)) throw error;
          throw new AwsError(error.code, `${error.message}. ${SCOPE_HELP}`);
        }
        applied = { ...applied, [name]: next[name] };
      }
    },
    remove: () => subscription.remove(),
  };
}
