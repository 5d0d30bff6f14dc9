// Makes first-match order explicit: for each rule, the messages that get as far as it and match it.

import type { Rule } from '../routes/table';
import { append } from '../util/collections';
import { ALL, type MessageSet, NONE } from './diagram';
import type { Space } from './space';

export interface Reach {
  readonly rule: Rule;
  /** A superset of the messages for which `when` holds. */
  readonly when: MessageSet;
  /** A superset of the messages that the rule can get. If it is empty, the rule is dead. */
  readonly possible: MessageSet;
  /** Messages that the rule is sure to get. A message that an earlier `test` sees is not among them, as the test may pass or throw. */
  readonly certain: MessageSet;
  /** The earlier rules that take some of its messages. */
  readonly shadowedBy: readonly Rule[];
  /** False where the step budget ran out, and the sets above are only bounds. */
  readonly exact: boolean;
}

/** A rule that can keep a message from later ones, with the span of its cells on the first few axes. */
interface Blocker {
  readonly position: number;
  readonly reach: Reach;
  readonly spans: readonly number[];
  /** False where `when` is only a bound. */
  readonly known: boolean;
}

const STEPS_PER_RULE = 1_000_000;
const STEPS_PER_TABLE = 10_000_000;
const SPANNED_AXES = 6;
const MAX_INDEXED_CELLS = 64;

export function reachOf(space: Space, rules: readonly Rule[]): Reach[] {
  const { budget, diagrams } = space;
  const blockers = new Blockers();
  return budget.share(STEPS_PER_TABLE, () =>
    rules.map((rule, position) => {
      const shape = budget.attempt(STEPS_PER_RULE, () => shapeOf(space, rule));
      const { when, spans, cells } = shape ?? { when: ALL, spans: [], cells: undefined };
      const exact =
        shape &&
        diagrams.sweeping(
          () => budget.attempt(STEPS_PER_RULE, () => subtract(space, rule, when, blockers.near(spans, cells))),
          (found) => (found ? [found.possible, found.certain] : []),
        );
      const reach = exact ?? { rule, when, possible: when, certain: NONE, shadowedBy: [], exact: false };
      if ((!rule.continues || rule.test) && reach.possible !== NONE) {
        blockers.add({ position, reach, spans, known: shape !== undefined }, cells);
      }
      return reach;
    }),
  );
}

function shapeOf(space: Space, rule: Rule): { when: MessageSet; spans: number[]; cells: number[] | undefined } {
  const when = space.matching(rule.clauses);
  const runs = space.axes
    .slice(0, SPANNED_AXES)
    .map((axis) => space.diagrams.runs(space.project(when, axis), axis.level));
  const spans = runs.flatMap((each) => [each[0]?.[0] ?? 0, each.at(-1)?.[1] ?? 0]);
  const [top = []] = runs;
  if (top.reduce((count, [from, to]) => count + to - from, 0) > MAX_INDEXED_CELLS)
    return { when, spans, cells: undefined };
  return { when, spans, cells: top.flatMap(([from, to]) => Array.from({ length: to - from }, (_, at) => from + at)) };
}

function subtract(space: Space, rule: Rule, when: MessageSet, blockers: readonly Blocker[]): Reach {
  const { diagrams } = space;
  const shadowedBy: Rule[] = [];
  let possible = when;
  for (const { reach, known } of blockers) {
    if (possible === NONE) break;
    if (reach.rule.test || !known) continue;
    const rest = diagrams.minus(possible, reach.when);
    if (rest !== possible) shadowedBy.push(reach.rule);
    possible = rest;
  }
  const uncertain = blockers.filter(({ reach, known }) => reach.rule.test || !known);
  const certain = rule.test ? NONE : uncertain.reduce((rest, { reach }) => diagrams.minus(rest, reach.when), possible);
  return {
    rule,
    when,
    possible,
    certain,
    shadowedBy,
    exact: possible === NONE || uncertain.every(({ known }) => known),
  };
}

/** Finds the earlier rules that may overlap one, without comparing all pairs: narrow rules are indexed by their cells. */
class Blockers {
  private readonly all: Blocker[] = [];
  private readonly wide: Blocker[] = [];
  private readonly byCell = new Map<number, Blocker[]>();

  add(blocker: Blocker, cells: readonly number[] | undefined): void {
    this.all.push(blocker);
    if (!cells) this.wide.push(blocker);
    for (const cell of cells ?? []) append(this.byCell, cell, blocker);
  }

  near(spans: readonly number[], cells: readonly number[] | undefined): Blocker[] {
    const lists = cells ? [this.wide, ...cells.map((cell) => this.byCell.get(cell) ?? [])] : [this.all];
    const scanned = lists.reduce((count, list) => count + list.length, 0) < this.all.length ? lists : [this.all];
    const found = scanned.flatMap((list) => list.filter((blocker) => spansMeet(blocker.spans, spans)));
    return scanned.length === 1 ? found : [...new Set(found)].sort((a, b) => a.position - b.position);
  }
}

function spansMeet(a: readonly number[], b: readonly number[]): boolean {
  for (let at = 0; at < a.length; at += 2) {
    if ((a[at] as number) >= (b[at + 1] as number) || (b[at] as number) >= (a[at + 1] as number)) return false;
  }
  return true;
}
