// What a change of table does: which messages move, which queues come and go, and the risks while it settles.

import type { Compilation } from '../../compiler/compilation';
import { ListLimiter } from '../list-limiter';
import { Comparison, type Side } from './comparison';
import { type Move, movesOf } from './moves';
import { lossesOf, type Risk, repeatsOf } from './settling';

export interface Difference {
  /** Whether some message moves, or may. */
  readonly moved: boolean;
  readonly moves: readonly Move[];
  /** Whether `moves` accounts for every message that moves. */
  readonly complete: boolean;
  readonly queuesAdded: readonly string[];
  readonly queuesRemoved: readonly string[];
  readonly routesAdded: readonly string[];
  readonly routesRemoved: readonly string[];
  readonly routesChanged: readonly string[];
  readonly repeated: readonly Risk[];
  readonly lostWithoutNet: readonly Risk[];
  /** Sentences in Markdown. */
  readonly notes: readonly string[];
  readonly omitted: Readonly<Record<string, number>>;
}

export function diffTables(oldCompiled: Compilation, newCompiled: Compilation, max: number): Difference {
  const comparison = new Comparison(oldCompiled, newCompiled);
  const limiter = new ListLimiter(max);
  const { moves, truncatedBy } = movesOf(comparison, max);
  const [oldRoutes, newRoutes] = [signaturesByName(comparison.before), signaturesByName(comparison.after)];
  const only = (own: ReadonlyMap<string, unknown>, other: ReadonlyMap<string, unknown>): string[] =>
    [...own.keys()].filter((name) => !other.has(name));
  const changed = [...newRoutes].flatMap(([name, now]) => ((oldRoutes.get(name) ?? now) === now ? [] : name));
  return {
    moved: moves.length > 0 || truncatedBy !== undefined,
    moves,
    complete: truncatedBy === undefined,
    queuesAdded: limiter.take('queuesAdded', only(newCompiled.destinations, oldCompiled.destinations)),
    queuesRemoved: limiter.take('queuesRemoved', only(oldCompiled.destinations, newCompiled.destinations)),
    routesAdded: limiter.take('routesAdded', only(newRoutes, oldRoutes)),
    routesRemoved: limiter.take('routesRemoved', only(oldRoutes, newRoutes)),
    routesChanged: limiter.take('routesChanged', changed),
    repeated: repeatsOf(comparison, limiter),
    lostWithoutNet: lossesOf(comparison, limiter),
    notes: [...(truncatedBy ? [TRUNCATION_NOTES[truncatedBy]] : []), ...notesOn(comparison)],
    omitted: limiter.omitted,
  };
}

const TRUNCATION_NOTES = {
  limit: 'More messages move than are listed. Raise `--limit` to see them.',
  work: 'The tables are too complex to compare in full, so messages that are not listed may move, or be at risk, too.',
};

function signaturesByName({ rules, signatures }: Side): Map<string, string | undefined> {
  return new Map(rules.map(({ name }, at) => [name, signatures[at]]));
}

function notesOn({ before, after, retyped }: Comparison): string[] {
  const [old, now] = [before.compiled.table, after.compiled.table];
  const declared = now.headers.filter(({ name }) => !old.headers.some((header) => header.name === name));
  const notes = [
    ...retyped.map((name) => `\`${name}\` changes type. A message with the old type will be unmatched.`),
    ...declared.map(
      ({ name, type }) =>
        `\`${name}\` is now declared a ${type}. A message in which it has another type will be unmatched.`,
    ),
  ];
  if (old.typeHeader !== now.typeHeader) notes.push(`The Unroutable metric will be labelled by \`${now.typeHeader}\`.`);
  if ([old, now].every(({ rules }) => rules.some(({ test }) => test))) {
    notes.push(
      'Test functions are compared by their text. A change in a constant or function that one uses is not seen.',
    );
  }
  return notes;
}
