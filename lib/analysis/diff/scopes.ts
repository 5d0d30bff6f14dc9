// CloudFormation sets a subscription's scope and then its policy, in separate calls. So for a moment one version's
// policy stands in the other's scope. A rollback does the same the other way round.

import type { FilterScope } from '../../filter/match';
import { isNested } from '../../filter/nesting';
import { type Filter, passesFilter } from '../../filter/subscription';
import { inLine } from '../../util/text';
import { type Comparison, filtersOf } from './comparison';
import { code } from './markdown';

export interface ScopeChange {
  readonly destination: string;
  readonly before: FilterScope;
  readonly after: FilterScope;
  /** SNS refuses to leave the body scope while a nested policy is stored. */
  readonly refused: boolean;
}

export type ScopeHazard = 'leaves-nested-policy' | 'enters-nested-policy' | 'takes-other-messages';

/** Each gives a sentence in Markdown about the subscriptions that it is given. */
export const SCOPE_HAZARDS: Readonly<Record<ScopeHazard, (names: string) => string>> = {
  'leaves-nested-policy': (names) =>
    `The deploy would fail at ${names}. SNS refuses to leave the body scope while it holds a nested policy.`,
  'enters-nested-policy': (names) =>
    `A rollback would fail at ${names}. SNS refuses to leave the body scope while it holds a nested policy.`,
  'takes-other-messages': (names) =>
    `Messages that are not theirs could reach ${names}. Between two calls, SNS applies a policy with \`exists: false\` in the wrong scope.`,
};

/** It has none of a policy's keys, in either scope. */
const STRANGER = { attributes: { '(other)': { DataType: 'String', StringValue: 'x' } }, body: '{}' };

/** Why a subscription cannot safely go from one filter to the other in one update. */
export function scopeHazard(old: Filter, now: Filter): ScopeHazard | undefined {
  if (!isRescoped(old, now)) return undefined;
  if (isNested(old.policy)) return 'leaves-nested-policy';
  if (isNested(now.policy)) return 'enters-nested-policy';
  // A subscription with no filter gets every message anyway.
  if ([old, now].some(({ policy }) => Object.keys(policy).length === 0)) return undefined;
  const between = [
    { ...old, scope: now.scope },
    { ...now, scope: old.scope },
  ];
  return between.some((filter) => passesFilter(filter, STRANGER)) ? 'takes-other-messages' : undefined;
}

export function isRescoped(old: Filter, now: Filter): boolean {
  return (old.scope === 'MessageBody') !== (now.scope === 'MessageBody');
}

export function scopeChangesOf(comparison: Comparison): ScopeChange[] {
  return comparison.resubscribed.flatMap((destination) => {
    const [old, now] = filtersOf(comparison, destination);
    if (!old?.scope || !now?.scope || old.scope === now.scope) return [];
    return { destination, before: old.scope, after: now.scope, refused: isNested(old.policy) };
  });
}

/** Sentences in Markdown. */
export function deployWarnings(comparison: Comparison, changes: readonly ScopeChange[]): string[] {
  const hazardous = changes.flatMap((change) => {
    const hazard = scopeHazard(...(filtersOf(comparison, change.destination) as [Filter, Filter]));
    return hazard ? { ...change, hazard } : [];
  });
  if (hazardous.length === 0) return [];
  const causes = Object.entries(SCOPE_HAZARDS).flatMap(([wanted, sentence]) => {
    const names = hazardous.flatMap(({ destination, hazard }) => (hazard === wanted ? code(destination) : []));
    return names.length > 0 ? sentence(inLine(names)) : [];
  });
  const steps = [
    hazardous.some(({ before }) => before === 'MessageBody') && 'the old table with `bodyFilters: false`',
    hazardous.some(({ after }) => after === 'MessageBody') && 'the new table with `bodyFilters: false`',
    'the new table as it is',
  ];
  return [...causes, `Deploy ${steps.filter(Boolean).join(', then ')}.`];
}
