// The fallback's policy with the safety net off: every message that needs the router Lambda, and as few others as SNS's
// limits allow. It starts from many narrow branches, and merges them or drops keys until they fit.

import { FILTER_LIMITS } from '../filter/limits';
import { type Branch, branchWeight, type Cover, coverOf, fits, keyCount } from './branches';
import { ALL, type MessageSet, NONE } from './diagram';
import type { Box, Space } from './space';
import type { TermBuilder } from './terms';

const MAX_PARTS = 12;
const MAX_BOXES = 200;
/** One long list can use up the combinations that other branches need, so shorter ones are tried too. */
const LIST_LENGTHS = [FILTER_LIMITS.policyCombinations, 100, 25];

/** When the steps run out, the best cover found so far stands. At worst that is no filter at all. */
export function outerCover(space: Space, terms: TermBuilder, target: MessageSet, steps: number): Cover {
  if (target === NONE) return { policy: undefined, messages: NONE };
  let best: Cover = { policy: {}, messages: ALL };
  const offer = (branches: readonly Branch[]): boolean => {
    if (!fits(space, branches)) return false;
    if (totalWeight(branches) < best.messages.weight * (1 - 1e-9)) best = coverOf(space, branches);
    return true;
  };

  space.budget.attempt(steps, () => {
    for (const start of startingPoints(space, target)) {
      for (const max of LIST_LENGTHS) {
        const widen = (box: Box): Branch =>
          space.axes.map((axis, at) => terms.covering(axis, box[at] as MessageSet, max));
        mergeUntilAccepted(space, start, widen, offer);
        if (best.messages === target) return;
        if (start.every((box) => widen(box).every(({ size }) => size <= 10))) break;
      }
    }
  });
  return best;
}

/** The set's hull, its own boxes if they are few, and then for each header a hull for each group of its values. */
function* startingPoints(space: Space, target: MessageSet): Generator<Box[]> {
  const { diagrams } = space;
  const hull = (messages: MessageSet): Box => space.axes.map((axis) => space.project(messages, axis));
  const whole = hull(target);
  yield [whole];
  const boxes = space.boxes(target, MAX_BOXES);
  if (boxes.length <= MAX_PARTS) yield boxes;

  for (const [at, values] of whole.entries()) {
    let groups = [values];
    for (const set of new Set(boxes.map((box) => box[at] as MessageSet))) {
      groups = groups.flatMap((group) => [diagrams.and(group, set), diagrams.minus(group, set)]);
      groups = groups.filter((group) => group !== NONE);
    }
    if (groups.length === 1) continue;
    const saving = (box: Box): number => (box[at] as MessageSet).weight - box.reduce((all, set) => all * set.weight, 1);
    const hulls = groups.map((group) => hull(diagrams.and(target, group))).sort((a, b) => saving(b) - saving(a));
    const rest = hulls.splice(MAX_PARTS - 1);
    yield rest.length === 0 ? hulls : [...hulls, rest.reduce((a, b) => joined(space, a, b))];
  }
}

/** Makes the cheapest change that simplifies the branches, again and again, until they are accepted. */
function mergeUntilAccepted(
  space: Space,
  start: readonly Box[],
  widen: (box: Box) => Branch,
  offer: (branches: readonly Branch[]) => boolean,
): void {
  interface Part {
    readonly box: Box;
    readonly branch: Branch;
  }
  // Widening can make branches overlap, and overlapping branches lose matches, so those become one.
  const add = (parts: readonly Part[], box: Box): Part[] => {
    const branch = widen(box);
    const met = parts.find((part) =>
      part.branch.every((term, at) => space.diagrams.intersects(term.messages, branch[at]?.messages as MessageSet)),
    );
    return met ? add(without(parts, met), joined(space, met.box, box)) : [...parts, { box, branch }];
  };
  const branchesOf = (parts: readonly Part[]): Branch[] => parts.map(({ branch }) => branch);
  const keys = (branches: readonly Branch[]): number => branches.reduce((sum, branch) => sum + keyCount(branch), 0);

  let parts = start.reduce<Part[]>(add, []);
  while (!offer(branchesOf(parts))) {
    const changes = parts.flatMap((part, position) => {
      const others = without(parts, part);
      return [
        ...parts.slice(0, position).map((other) => add(without(others, other), joined(space, part.box, other.box))),
        ...part.box.flatMap((set, at) => (set === ALL ? [] : [add(others, part.box.with(at, ALL))])),
      ];
    });
    const scored = changes.map((change) => {
      const branches = branchesOf(change);
      offer(branches);
      return { change, score: totalWeight(branches) * (1 + 1e-6 * keys(branches)) };
    });
    parts = scored.reduce((a, b) => (b.score < a.score ? b : a)).change;
  }
}

function joined(space: Space, a: Box, b: Box): Box {
  return a.map((set, at) => space.diagrams.or(set, b[at] as MessageSet));
}

function without<T>(items: readonly T[], item: T): T[] {
  return items.filter((other) => other !== item);
}

function totalWeight(branches: readonly Branch[]): number {
  return branches.reduce((sum, branch) => sum + branchWeight(branch), 0);
}
