// A subscription's scope and policy are set by separate calls, the scope first. Some changes then fail the deploy.

import type { FilterScope } from '../../filter/match';
import { readsBody } from '../../routes/table';
import { isObject } from '../../util/json';
import { inLine } from '../../util/text';
import { type Comparison, filtersOf } from './comparison';

export interface ScopeChange {
  readonly destination: string;
  readonly before: FilterScope;
  readonly after: FilterScope;
  /** SNS refuses to leave the body scope while a nested policy is stored. */
  readonly refused: boolean;
}

export function scopeChangesOf(comparison: Comparison): ScopeChange[] {
  return comparison.resubscribed.flatMap((destination) => {
    const [old, now] = filtersOf(comparison, destination);
    if (!old?.scope || !now?.scope || old.scope === now.scope) return [];
    return { destination, before: old.scope, after: now.scope, refused: isNested(old.policy) };
  });
}

/** Sentences in Markdown. */
export function deployWarnings({ before, after }: Comparison, changes: readonly ScopeChange[]): string[] {
  const refused = changes.flatMap(({ destination, refused }) => (refused ? `\`${destination}\`` : []));
  return [
    refused.length > 0 &&
      `SNS refuses to leave the body scope while a nested policy is stored, as it is for ${inLine(refused)}. Deploy the old table with \`bodyFilters: false\` first, which removes that subscription, then the new one.`,
    readsBody(before.compiled.table) &&
      !readsBody(after.compiled.table) &&
      'The last body header goes. Keep `bodyFilters` set, to true or false: without it `FilterPolicyScope` leaves the template, which has failed deploys.',
  ].filter((warning) => warning !== false);
}

function isNested(policy: object): boolean {
  return Object.entries(policy).some(([key, value]) => (key === '$or' ? value.some(isNested) : isObject(value)));
}
