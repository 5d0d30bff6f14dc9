// `dev` has no props to read groups from, so it chooses them.

import type { Runtime } from '../../local/runtime';

/** Both for the router's own stack, which is number 0, and for each group. */
const DESTINATIONS_PER_STACK = 50;

/** By destination, the number of its stack. */
type Placement = ReadonlyMap<string, number>;

/** A destination stays where it was, as moving it would replace its queue. A new one takes the first free place. */
export function placeDestinations(names: readonly string[], before: Placement = new Map()): Placement {
  const placement = new Map<string, number>();
  const isFull = (stack: number): boolean =>
    [...placement.values()].filter((each) => each === stack).length >= DESTINATIONS_PER_STACK;
  for (const [name, stack] of before) if (names.includes(name) && !isFull(stack)) placement.set(name, stack);
  let stack = 0;
  for (const name of names.filter((each) => !placement.has(each))) {
    while (isFull(stack)) stack++;
    placement.set(name, stack);
  }
  return placement;
}

const placements = new WeakMap<Runtime, Placement>();

/** By destination, its group on this runtime. */
export function chooseGroups(runtime: Runtime, names: readonly string[]): Map<string, string | undefined> {
  const before = [...(placements.get(runtime) ?? [])];
  const placement = placeDestinations(names, new Map(before));
  // Those that left are remembered last: if this table fails to deploy, they are still there.
  placements.set(runtime, new Map([...placement, ...before.filter(([name]) => !placement.has(name))]));
  return new Map([...placement].map(([name, stack]) => [name, stack === 0 ? undefined : String(stack)]));
}
