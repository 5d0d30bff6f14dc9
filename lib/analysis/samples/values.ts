// Values of one header that are worth trying for a set of messages, the most natural first.

import type { Axis } from '../../compiler/axis';
import { BooleanAxis } from '../../compiler/boolean-axis';
import type { MessageSet } from '../../compiler/diagram';
import { ListAxis } from '../../compiler/list-axis';
import type { NumberAxis } from '../../compiler/number-axis';
import type { Constraint } from '../../compiler/pattern-levels';
import { StringAxis } from '../../compiler/string-axis';
import { breaksFilters } from '../../routes/attributes';
import type { FieldValue, Value } from '../../routes/table';
import { lowerBound } from '../../util/collections';
import { lists } from './lists';
import type { StringGuesses } from './string-guesses';

/** The cells of a run are alike to the set, so a few of each kind are enough. */
const CELLS_PER_RUN = 4;
const PATHS_PER_CELL = 12;

export function valuesFor(axis: Axis, messages: MessageSet, guesses: StringGuesses): Iterable<FieldValue> {
  if (axis instanceof ListAxis) return lists(axis, messages, guesses);
  if (axis instanceof BooleanAxis) return [true, false];
  return axis instanceof StringAxis ? strings(axis, messages, guesses) : numbers(axis as NumberAxis, messages);
}

function* strings(axis: StringAxis, messages: MessageSet, guesses: StringGuesses): Generator<string> {
  const { texts } = axis.strings;
  const { known, named, open, awkward } = cellsByKind(axis);
  function* literals(wanted: readonly number[]): Generator<string> {
    for (const [cell] of someCells(axis, messages, wanted)) yield texts[cell - 1] as string;
  }

  yield* literals(known);
  yield* literals(named);
  for (const [cell, rest] of someCells(axis, messages, open)) {
    let paths = 0;
    for (const constraints of constraintPaths(axis, rest)) {
      yield* guesses.of(texts[cell - 1] as string, constraints);
      if (++paths === PATHS_PER_CELL) break;
    }
  }
  yield* literals(awkward);
}

type Kind = 'known' | 'named' | 'open' | 'awkward';
const sorted = new WeakMap<Axis, Record<Kind, number[]>>();

/** Sorted once for a header, so that a sample does not cost a pass over all its known values. */
function cellsByKind(axis: Axis): Record<Kind, number[]> {
  const found = sorted.get(axis);
  if (found) return found;
  const known = new Set(axis.header.known);
  const cells: Record<Kind, number[]> = { known: [], named: [], open: [], awkward: [] };
  for (let cell = 1; cell < axis.diagrams.cellCount(axis.level); cell++) {
    const value = literalOf(axis, cell);
    if (value === undefined) cells.open.push(cell);
    else if (typeof value === 'string' && breaksFilters(value)) cells.awkward.push(cell);
    else cells[known.has(value) ? 'known' : 'named'].push(cell);
  }
  sorted.set(axis, cells);
  return cells;
}

function literalOf(axis: Axis, cell: number): Value | undefined {
  if (axis instanceof StringAxis) return axis.strings.isLiteral[cell - 1] ? axis.strings.text(cell - 1) : undefined;
  return cell % 2 === 0 ? (axis as NumberAxis).points[cell / 2 - 1] : undefined;
}

/** The ways through a header's further levels, as the constraints that each asks for. Those that ask least come first. */
function* constraintPaths(axis: StringAxis, messages: MessageSet): Generator<NonNullable<Constraint>[]> {
  const queues: [MessageSet, NonNullable<Constraint>[]][][] = [[[messages, []]]];
  const visits = new Map<MessageSet, number>();
  for (let asked = 0; asked < queues.length; asked++) {
    for (const [node, constraints] of queues[asked] ?? []) {
      if (node.level >= axis.end) {
        yield constraints;
        continue;
      }
      visits.set(node, (visits.get(node) ?? 0) + 1);
      if ((visits.get(node) as number) > CELLS_PER_RUN) continue;
      for (const [from, to, child] of axis.diagrams.lazyRuns(node, node.level)) {
        for (let cell = from; cell < Math.min(to, from + 2); cell++) {
          const constraint = axis.patternLevels.constraintOf(node.level, cell);
          const next = constraint ? [...constraints, constraint] : constraints;
          queues[next.length] ??= [];
          queues[next.length]?.push([child, next]);
        }
      }
    }
  }
}

/** A number that the table names comes first: a bound says more than a number near it. */
function* numbers(axis: NumberAxis, messages: MessageSet): Generator<number> {
  const pointOf = (cell: number): number => axis.points[cell / 2 - 1] as number;
  const { known, named, open } = cellsByKind(axis);
  for (const cells of [known, named]) for (const [cell] of someCells(axis, messages, cells)) yield pointOf(cell);
  for (const [cell] of someCells(axis, messages, open)) {
    const [low = -Infinity, high = Infinity] = [pointOf(cell - 1), pointOf(cell + 1)];
    const guesses = [Math.floor(low) + 1, Math.ceil(high) - 1, low / 2 + high / 2, 2 * low, 2 * high, 1, 0, 1e9, -1e9];
    yield* guesses.filter((guess) => low < guess && guess < high).map((guess) => guess + 0);
  }
}

function* someCells(axis: Axis, messages: MessageSet, wanted: readonly number[]): Generator<[number, MessageSet]> {
  for (const [from, to, child] of axis.diagrams.lazyRuns(messages, axis.level)) {
    const first = lowerBound(wanted, from);
    for (const cell of wanted.slice(first, first + CELLS_PER_RUN)) if (cell < to) yield [cell, child];
  }
}
