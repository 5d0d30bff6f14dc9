// AWS's rate quotas, which apply only while `faults.enforceQuotas` is set.

import { ENVIRONMENT } from '../formats/settings';
import type { ApiCall } from './events';

/** For a whole account, in the regions with the lowest quotas. */
const CALLS_PER_SECOND: Readonly<Record<string, number>> = {
  'ssm:GetParameterHistory': 3,
  'ssm:GetParameters': 40,
  'sns:ListSubscriptionsByTopic': 30,
  'sns:GetSubscriptionAttributes': 30,
};

/** Variables that only pace a function's calls. `marker` is another variable, by which that function is known. */
const PACING = [
  { marker: ENVIRONMENT.planParameter, unpaced: { [ENVIRONMENT.refreshMillis]: '0' } },
  { marker: ENVIRONMENT.discoveryRate, unpaced: { [ENVIRONMENT.discoveryRate]: 'Infinity' } },
];

/** A function's environment where there are no quotas to wait for. */
export function withoutPacing(env: Readonly<Record<string, string>>): Record<string, string> {
  return Object.assign({}, env, ...PACING.filter(({ marker }) => marker in env).map(({ unpaced }) => unpaced));
}

/** A token bucket for each action, which holds one second's calls. */
export class Quotas {
  private readonly buckets = new Map<string, { readonly tokens: number; readonly at: number }>();

  admit({ service, action }: ApiCall): boolean {
    const key = `${service}:${action}`;
    const rate = CALLS_PER_SECOND[key];
    if (rate === undefined) return true;
    const now = performance.now();
    const { tokens, at } = this.buckets.get(key) ?? { tokens: rate, at: now };
    const available = Math.min(rate, tokens + ((now - at) * rate) / 1000);
    if (available >= 1) this.buckets.set(key, { tokens: available - 1, at: now });
    return available >= 1;
  }
}
