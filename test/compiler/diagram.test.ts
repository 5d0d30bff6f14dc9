import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Budget } from '../../lib/compiler/budget';
import { ALL, Diagrams, NONE } from '../../lib/compiler/diagram';
import { PatternLevels } from '../../lib/compiler/pattern-levels';

function cellSets(levels, cells) {
  const diagrams = new Diagrams(new Budget());
  const sets = Array.from({ length: levels }, () => diagrams.addLevel(new Array(cells).fill(1))).flatMap((level) =>
    Array.from({ length: cells - 1 }, (_, at) => diagrams.fromRuns(level, [[at + 1, cells, ALL]])),
  );
  return { diagrams, sets };
}

it('tells whether sets meet or cover each other as the set operations do', () => {
  const terms = fc.array(fc.array(fc.tuple(fc.nat(8), fc.boolean()), { maxLength: 3 }), { maxLength: 3 });
  fc.assert(
    fc.property(terms, terms, (...both) => {
      // Apart, so that neither reads the other's cached results.
      const [one, other] = [0, 1].map(() => {
        const { diagrams, sets } = cellSets(3, 4);
        const setOf = ([at, negated]) => (negated ? diagrams.minus(ALL, sets[at]) : sets[at]);
        const [a, b] = both.map((each) => diagrams.union(each.map((term) => diagrams.intersection(term.map(setOf)))));
        return { diagrams, a, b };
      });
      expect([one.diagrams.covers(one.a, one.b), one.diagrams.intersects(one.a, one.b)]).toEqual([
        other.diagrams.minus(other.b, other.a) === NONE,
        other.diagrams.and(other.a, other.b) !== NONE,
      ]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

it('frees the sets on the way to a result, and keeps equal sets one object', () => {
  const { diagrams, sets } = cellSets(100, 2);
  const without = (count) => sets.slice(0, count).reduce((rest, set) => diagrams.minus(rest, set), ALL);
  const [kept, dropped] = diagrams.sweeping(
    () => [without(100), without(50)],
    ([whole]) => [whole],
  );
  expect([without(100) === kept, without(50) === dropped]).toEqual([true, false]);
});

it('runs only the patterns that a set asks about, to place a value in it', () => {
  const patterns = Array.from({ length: 400 }, (_, at) => ({ op: 'regex', text: `x${at}$` }));
  const levels = new PatternLevels(new Diagrams(new Budget()), patterns);
  let runs = 0;
  for (const level of levels.levels.values()) {
    const { cellOf } = level;
    level.cellOf = (value) => {
      runs++;
      return cellOf(value);
    };
  }
  const set = levels.matching(patterns[7]);
  expect([levels.restrict(set, 'x7'), levels.restrict(set, 'x8'), runs]).toEqual([ALL, NONE, 2]);
});
