import fc from 'fast-check';
import { expect, it } from 'vitest';
import { diffTables } from '../../lib/analysis/diff/diff';
import { buildCompilation, complementOf } from '../../lib/compiler/compilation';
import { matchesFilterPolicy } from '../../lib/filter/match';
import { readTable } from '../../lib/routes/read-table';
import { attributesOf } from '../support/messages';
import { definitionOf, randomHeaders, randomRoute } from '../support/random-tables';
import { firstMatch } from '../support/reference';
import { scaled } from '../support/scale';

const planOf = (definition) => buildCompilation(readTable(definition));
const diff = (before, after, max = 1000) => diffTables(planOf(before), planOf(after), max);
const table = (routes, headers = {}) => ({ headers: { type: 'string', amount: 'number', ...headers }, routes });
const route = (name, when, more = {}) => ({ name, when, to: name, ...more });

function placesOf(definition, headers) {
  const { outcome, to } = firstMatch(definition, headers);
  return outcome === 'routed' ? to : [...to, `(${outcome})`];
}

function moveOf(before, after, headers) {
  const [old, now] = [placesOf(before, headers), placesOf(after, headers)];
  const only = (own, other) => own.filter((place) => !other.includes(place)).sort();
  return { leaves: only(old, now), reaches: only(now, old) };
}

// A table, and the same with some routes taken out and others put in their place.
const edits = fc
  .tuple(
    fc.array(randomRoute(), { minLength: 2, maxLength: 6 }),
    fc.nat(5),
    fc.nat(1),
    fc.array(randomRoute({ splits: true }), { maxLength: 2 }),
    fc.boolean(),
    fc.boolean(),
  )
  .map(([routes, at, removed, added, ...known]) => [
    definitionOf(routes, known[0]),
    definitionOf(routes.toSpliced(at, removed, ...added), known[1]),
  ]);

it('gives only samples that do what it says, and misses no random message that moves, repeats or is lost', () => {
  const seen = { moves: 0, repeated: 0, lost: 0 };
  fc.assert(
    fc.property(edits, fc.array(randomHeaders, { minLength: 40, maxLength: 40 }), ([before, after], messages) => {
      const plans = [planOf(before), planOf(after)];
      const fallbacks = plans.map((plan) => complementOf(plan).policy);
      const difference = diffTables(...plans, 1000);
      const matching = (policies, headers) =>
        policies.filter((policy) => policy && matchesFilterPolicy(policy, attributesOf(headers))).length;
      const policiesOf = (name) => plans.map((plan) => plan.destinations.get(name)?.policy);
      const queuesOf = (definition, headers) =>
        placesOf(definition, headers).filter((place) => place !== '(dropped)' && place !== '(external)');
      // Every subscription lags in the worst way. What arrives is then short of what either table asks for.
      const missed = (headers) => {
        // What no filter can see is lost without the safety net, change or no change.
        const visible = matching([{ unused: [{ exists: false }] }], headers) === 1;
        if (!visible || matching(fallbacks, headers) === 2) return [];
        const [old, now] = [queuesOf(before, headers), queuesOf(after, headers)];
        const leaves = old.some((place) => !now.includes(place));
        return now.filter((name) => matching(policiesOf(name), headers) < 2 && (leaves || old.includes(name)));
      };

      expect(difference.complete).toBe(true);
      for (const { leaves, reaches, sample, ...matches } of difference.moves.filter(({ sample }) => sample)) {
        expect(moveOf(before, after, sample)).toEqual({ leaves, reaches });
        expect(matches).toMatchObject({ before: firstMatch(before, sample), after: firstMatch(after, sample) });
        seen.moves++;
      }
      for (const { destination, sample } of difference.repeated.filter(({ sample }) => sample)) {
        expect(matching(policiesOf(destination), sample)).toBe(1);
        seen.repeated++;
      }
      for (const { destination, sample } of difference.lostWithoutNet.filter(({ sample }) => sample)) {
        expect(missed(sample)).toContain(destination);
        seen.lost++;
      }

      const listed = difference.moves.map(({ leaves, reaches }) => ({ leaves, reaches }));
      const named = (risks) => risks.map(({ destination }) => destination);
      for (const headers of messages) {
        const move = moveOf(before, after, headers);
        if (move.leaves.length + move.reaches.length > 0) expect(listed).toContainEqual(move);
        const repeats = [...plans[1].destinations.keys()].filter((name) => matching(policiesOf(name), headers) === 1);
        expect(named(difference.repeated)).toEqual(expect.arrayContaining(repeats));
        expect(named(difference.lostWithoutNet)).toEqual(expect.arrayContaining(missed(headers)));
      }
    }),
    { seed: 4, numRuns: scaled(250), endOnFailure: true },
  );
  for (const count of Object.values(seen)) expect(count).toBeGreaterThan(scaled(100));
});

