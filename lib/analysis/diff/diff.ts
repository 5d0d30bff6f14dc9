// What a change of table does: which messages move, which queues come and go, and the risks while it settles.

import type { Compilation } from '../../compiler/compilation';
import { pathText } from '../../routes/split';
import { type Field, typeName } from '../../routes/table';
import { append } from '../../util/collections';
import { ListLimiter } from '../list-limiter';
import { locationOf } from '../samples/locations';
import { Comparison, type Side } from './comparison';
import { code } from './markdown';
import { type Move, movesOf } from './moves';
import { deployWarnings, type ScopeChange, scopeChangesOf } from './scopes';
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
  /** The routes whose parts change, for a message that both tables split. */
  readonly splitsChanged: readonly string[];
  readonly repeated: readonly Risk[];
  readonly lostWithoutNet: readonly Risk[];
  readonly scopeChanges: readonly ScopeChange[];
  /** What would fail the deploy, and what to do. In Markdown. */
  readonly warnings: readonly string[];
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
  const { changedSplits } = comparison.placement;
  const scopeChanges = scopeChangesOf(comparison);
  return {
    moved: moves.length > 0 || changedSplits.length > 0 || truncatedBy !== undefined,
    moves,
    complete: truncatedBy === undefined,
    queuesAdded: limiter.take('queuesAdded', only(newCompiled.destinations, oldCompiled.destinations)),
    queuesRemoved: limiter.take('queuesRemoved', only(oldCompiled.destinations, newCompiled.destinations)),
    routesAdded: limiter.take('routesAdded', only(newRoutes, oldRoutes)),
    routesRemoved: limiter.take('routesRemoved', only(oldRoutes, newRoutes)),
    routesChanged: limiter.take('routesChanged', changed),
    splitsChanged: limiter.take('splitsChanged', changedSplits),
    repeated: repeatsOf(comparison, limiter),
    lostWithoutNet: lossesOf(comparison, limiter),
    scopeChanges: limiter.take('scopeChanges', scopeChanges),
    warnings: deployWarnings(comparison, scopeChanges),
    notes: [...(truncatedBy ? [TRUNCATION_NOTES[truncatedBy]] : []), ...notesOn(comparison)],
    omitted: limiter.omitted,
  };
}

const TRUNCATION_NOTES = {
  limit: 'More messages move than are listed. Raise `--limit` to see them.',
  work: 'The tables are too complex to compare in full, so messages that are not listed may move, or be at risk, too.',
};

function signaturesByName({ rules, signatures }: Side): Map<string, string> {
  const byName = new Map<string, string[]>();
  for (const [at, { name }] of rules.entries()) append(byName, name, signatures[at] as string);
  // A slip route has a rule for each stop, in an order that means nothing.
  return new Map([...byName].map(([name, own]) => [name, own.sort().join()]));
}

function notesOn({ before, after, retyped }: Comparison): string[] {
  const [old, now] = [before.compiled.table, after.compiled.table];
  const relocated = now.headers.flatMap((field) => {
    const was = old.headers.find(({ name }) => name === field.name);
    return was && locationOf(was) !== locationOf(field) ? { was, field } : [];
  });
  const declared = now.headers.filter(
    (field) => !old.headers.some((was) => was.name === field.name || locationOf(was) === locationOf(field)),
  );
  const notes = [
    ...retyped.map((name) => `\`${name}\` changes type. A message with the old type will be unmatched.`),
    ...relocated.map(
      ({ was, field }) =>
        `\`${field.name}\` moves from ${sourceName(was)} to ${sourceName(field)}. Producers must send it in both places until the change has settled.`,
    ),
    ...declared.map(
      (field) =>
        `\`${field.name}\` is now declared a ${typeName(field)}. A message in which it has another type will be unmatched.`,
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

function sourceName({ source }: Field): string {
  if (source.kind !== 'body') return source.kind === 'subject' ? 'the subject' : 'an attribute';
  return code(pathText(source.path));
}
