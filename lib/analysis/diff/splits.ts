// A message that both tables split stays in its place, but its parts can still change.

import type { Diagrams } from '../../compiler/diagram';
import type { Reach } from '../../compiler/reach';
import type { Split } from '../../routes/table';

/** The same for two splits that give the same parts. */
export function splitSignature({ path, set }: Split): string {
  const settings = set.map(({ field: _, ...setting }) => JSON.stringify(setting));
  return JSON.stringify([path, settings.sort()]);
}

/** The routes of the new table that split some message otherwise than the old table did. */
export function changedSplits(diagrams: Diagrams, before: readonly Reach[], after: readonly Reach[]): string[] {
  const splitsOf = (reaches: readonly Reach[]): (Reach & { signature: string })[] =>
    reaches.flatMap((reach) => (reach.rule.split ? { ...reach, signature: splitSignature(reach.rule.split) } : []));
  const old = splitsOf(before);
  return splitsOf(after)
    .filter((now) =>
      old.some((was) => was.signature !== now.signature && diagrams.intersects(was.possible, now.possible)),
    )
    .map(({ rule }) => rule.name);
}
