// Matches that the model finds and SNS may lose. The compiler writes no such policy, but other people do.

import type { Reading } from '../routes/read-message';
import { append } from '../util/collections';
import { canonicalJson, isObject } from '../util/json';
import { bodyBranches, type Leaf } from './leaves';
import type { Filter } from './subscription';

type Branch = readonly Leaf[];

const keyOf = ({ path }: Leaf): string => path.join('.');

/** Whether a match of this filter with a message is in doubt. */
export function doubtTest({ policy, scope }: Filter): (message: Reading) => boolean {
  const branches = bodyBranches(policy);
  const leaves = branches.flat();
  const overlaps = branches.some((branch, at) => branches.slice(0, at).some((other) => overlap(branch, other)));
  if (overlaps || mixesStringsAndRanges(leaves)) return () => true;
  if (scope === 'MessageBody') return () => false;
  // On a `String.Array`, only equality and `anything-but` are recorded.
  const keys = leaves
    .filter(({ entries }) => entries.some((entry) => isObject(entry) && !('anything-but' in entry)))
    .map(keyOf);
  return ({ attributes }) => keys.some((key) => Array.isArray(attributes[key]));
}

/** SNS's engine loses matches where two branches have the same keys, and share an entry on each. */
function overlap(one: Branch, other: Branch): boolean {
  const shareEntry = (a: Leaf, b: Leaf): boolean => {
    const entries = new Set(a.entries.map((entry) => canonicalJson(entry)));
    return b.entries.some((entry) => entries.has(canonicalJson(entry)));
  };
  return one.length === other.length && one.every((a) => other.some((b) => keyOf(a) === keyOf(b) && shareEntry(a, b)));
}

/** It can lose the strings of such a key, even across branches. */
function mixesStringsAndRanges(leaves: Branch): boolean {
  const byKey = new Map<string, unknown[]>();
  for (const leaf of leaves) for (const entry of leaf.entries) append(byKey, keyOf(leaf), entry);
  return [...byKey.values()].some(
    (entries) =>
      entries.some((entry) => typeof entry === 'string') &&
      entries.some((entry) => isObject(entry) && 'numeric' in entry),
  );
}
