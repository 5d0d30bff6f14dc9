// A filter policy as disjoint branches, each with one term for each axis.

import { FILTER_LIMITS, RESERVED_KEYS } from '../filter/limits';
import type { FilterPolicy } from '../filter/match';
import { policyUsage } from '../filter/usage';
import { append } from '../util/collections';
import { ALL, type MessageSet } from './diagram';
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
  return { policy: branches.length === 0 ? undefined : policyOf(branches), messages };
}

export function branchSet(space: Space, branch: Branch): MessageSet {
  let set = ALL;
  for (let at = branch.length - 1; at >= 0; at--) set = space.diagrams.and((branch[at] as Term).messages, set);
  return set;
}

export function branchWeight(branch: Branch): number {
  return branch.reduce((weight, { messages }) => weight * messages.weight, 1);
}

export function keyCount(branch: Branch): number {
  return branch.reduce((count, term) => count + Number(term !== ANY_VALUE), 0);
}

/** The keys of their policy, if every key that they share can be lifted out of the `$or`. It never has fewer. */
export function minKeys(branches: readonly Branch[]): number {
  const [first = []] = branches;
  let keys = 0;
  for (let at = 0; at < first.length; at++) {
    let tested = 0;
    let shared = true;
    for (const branch of branches) {
      if (branch[at] !== ANY_VALUE) tested++;
      shared &&= branch[at]?.messages === first[at]?.messages;
    }
    keys += shared ? Math.min(1, tested) : tested;
  }
  return keys;
}

export function fits(space: Space, branches: readonly Branch[]): boolean {
  if (branches.length > MAX_BRANCHES) return false;
  space.budget.spend(4);
  if (minKeys(branches) > FILTER_LIMITS.policyKeys) return false;
  space.budget.spend(36);
  const policy = policyOf(branches);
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

/**
 * A key that all branches share is lifted out of the `$or`, where it counts once. The `$or` stands in the deepest
 * object that holds all its keys, and no key is both inside it and beside it, as nobody has recorded that.
 */
function policyOf(branches: readonly Branch[]): FilterPolicy {
  const [first = []] = branches;
  const tested = (branch: Branch): Term[] => branch.filter((term) => term !== ANY_VALUE);
  const shared = tested(
    first.map((term, at) => (branches.every((branch) => branch[at]?.messages === term.messages) ? term : ANY_VALUE)),
  );
  const differing = branches
    .flatMap(tested)
    .filter(({ messages }) => !shared.some((term) => term.messages === messages));
  const [{ path: some } = ANY_VALUE] = differing;
  const leadsTo = (path: readonly string[], other: readonly string[], length: number): boolean =>
    other.length >= length && other.slice(0, length).every((key, at) => key === path[at]);
  let depth = 0;
  while (
    differing.length > 0 &&
    differing.every(({ path }) => path.length > depth + 1 && leadsTo(path, some, depth + 1))
  )
    depth++;
  const lifted = shared.filter(({ path }) => !differing.some((term) => leadsTo(path, term.path, depth + 1)));
  if (branches.length < 2) return nested(lifted.map(({ path, entries }) => [path, entries]));

  const inside = branches.map((branch) => {
    const own = tested(branch).filter(({ messages }) => !lifted.some((term) => term.messages === messages));
    return nested(own.map(({ path, entries }) => [path.slice(depth), entries]));
  });
  return nested([
    ...lifted.map(({ path, entries }) => [path, entries] as const),
    [[...some.slice(0, depth), '$or'], inside],
  ]);
}

function nested(leaves: readonly (readonly [path: readonly string[], value: unknown])[]): FilterPolicy {
  const groups = new Map<string, (typeof leaves)[number][]>();
  for (const [[key = '', ...rest], value] of leaves) append(groups, key, [rest, value]);
  return Object.fromEntries(
    [...groups].map(([key, group]) => [key, group[0]?.[0].length === 0 ? group[0][1] : nested(group)]),
  );
}
