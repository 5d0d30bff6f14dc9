// A subscription's filter policy, in either scope, and the metrics under which SNS counts what it refuses.

import { type FilterPolicy, type FilterScope, filterView, policyTest } from '../../filter/match';
import { bodyPolicyTest } from '../../filter/match-body';
import { Body } from '../../routes/body';
import type { Message } from '../messages';

/** Read once for all of a topic's subscriptions. */
interface FilterInput {
  readonly attributes: Message['attributes'];
  readonly view: ReturnType<typeof filterView>;
  readonly body: Body;
}

/** Gives the metrics that count the message as filtered out, or nothing if it passes. */
export type LocalFilter = (message: FilterInput) => readonly string[] | undefined;

const FILTERED_OUT = 'NumberOfNotificationsFilteredOut';

export function filterInput({ attributes, body }: Message): FilterInput {
  return { attributes, view: filterView(attributes), body: new Body(body) };
}

export function localFilter(policy: FilterPolicy, scope: FilterScope): LocalFilter {
  const mismatch = [FILTERED_OUT, `${FILTERED_OUT}-${scope}`];
  if (scope === 'MessageBody') {
    const test = bodyPolicyTest(policy);
    return ({ body }) => {
      if (!body.json) return [`${FILTERED_OUT}-InvalidMessageBody`];
      return test(body) === 'yes' ? undefined : mismatch;
    };
  }
  const test = policyTest(policy);
  return ({ attributes, view }) => {
    if (view) return test(view) ? undefined : mismatch;
    const hasText = Object.values(attributes).some(({ DataType }) => /^String(\.Array)?$/.test(DataType ?? ''));
    return [`${FILTERED_OUT}-${hasText ? 'InvalidAttributes' : 'NoMessageAttributes'}`];
  };
}
