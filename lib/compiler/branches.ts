// A filter policy as disjoint branches, each with one term for each axis.

import { FILTER_LIMITS, RESERVED_KEYS } from '../filter/limits';
import type { FilterPolicy } from '../filter/match';
import { policyUsage } from '../filter/usage';
import type { MessageSet } from './diagram';
import type { Space } from './space';
import { ANY_VALUE, type Term } from './terms';

export type Branch = readonly Term[];

/** Disjoint branches share a key, and two with no other key would be one. So a fourth needs seven keys. */
export const MAX_BRANCHES = 3;

/** A policy, and exactly the well-formed messages that it matches. No policy matches none. */
export interface Cover {
  readonly policy: FilterPolicy | undefined;
  readonly messages: MessageSet;
}

export function coverOf(space: Space, branches: readonly Branch[]): Cover {
  const messages = space.diagrams.union(branches.map((branch) => branchSet(space, branch)));
  return { policy: branches.length === 0 ? undefined : policyOf(space, branches), messages };
}

export function branchSet(space: Space, branch: Branch): MessageSet {
  return space.diagrams.intersection(branch.map(({ messages }) => messages));
}

export function branchWeight(branch: Branch): number {
  return branch.reduce((weight, { messages }) => weight * messages.weight, 1);
}

export function keyCount(branch: Branch): number {
  return branch.filter((term) => term !== ANY_VALUE).length;
}

export function fits(space: Space, branches: readonly Branch[]): boolean {
  if (branches.length > MAX_BRANCHES) return false;
  space.budget.spend(40);
  const policy = policyOf(space, branches);
  const usage = policyUsage(policy);
  const inner = ((policy.$or ?? []) as FilterPolicy[]).flatMap(Object.keys);
  return (
    usage.keys <= FILTER_LIMITS.policyKeys &&
    usage.combinations <= FILTER_LIMITS.policyCombinations &&
    usage.wildcardPoints <= FILTER_LIMITS.wildcardPoints &&
    !inner.some((key) => RESERVED_KEYS.has(key)) &&
    Buffer.byteLength(JSON.stringify(policy)) <= FILTER_LIMITS.policyBytes
  );
}

/** A key that all branches share is lifted out of the `$or`, where it counts once. */
function policyOf(space: Space, branches: readonly Branch[]): FilterPolicy {
  const [first = []] = branches;
  const shared = first.map((term, at) => branches.every((branch) => branch[at]?.messages === term.messages));
  const keys = (branch: Branch, lifted: boolean): FilterPolicy =>
    Object.fromEntries(
      branch.flatMap((term, at) =>
        term !== ANY_VALUE && shared[at] === lifted ? [[space.axes[at]?.header.name, term.entries]] : [],
      ),
    );
  if (branches.length === 1) return keys(first, true);
  return { ...keys(first, true), $or: branches.map((branch) => keys(branch, false)) };
}
