import { isObject } from '../util/json';
import type { FilterPolicy } from './match';

/** How much of SNS's limits a policy uses. */
export interface PolicyUsage {
  readonly keys: number;
  readonly combinations: number;
  readonly wildcardPoints: number;
}

/**
 * No recording shows whether SNS counts an `anything-but` list as one value or by its length. We check other
 * people's policies by the first reading, and build our own for the second.
 */
export type ListCounting = 'once' | 'by-length';

export function policyUsage(policy: FilterPolicy, lists: ListCounting = 'by-length'): PolicyUsage {
  const size = (entry: unknown): number => (lists === 'once' ? 1 : entrySize(entry));
  const patterns = new Map<string, number[]>();
  let keys = 0;
  let hasWildcard = false;

  const combinations = (part: FilterPolicy, parent = '', depth = 1): number => {
    let product = 1;
    for (const [key, entries] of Object.entries(part)) {
      if (isObject(entries)) product *= combinations(entries, `${parent}${key}.`, depth + 1);
      if (!Array.isArray(entries)) continue;
      if (key === '$or') {
        product *= sum(entries.filter(isObject).map((branch) => combinations(branch, parent, depth)));
        continue;
      }
      keys++;
      product *= sum(entries.map(size)) * depth;
      const points = patterns.get(parent + key) ?? [];
      patterns.set(parent + key, points);
      for (const entry of entries.filter(isObject)) {
        const stars = starCounts(entry);
        hasWildcard ||= stars.length > 0;
        for (const count of stars) points.push(count > 1 ? 3 * count : 1);
        if (stars.length === 0 && 'anything-but' in entry) for (let n = size(entry); n > 0; n--) points.push(1);
      }
    }
    return product;
  };

  const total = combinations(policy);
  const wildcardPoints = hasWildcard ? sum([...patterns.values()].map((points) => sum(points) * points.length)) : 0;
  return { keys, combinations: keys === 0 ? 0 : total, wildcardPoints };
}

/** What one entry of a key's array counts for, on the cautious reading. */
export function entrySize(entry: unknown): number {
  if (!isObject(entry) || !('anything-but' in entry)) return 1;
  const excluded = entry['anything-but'];
  return (isObject(excluded) ? Object.values(excluded) : [excluded]).flat().length;
}

/** The number of stars in each wildcard pattern of an entry. */
export function starCounts(entry: Readonly<Record<string, unknown>>): number[] {
  const excluded = entry['anything-but'];
  return [(isObject(excluded) ? excluded : entry).wildcard]
    .flat()
    .filter((pattern) => typeof pattern === 'string')
    .map((pattern) => pattern.replace(/\\./g, '').split('*').length - 1);
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
