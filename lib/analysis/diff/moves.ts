// The messages that change place between two tables, grouped by the places that they leave and reach.

import { NONE } from '../../compiler/diagram';
import type { Rule } from '../../routes/table';
import type { Match } from '../../routes/types';
import { MixedSpace } from '../mixed-space';
import type { Sample } from '../samples/sample';
import type { Comparison, Shift, Side } from './comparison';
import { placesOf } from './places';

export interface Move {
  readonly leaves: readonly string[];
  readonly reaches: readonly string[];
  /** `null` where none was found. Then there may be no such message. */
  readonly sample: Sample | null;
  /** What each table does with the sample. */
  readonly before?: Match;
  readonly after?: Match;
}

const STEPS = 20_000_000;
const RULES_SAMPLED = 100;

/** `truncatedBy` is `limit` if there are more groups, and `work` if the tables are too complex to compare in full. */
export function movesOf(comparison: Comparison, max: number): { moves: Move[]; truncatedBy?: 'limit' | 'work' } {
  const { mixed, placement } = comparison;
  const { budget, diagrams } = mixed.space;
  const moves: Move[] = [];
  let shifts = placement.shifts;

  const ended = budget.attempt(STEPS, () => {
    while (shifts.length > 0 && moves.length < max) {
      // Narrowing by each shift that it meets leaves messages that are in all of those, and in no other.
      let group = (shifts[0] as Shift).messages;
      const met = shifts.filter(({ messages }) => {
        const both = diagrams.and(group, messages);
        if (both !== NONE) group = both;
        return both !== NONE;
      });
      const places = (way: Shift['way']): string[] =>
        met.flatMap((shift) => (shift.way === way ? shift.place : [])).sort();
      const move = { leaves: places('leaves'), reaches: places('reaches'), sample: null };
      const sample = mixed.find(group, (each) => keyOf(moveOf(comparison, each)) === keyOf(move));
      moves.push(sample ? moveOf(comparison, sample) : move);
      const taken = new Set(met);
      shifts = shifts
        .map((shift) => (taken.has(shift) ? { ...shift, messages: diagrams.minus(shift.messages, group) } : shift))
        .filter(({ messages }) => messages !== NONE);
    }
    return true;
  });

  const truncatedBy = !ended || !placement.exact ? 'work' : shifts.length > 0 ? 'limit' : undefined;
  const all = truncatedBy === 'work' ? [...moves, ...movesByRule(comparison)] : moves;
  const confirmedFirst = all.toSorted((a, b) => Number(!a.sample) - Number(!b.sample));
  const distinct = new Map<string, Move>();
  for (const move of confirmedFirst) if (!distinct.has(keyOf(move))) distinct.set(keyOf(move), move);
  return { moves: [...distinct.values()].slice(0, max), truncatedBy };
}

/** Where the tables are too complex to compare whole, each changed rule alone can still suggest messages to try. */
function movesByRule(comparison: Comparison): Move[] {
  const { before, after } = comparison;
  const changed = (side: Side, other: Side): { side: Side; rule: Rule }[] => {
    const kept = new Set(other.signatures);
    return side.rules.flatMap((rule, at) => (kept.has(side.signatures[at] as string) ? [] : { side, rule }));
  };
  const rules = [changed(after, before), changed(before, after)].flatMap((some) => some.slice(0, RULES_SAMPLED / 2));
  return rules.flatMap(({ side: { compiled }, rule: { clauses } }) => {
    const headers = compiled.table.headers.map((header) => ({ ...header, known: [] }));
    const mixed = new MixedSpace({ headers, typeHeader: compiled.table.typeHeader, clauses, filters: [] });
    const messages = mixed.space.budget.attempt(STEPS / RULES_SAMPLED, () => mixed.space.matching(clauses)) ?? NONE;
    const sample = mixed.find(messages, (each) => keyOf(moveOf(comparison, each)) !== STAYS);
    return sample ? moveOf(comparison, sample) : [];
  });
}

export function moveOf(comparison: Comparison, sample: Sample): Move {
  const [before, after] = [comparison.before.match(sample), comparison.after.match(sample)];
  const only = (own: Match, other: Match): string[] => {
    const shared = new Set(placesOf(other));
    return placesOf(own)
      .filter((place) => !shared.has(place))
      .sort();
  };
  return { leaves: only(before, after), reaches: only(after, before), sample, before, after };
}

function keyOf({ leaves, reaches }: Move): string {
  return `${leaves} > ${reaches}`;
}

const STAYS = keyOf({ leaves: [], reaches: [], sample: null });
