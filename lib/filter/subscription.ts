// A subscription's filter, in either scope.

import type { Reading } from '../routes/read-message';
import type { PlainMessage } from '../routes/types';
import { type Delivered, type FilterPolicy, type FilterScope, matchesFilterPolicy, policyTest } from './match';
import { bodyPolicyTest, matchesBodyFilterPolicy } from './match-body';

export interface Filter {
  /** `{}` filters nothing. */
  readonly policy: FilterPolicy;
  /** @default 'MessageAttributes' */
  readonly scope?: FilterScope | undefined;
}

/** What the model says that SNS does. The local runtime does the same. */
export function passesFilter({ policy, scope }: Filter, { attributes, body = '' }: PlainMessage): boolean {
  return scope === 'MessageBody' ? matchesBodyFilterPolicy(policy, body) : matchesFilterPolicy(policy, attributes);
}

/** What is known of it. The policy is compiled on first use. */
export function filterTest({ policy, scope }: Filter): (message: Reading) => Delivered {
  if (Object.keys(policy).length === 0) return () => 'yes';
  if (scope === 'MessageBody') {
    let test: ReturnType<typeof bodyPolicyTest> | undefined;
    return ({ body, irregular }) => {
      test ??= bodyPolicyTest(policy);
      const verdict = test(body);
      return verdict === 'yes' && irregular ? 'maybe' : verdict;
    };
  }
  let test: ReturnType<typeof policyTest> | undefined;
  return ({ visibility, attributes }) => {
    test ??= policyTest(policy);
    if (visibility === 'no' || !test(attributes)) return 'no';
    return visibility === 'yes' ? 'yes' : 'maybe';
  };
}
