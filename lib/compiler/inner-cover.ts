// A destination's policy: as much of its messages as SNS's limits allow, and never any other.
// A short search takes one branch at a time out of what is still uncovered, so the branches are disjoint.

import { FILTER_LIMITS } from '../filter/limits';
import type { Axis } from './axis';
import {
  type Branch,
  branchSet,
  branchWeight,
  type Cover,
  coverOf,
  fits,
  keyCount,
  MAX_BRANCHES,
  minKeys,
} from './branches';
import { ALL, type MessageSet, NONE } from './diagram';
import type { Box, Space } from './space';
import type { Term, TermBuilder } from './terms';

const MAX_BOXES = 24;
const MAX_BOXES_EXPANDED = 5;
const MAX_BRANCHES_TRIED = 3;

interface Option {
  readonly branch: Branch;
  readonly weight: number;
  readonly keys: number;
  readonly futile: boolean;
  /** Found out only for those that the search comes to. */
  fits: boolean | undefined;
}

/** When the steps run out, the best cover found so far stands. */
export function innerCover(space: Space, terms: TermBuilder, target: MessageSet, steps: number): Cover {
  let best: Cover = { policy: undefined, messages: NONE };

  const search = (covered: MessageSet, chosen: readonly Branch[], grow: boolean): void => {
    const room = FILTER_LIMITS.policyCombinations - chosen.reduce((sum, branch) => sum + combinations(branch), 0);
    // A further branch needs a key of its own to be disjoint from these.
    if (chosen.length === MAX_BRANCHES || room === 0 || minKeys(chosen) >= FILTER_LIMITS.policyKeys) return;
    const left = space.diagrams.minus(target, covered);
    // Give or take rounding.
    const needed = best.messages.weight * (1 - 1e-9) - covered.weight;
    if (hasOneKeyLeft(chosen) && heaviestOneKey(space, left) <= Math.max(0, needed)) return;
    const options: Option[] = [];
    for (const candidate of candidates(space, terms, left, grow)) {
      const branch = trim(space, terms, candidate, room);
      if (!branch) continue;
      const [weight, keys] = [branchWeight(branch), minKeys([...chosen, branch])];
      // The last branch of a policy matters only if it makes that the best so far.
      const last = chosen.length + 1 === MAX_BRANCHES || keys === FILTER_LIMITS.policyKeys;
      const futile = last && weight < needed;
      if (keys <= FILTER_LIMITS.policyKeys)
        options.push({ branch, weight, keys: keyCount(branch), futile, fits: undefined });
    }
    options.sort((a, b) => b.weight - a.weight);
    if (options.every(({ futile }) => futile)) return;
    const fitting = (option: Option): boolean => {
      option.fits ??= fits(space, [...chosen, option.branch]);
      return option.fits;
    };
    const tried = firstFew(options, grow ? MAX_BRANCHES_TRIED : 1, fitting);
    // A light branch with few keys can leave room for more than a heavy one does.
    const fewestKeys = grow ? options.toSorted((a, b) => a.keys - b.keys).find(fitting) : undefined;
    for (const { branch, futile } of new Set(fewestKeys ? [...tried, fewestKeys] : tried)) {
      if (futile) continue;
      const branches = [...chosen, branch];
      const messages = space.diagrams.or(covered, branchSet(space, branch));
      if (messages === target || messages.weight > best.messages.weight) best = coverOf(space, branches);
      if (best.messages !== target) search(messages, branches, grow);
      if (best.messages === target) return;
    }
  };

  space.budget.attempt(steps, () => {
    for (const grow of [false, true]) if (best.messages !== target) search(NONE, [], grow);
  });
  return best;
}

/** Whether these share no key, and leave room for one. */
function hasOneKeyLeft(chosen: readonly Branch[]): boolean {
  const keys = chosen.reduce((sum, branch) => sum + keyCount(branch), 0);
  return chosen.length > 1 && keys === FILTER_LIMITS.policyKeys - 1 && keys === minKeys(chosen);
}

/** The most that a branch inside a set can weigh, if it tests a single header. */
function heaviestOneKey(space: Space, inside: MessageSet): number {
  const outside = space.diagrams.minus(ALL, inside);
  return Math.max(...space.axes.map((axis) => space.diagrams.minus(ALL, space.project(outside, axis)).weight));
}

function firstFew<T>(items: readonly T[], count: number, wanted: (item: T) => boolean): T[] {
  const found: T[] = [];
  for (const item of items) if (found.length < count && wanted(item)) found.push(item);
  return found;
}

function candidates(space: Space, terms: TermBuilder, left: MessageSet, grow: boolean): Branch[] {
  const boxes = space.boxes(left, MAX_BOXES);
  const distinct = new Map<MessageSet, Branch>();
  const add = (box: Box): void => {
    const branch: Term[] = [];
    for (const axis of space.axes) branch.push(terms.within(axis, box[branch.length] as MessageSet));
    distinct.set(branchSet(space, branch), branch);
  };
  boxes.forEach(add);
  for (const box of grow ? boxes.slice(0, MAX_BOXES_EXPANDED) : []) {
    for (let first = 0; first < box.length; first++)
      if (box[first] !== ALL) add(expand(space, terms, box, left, first));
  }
  distinct.delete(NONE);
  return [...distinct.values()];
}

/** Widens a box along each axis in turn, as far as it stays inside the set. It is how two boxes come to share a branch. */
function expand(space: Space, terms: TermBuilder, box: Box, inside: MessageSet, first: number): Box {
  const { diagrams } = space;
  const sets = box.slice();
  for (let turn = 0; turn < box.length; turn++) {
    const at = (first + turn) % box.length;
    if (box[at] === ALL) continue;
    const axis = space.axes[at] as Axis;
    sets[at] = ALL;
    const outside = diagrams.minus(diagrams.intersection(sets), inside);
    sets[at] = terms.within(axis, diagrams.minus(ALL, space.project(outside, axis))).messages;
    if (sets[at] === NONE) break;
  }
  return sets;
}

/** Shortens the longest list of a branch until the branch has no more combinations than there is room for. */
function trim(space: Space, terms: TermBuilder, branch: Branch, room: number): Branch | undefined {
  const total = combinations(branch);
  if (total <= room) return branchWeight(branch) > 0 ? branch : undefined;
  const size = Math.max(...branch.map((term) => term.size));
  // In the body scope, depth alone can use up the room.
  if (size === 1) return undefined;
  const at = branch.findIndex((term) => term.size === size);
  const max = Math.max(1, Math.floor((room * size) / total));
  const shorter = terms.within(space.axes[at] as Axis, branch[at]?.messages as MessageSet, max);
  return trim(space, terms, branch.with(at, shorter), room);
}

function combinations(branch: Branch): number {
  return branch.reduce((product, { size, path }) => product * size * Math.max(1, path.length), 1);
}
