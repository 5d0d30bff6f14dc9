// What SNS matches, in the MessageBody scope.

import type { Scalar } from '../routes/attributes';
import { Body, type Found, type JsonObject, pathFinder } from '../routes/body';
import { MAX_SMALL_SIZE, sizeOf } from '../routes/large/large-value';
import { isObject } from '../util/json';
import { ambiguityTest } from './ambiguous-json';
import { LargeList } from './large-list';
import { bodyBranches, type Leaf } from './leaves';
import { type Delivered, type EntriesTest, entriesTest, type FilterPolicy } from './match';

interface Held extends Found {
  /** Where the values are many or long: those that are compared. `values` then has one of them, and any `null`. */
  readonly large?: LargeList;
}

/** What a body holds, by path. */
type Paths = Map<string, Held>;

interface LeafTest extends Leaf, EntriesTest {
  readonly find: (json: JsonObject, paths: Paths | undefined) => Held;
  readonly negates: boolean;
}

/** In a longer body, each path is followed once for all policies. */
const MAX_SHORT_BODY = 2 * MAX_SMALL_SIZE;
const longBodies = new WeakMap<JsonObject, Paths>();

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
    const paths = text.length > MAX_SHORT_BODY ? pathsOf(json) : undefined;
    let best: Delivered = 'no';
    for (const leaves of branches) {
      const verdict = branchVerdict(leaves, json, paths);
      if (verdict === 'yes') return isAmbiguous(text, json) ? 'maybe' : 'yes';
      if (verdict === 'maybe') best = verdict;
    }
    return best;
  };
}

function leafTest(leaf: Leaf): LeafTest {
  const negates = leaf.entries.some((entry) => isObject(entry) && 'anything-but' in entry);
  const [follow, name] = [pathFinder(leaf.path), leaf.path.join('.')];
  const find: LeafTest['find'] = (json, paths) => {
    if (!paths) return follow(json);
    if (!paths.has(name)) paths.set(name, indexed(follow(json)));
    return paths.get(name) as Held;
  };
  return { ...leaf, ...entriesTest(leaf.entries), find, negates };
}

function pathsOf(json: JsonObject): Paths {
  if (!longBodies.has(json)) longBodies.set(json, new Map());
  return longBodies.get(json) as Paths;
}

function indexed(found: Found): Held {
  if (sizeOf(found.values) <= MAX_SMALL_SIZE) return found;
  const scalars = found.values.filter((value) => typeof value !== 'object') as Scalar[];
  const values = [...scalars.slice(0, 1), ...(found.values.includes(null) ? [null] : [])];
  return { ...found, values, ...(scalars.length > 0 && { large: new LargeList(scalars) }) };
}

function branchVerdict(leaves: readonly LeafTest[], json: JsonObject, paths: Paths | undefined): Delivered {
  let [certain, branching] = [true, 0];
  for (const leaf of leaves) {
    const found = leaf.find(json, paths);
    const verdict = leafVerdict(leaf, found);
    if (verdict === 'no') return 'no';
    certain &&= verdict === 'yes';
    if (found.branches) branching++;
  }
  // One recording has SNS refuse two keys that are in different elements of an array. That is too few to rely on.
  return certain && (branching < 2 || inOneElement(leaves, json, 0)) ? 'yes' : 'maybe';
}

function leafVerdict(
  { holds, holdsIn, whenAbsent, negates, entries }: LeafTest,
  { values, large, present, parents, branches }: Held,
): Delivered {
  let [hasScalar, hasNull] = [false, false];
  for (const value of values) {
    if (value === null) hasNull = true;
    else if (typeof value !== 'object') {
      if (large ? holdsIn(large) : holds(value as Scalar)) return 'yes';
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