it('sees that renaming, reordering and splitting routes moves nothing', () => {
  const before = table([route('a', { type: ['x', 'y'] }), route('b', { type: 'z', amount: { gte: 5 } })]);
  const after = table([
    route('b2', { amount: [5, { gt: 5 }], type: 'z' }, { to: 'b' }),
    route('y', { type: 'y' }, { to: 'a' }),
    route('a', { type: 'x' }),
  ]);
  expect(diff(before, after)).toMatchObject({ moved: false, moves: [], repeated: [], lostWithoutNet: [] });
});

it('does not claim that nothing moves where it cannot tell two regexes apart', () => {
  const [before, after] = ['^a+$', '^aa*$'].map((regex) => table([route('a', { type: { regex } })]));
  const { moved, moves } = diff(before, after);
  expect(moved).toBe(true);
  expect(moves.map(({ sample }) => sample)).toEqual([null, null]);
});

it('keeps apart two tests that have the same text', () => {
  const over = (min) => (headers) => headers.amount > min;
  const [before, after] = ['small', 'other'].map((to) =>
    table([route('large', {}, { test: over(10) }), route('small', {}, { test: over(0), to })]),
  );
  expect(diff(before, after).moves).toMatchObject([{ leaves: ['small'], reaches: ['other'], sample: { amount: 1 } }]);
});

it('shows that a header with a new type strands the messages that have the old one', () => {
  const before = table([route('a', { amount: 5 })]);
  const after = table([route('a', { amount: '5' })], { amount: 'string' });
  expect(diff(before, after).moves).toMatchObject([
    { leaves: ['a'], reaches: ['(unmatched)'], sample: { amount: 5 } },
    { leaves: ['(unmatched)'], reaches: ['a'], sample: { amount: '5' } },
  ]);
});

it('still finds a move in a table too complex to compare in full, and says that there may be others', () => {
  const routes = Array.from({ length: 520 }, (_, at) =>
    route(`r${at}`, { type: { wildcard: `t${at}/*/end` } }, { to: 'q' }),
  );
  const changed = routes.with(515, { ...routes[515], to: 'other' });
  expect(diff(table(routes), table(changed))).toMatchObject({
    complete: false,
    moves: [{ leaves: ['q'], reaches: ['other'], sample: { type: 't515/other/end' } }],
  });
  expect(diff(table(routes), table(routes))).toMatchObject({ moved: false, complete: true });
});

it('says when more groups move than the limit', () => {
  const [before, after] = ['a', 'b'].map((set) => table(['x', 'y', 'z'].map((type) => route(set + type, { type }))));
  expect(diff(before, after, 2)).toMatchObject({ moves: { length: 2 }, complete: false, omitted: { queuesAdded: 1 } });
  expect(diff(before, after, 3)).toMatchObject({ moves: { length: 3 }, complete: true });
});

it('gives the deploys that a change of scope takes, for the deploy and for its rollback', () => {
  const on = (from, condition = 'x') => ({
    headers: { type: 'string', key: from ? { type: 'string', from } : 'string' },
    routes: [{ name: 'r', when: { key: condition }, to: 'q' }],
  });
  const warnings = (...tables) => diffTables(...tables.map(planOf), 50).warnings.join(' ');
  expect(warnings(on('body.a.b'), on())).toMatch(
    /^The deploy would fail at `q`.*old table with `bodyFilters: false`, then the new table as/,
  );
  expect(warnings(on(), on('body.a.b'))).toMatch(
    /^A rollback would fail at `q`.*Deploy the new table with `bodyFilters: false`, then/,
  );
  expect(warnings(on(undefined, { exists: false }), on('body.a'))).toMatch(
    /^Messages that are not theirs could reach `q`/,
  );
  expect([warnings(on('body.a'), on()), warnings(on('body.a.b'), on('body.c'))]).toEqual(['', '']);
});
