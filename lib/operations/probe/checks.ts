// A check is something that the router relies on, so a wrong answer fails the probe. A question is not.

import type { SubscriptionState } from '../../aws/subscriptions';
import type { Filter } from '../../filter/subscription';
import { canonicalJson, tryParseJson } from '../../util/json';

export interface Check {
  /** Stable, for programs. */
  readonly id: string;
  readonly assumption: string;
  readonly status: 'ok' | 'wrong' | 'not-checked';
  /** What happened instead, or why it was not checked. */
  readonly detail?: string;
}

export interface Answer extends Partial<Filter> {
  /** Stable, for programs. */
  readonly id: string;
  readonly question: string;
  readonly answer: 'yes' | 'no' | 'not-checked';
  readonly refusal?: string;
  /** Why it was not checked. */
  readonly detail?: string;
  /** What the user can do if the answer is yes. */
  readonly ifYes?: string;
}

export interface Findings {
  readonly checks: readonly Check[];
  readonly answers: readonly Answer[];
}

export type Verdict = Pick<Check, 'status' | 'detail'>;

export function verdictOf(problems: readonly string[]): Verdict {
  return problems.length === 0 ? { status: 'ok' } : { status: 'wrong', detail: problems.join('; ') };
}

/** Compares as the drift check does. */
export function readBackProblems({ policy, scope = 'MessageAttributes' }: Filter, state: SubscriptionState): string[] {
  if (state.status !== 'confirmed') return [`the subscription is ${state.status}`];
  const same = canonicalJson(tryParseJson(state.policyText)) === canonicalJson(policy);
  return [
    ...(same ? [] : [`${JSON.stringify(policy)} came back as ${state.policyText}`]),
    ...(state.scope === scope ? [] : [`the scope ${scope} came back as ${state.scope}`]),
    ...(state.raw ? [] : ['raw delivery came back as off']),
  ];
}
