// Values of one header that are worth trying for a set of messages, the most natural first.

import type { Axis } from '../../compiler/axis';
import { NONE, type Region, type Run } from '../../compiler/diagram';
import type { NumberAxis } from '../../compiler/number-axis';
import type { Trait } from '../../compiler/open-levels';
import { StringAxis } from '../../compiler/string-axis';
import { breaksFilters } from '../../routes/attributes';
import type { Value } from '../../routes/table';
import type { StringGuesses } from './string-guesses';

/** The cells of a run are alike to the set, so a few of each kind are enough. */
const CELLS_PER_RUN = 4;
const PATHS_PER_CELL = 12;

export function valuesFor(axis: Axis, region: Region, guesses: StringGuesses): Iterable<Value> {
  return axis instanceof StringAxis ? strings(axis, region, guesses) : numbers(axis as NumberAxis, region);
}

function* strings(axis: StringAxis, region: Region, guesses: StringGuesses): Generator<string> {
  const { texts, isLiteral } = axis.strings;
  const cells = (wanted: (text: string, literal: boolean) => boolean): Iterable<[number, Region]> =>
    someCells(region, axis.level, texts.length + 1, (cell) => wanted(texts[cell - 1] ?? '', !!isLiteral[cell - 1]));
  function* literals(wanted: (text: string) => boolean): Generator<string> {
    for (const [cell] of cells((text, literal) => literal && wanted(text))) yield texts[cell - 1] as string;
  }

  yield* literals((text) => axis.known.has(text) && !breaksFilters(text));
  yield* literals((text) => !axis.known.has(text) && !breaksFilters(text));
  for (const [cell, rest] of cells((_, literal) => !literal)) {
    let paths = 0;
    for (const traits of traitPaths(axis, rest)) {
      yield* guesses.of(texts[cell - 1] as string, traits);
      if (++paths === PATHS_PER_CELL) break;
    }
  }
  yield* literals(breaksFilters);
}

/** The ways through a header's further levels, as the traits that each asks for. Those that ask least come first. */
function* traitPaths(axis: StringAxis, region: Region): Generator<NonNullable<Trait>[]> {
  const queues: [Region, NonNullable<Trait>[]][][] = [[[region, []]]];
  const visits = new Map<Region, number>();
  for (let asked = 0; asked < queues.length; asked++) {
    for (const [node, traits] of queues[asked] ?? []) {
      if (node.level >= axis.end) {
        yield traits;
        continue;
      }
      visits.set(node, (visits.get(node) ?? 0) + 1);
      if ((visits.get(node) as number) > CELLS_PER_RUN) continue;
      for (const [from, to, kid] of runsOf(node, node.level, axis.cellCount(node.level))) {
        for (let cell = from; cell < Math.min(to, from + 2); cell++) {
          const trait = axis.open.traitOf(node.level, cell);
          const next = trait ? [...traits, trait] : traits;
          queues[next.length] ??= [];
          queues[next.length]?.push([kid, next]);
        }
      }
    }
  }
}

/** A number that the table names comes first: a bound says more than a number near it. */
function* numbers({ points, level, header }: NumberAxis, region: Region): Generator<number> {
  const cells = (wanted: (cell: number) => boolean): Iterable<[number, Region]> =>
    someCells(region, level, 2 * points.length + 2, wanted);
  const pointOf = (cell: number): number => points[cell / 2 - 1] as number;
  const known = new Set(header.known);
  for (const [cell] of cells((each) => each % 2 === 0 && known.has(pointOf(each)))) yield pointOf(cell);
  for (const [cell] of cells((each) => each % 2 === 0)) yield pointOf(cell);
  for (const [cell] of cells((each) => each % 2 === 1)) {
    const [low = -Infinity, high = Infinity] = [pointOf(cell - 1), pointOf(cell + 1)];
    const guesses = [Math.floor(low) + 1, Math.ceil(high) - 1, low / 2 + high / 2, 2 * low, 2 * high, 1, 0, 1e9, -1e9];
    yield* guesses.filter((guess) => low < guess && guess < high).map((guess) => guess + 0);
  }
}

function* someCells(
  region: Region,
  level: number,
  count: number,
  wanted: (cell: number) => boolean,
): Generator<[number, Region]> {
  for (const [from, to, kid] of runsOf(region, level, count)) {
    for (let cell = Math.max(from, 1), taken = 0; cell < to && taken < CELLS_PER_RUN; cell++) {
      if (!wanted(cell)) continue;
      taken++;
      yield [cell, kid];
    }
  }
}

/** Not `Diagrams.runs`, which reads every run and spends the compiler's budget. */
function* runsOf(region: Region, level: number, count: number): Generator<Run> {
  if (region.level !== level) return yield [0, count, region];
  for (const [at, kid] of region.kids.entries()) {
    if (kid !== NONE) yield [region.starts[at] as number, region.starts[at + 1] ?? count, kid];
  }
}
