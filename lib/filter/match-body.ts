// What SNS matches, in the MessageBody scope.

import type { Scalar } from '../routes/attributes';
import { Body, type Found, type JsonObject, pathFinder } from '../routes/body';
import { isObject } from '../util/json';
import { ambiguityTest } from './ambiguous-json';
import { bodyBranches, type Leaf } from './leaves';
import { type Delivered, entriesTest, type FilterPolicy } from './match';

interface LeafTest extends Leaf, ReturnType<typeof entriesTest> {
  readonly find: (json: JsonObject) => Found;
  readonly negates: boolean;
}

/**
 * Whether SNS would deliver a message with this body to a subscription whose policy has the MessageBody scope. Where
 * no recording settles a case, the answer is "no match".
 */
export function matchesBodyFilterPolicy(policy: FilterPolicy | string, bodyText: string): boolean {
  const parsed: FilterPolicy = typeof policy === 'string' ? JSON.parse(policy) : policy;
  return Object.keys(parsed).length === 0 || bodyPolicyTest(parsed)(new Body(bodyText)) === 'yes';
}

/** Compiles a policy once, for use on many messages. */
export function bodyPolicyTest(policy: FilterPolicy): (body: Body) => Delivered {
  const branches = bodyBranches(policy).map((leaves) => leaves.map(leafTest));
  const isAmbiguous = ambiguityTest(branches.flat());
  const matchesNothing = branches.some((leaves) => leaves.every(({ whenAbsent }) => whenAbsent));
  return ({ text, json }) => {
    if (!json) return matchesNothing ? 'maybe' : 'no';
    let best: Delivered = 'no';
    for (const leaves of branches) {
      const verdict = branchVerdict(leaves, json);
      if (verdict === 'yes') return isAmbiguous(text, json) ? 'maybe' : 'yes';
      if (verdict === 'maybe') best = verdict;
    }
    return best;
  };
}

function leafTest(leaf: Leaf): LeafTest {
  const negates = leaf.entries.some((entry) => isObject(entry) && 'anything-but' in entry);
  return { ...leaf, ...entriesTest(leaf.entries), find: pathFinder(leaf.path), negates };
}

function branchVerdict(leaves: readonly LeafTest[], json: JsonObject): Delivered {
  let [certain, branching] = [true, 0];
  for (const leaf of leaves) {
    const found = leaf.find(json);
    const verdict = leafVerdict(leaf, found);
    if (verdict === 'no') return 'no';
    certain &&= verdict === 'yes';
    if (found.branches) branching++;
  }
  // One recording has SNS refuse two keys that are in different elements of an array. That is too few to rely on.
  return certain && (branching < 2 || inOneElement(leaves, json, 0)) ? 'yes' : 'maybe';
}

function leafVerdict(
  { holds, whenAbsent, negates, entries }: LeafTest,
  { values, present, parents, branches }: Found,
): Delivered {
  let [hasScalar, hasNull] = [false, false];
  for (const value of values) {
    if (value === null) hasNull = true;
    else if (typeof value !== 'object') {
      if (holds(value as Scalar)) return 'yes';
      hasScalar = true;
    }
  }
  if (hasNull && entries.includes(null)) return 'yes';
  if (hasNull && negates) return 'maybe';
  if (!whenAbsent || (hasScalar && !branches)) return 'no';
  // `exists: false` is recorded only for a key that is missing from a parent that is there.
  return !present && parents === 1 && !branches ? 'yes' : 'maybe';
}

/** Whether the leaves hold with one element taken from each array on the way. It does not follow keys with dots. */
function inOneElement(leaves: readonly LeafTest[], value: unknown, depth: number): boolean {
  return elementsOf(value).some((element) => {
    if (!isObject(element)) return false;
    const keys = new Set(leaves.map(({ path }) => path[depth] as string));
    return [...keys].every((key) => {
      const below = leaves.filter(({ path }) => path[depth] === key);
      const deeper = below.filter(({ path }) => path.length > depth + 1);
      const child = Object.hasOwn(element, key) ? element[key] : undefined;
      const holdsHere = ({ holds, whenAbsent }: LeafTest): boolean =>
        child === undefined
          ? whenAbsent
          : elementsOf(child).some((each) => typeof each !== 'object' && holds(each as Scalar));
      const here = below.filter((leaf) => !deeper.includes(leaf));
      return here.every(holdsHere) && (deeper.length === 0 || inOneElement(deeper, child, depth + 1));
    });
  });
}

function elementsOf(value: unknown): unknown[] {
  const [elements, pending]: [unknown[], unknown[]] = [[], [value]];
  while (pending.length > 0) {
    const next = pending.pop();
    if (!Array.isArray(next)) elements.push(next);
    else for (const element of next) pending.push(element);
  }
  return elements;
}
