// Values of one header that are worth trying for a set of messages, the most natural first.

import type { Axis } from '../../compiler/axis';
import type { MessageSet } from '../../compiler/diagram';
import type { NumberAxis } from '../../compiler/number-axis';
import type { Constraint } from '../../compiler/pattern-levels';
import { StringAxis } from '../../compiler/string-axis';
import { breaksFilters } from '../../routes/attributes';
import type { Value } from '../../routes/table';
import type { StringGuesses } from './string-guesses';

/** The cells of a run are alike to the set, so a few of each kind are enough. */
const CELLS_PER_RUN = 4;
const PATHS_PER_CELL = 12;

export function valuesFor(axis: Axis, messages: MessageSet, guesses: StringGuesses): Iterable<Value> {
  return axis instanceof StringAxis ? strings(axis, messages, guesses) : numbers(axis as NumberAxis, messages);
}

function* strings(axis: StringAxis, messages: MessageSet, guesses: StringGuesses): Generator<string> {
  const { texts, isLiteral } = axis.strings;
  const cells = (wanted: (text: string, literal: boolean) => boolean): Iterable<[number, MessageSet]> =>
    someCells(axis, messages, (cell) => wanted(texts[cell - 1] ?? '', !!isLiteral[cell - 1]));
  function* literals(wanted: (text: string) => boolean): Generator<string> {
    for (const [cell] of cells((text, literal) => literal && wanted(text))) yield texts[cell - 1] as string;
  }

  yield* literals((text) => axis.known.has(text) && !breaksFilters(text));
  yield* literals((text) => !axis.known.has(text) && !breaksFilters(text));
  for (const [cell, rest] of cells((_, literal) => !literal)) {
    let paths = 0;
    for (const constraints of constraintPaths(axis, rest)) {
      yield* guesses.of(texts[cell - 1] as string, constraints);
      if (++paths === PATHS_PER_CELL) break;
    }
  }
  yield* literals(breaksFilters);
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
  const cells = (wanted: (cell: number) => boolean): Iterable<[number, MessageSet]> =>
    someCells(axis, messages, wanted);
  const pointOf = (cell: number): number => axis.points[cell / 2 - 1] as number;
  const known = new Set(axis.header.known);
  for (const [cell] of cells((each) => each % 2 === 0 && known.has(pointOf(each)))) yield pointOf(cell);
  for (const [cell] of cells((each) => each % 2 === 0)) yield pointOf(cell);
  for (const [cell] of cells((each) => each % 2 === 1)) {
    const [low = -Infinity, high = Infinity] = [pointOf(cell - 1), pointOf(cell + 1)];
    const guesses = [Math.floor(low) + 1, Math.ceil(high) - 1, low / 2 + high / 2, 2 * low, 2 * high, 1, 0, 1e9, -1e9];
    yield* guesses.filter((guess) => low < guess && guess < high).map((guess) => guess + 0);
  }
}

function* someCells(
  axis: Axis,
  messages: MessageSet,
  wanted: (cell: number) => boolean,
): Generator<[number, MessageSet]> {
  for (const [from, to, child] of axis.diagrams.lazyRuns(messages, axis.level)) {
    for (let cell = Math.max(from, 1), taken = 0; cell < to && taken < CELLS_PER_RUN; cell++) {
      if (!wanted(cell)) continue;
      taken++;
      yield [cell, child];
    }
  }
}
