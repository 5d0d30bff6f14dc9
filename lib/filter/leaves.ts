import { isObject } from '../util/json';
import type { FilterPolicy } from './match';

/** A key of a policy with its array. In the body scope the path has a part for each level and each dot. */
export interface Leaf {
  readonly path: readonly string[];
  readonly entries: readonly unknown[];
}

/** Far more than SNS's five keys can make. */
const MAX_BRANCHES = 1_024;
const MAX_DEPTH = 150;

/** A body policy with every `$or` multiplied out: it matches where all the leaves of some branch do. */
export function bodyBranches(policy: FilterPolicy, parent: readonly string[] = [], depth = 0): Leaf[][] {
  let branches: Leaf[][] = [[]];
  for (const [key, value] of Object.entries(policy)) {
    const path = key === '$or' ? parent : [...parent, ...key.split('.')];
    const parts = key === '$or' && Array.isArray(value) ? value : [value];
    const options = parts.flatMap((part): Leaf[][] => {
      if (Array.isArray(part)) return [[{ path, entries: part }]];
      return isObject(part) && depth < MAX_DEPTH ? bodyBranches(part, path, depth + 1) : [];
    });
    branches = branches.flatMap((branch) => options.map((option) => [...branch, ...option])).slice(0, MAX_BRANCHES);
  }
  return branches;
}
