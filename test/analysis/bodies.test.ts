import fc from 'fast-check';
import { expect, it } from 'vitest';
import { auditSubscriptions } from '../../lib/analysis/audit/audit';
import { checkTable } from '../../lib/analysis/check/check';
import { diffTables } from '../../lib/analysis/diff/diff';
import { coveringSamples } from '../../lib/analysis/samples/covering';
import { messageAt } from '../../lib/analysis/samples/locations';
import { buildCompilation } from '../../lib/compiler/compilation';
import { defineRoutes } from '../../lib/routes/define';
import { readTable } from '../../lib/routes/read-table';
import { runCommand, tempFile } from '../support/command';
import { messageFrom, randomBodyTable, randomRecipe } from '../support/random-bodies';
import { firstMatch } from '../support/reference';
import { testRuntime } from '../support/runtime';
import { scaled } from '../support/scale';

const compiled = (definition) => buildCompilation(readTable(definition));
const recipes = fc.array(randomRecipe, { minLength: 20, maxLength: 20 });
const wellFormed = (definition, all) =>
  all.map((each) => messageFrom(definition, each)).filter(({ malformed }) => !malformed);
const one = (from, when = 'a b') => ({
  headers: { type: { type: 'string', from } },
  routes: [{ name: 'r', when: { type: when }, to: 'q' }],
});

it('finds a true sample for nearly every route of a body, list or mixed table that a random message reaches', () => {
  let [reached, missed] = [0, 0];
  fc.assert(
    fc.property(randomBodyTable, recipes, (definition, all) => {
      const { routes } = checkTable(compiled(definition), 1000);
      for (const { route, sample } of routes)
        if (sample) expect(firstMatch(definition, sample).routes).toContain(route);
      for (const { headers, native } of coveringSamples(readTable(definition), 20).samples)
        expect(firstMatch(definition, headers).to).toEqual(expect.arrayContaining(native));
      for (const name of new Set(
        wellFormed(definition, all).flatMap(({ headers }) => firstMatch(definition, headers).routes),
      )) {
        reached++;
        if (!routes.find(({ route }) => route === name).sample) missed++;
      }
    }),
    { seed: 5, numRuns: scaled(150), endOnFailure: true },
  );
  expect(reached).toBeGreaterThan(scaled(150));
  expect(missed / reached).toBeLessThan(0.01);
});

it('lists every move between two such tables, wherever each reads its headers', () => {
  let samples = 0;
  fc.assert(
    fc.property(randomBodyTable, randomBodyTable, recipes, (before, after, all) => {
      const tables = [before, after].map((definition) => defineRoutes(definition));
      const moveOf = (message) => {
        const [old, now] = tables
          .map((table) => table.matchMessage(message))
          .map(({ outcome, to }) => (outcome === 'routed' ? to : [...to, `(${outcome})`]));
        const only = (own, other) => own.filter((place) => !other.includes(place)).sort();
        return { leaves: only(old, now), reaches: only(now, old) };
      };
      const { moves, complete } = diffTables(compiled(before), compiled(after), 1000);
      expect(complete).toBe(true);
      for (const { sample, leaves, reaches } of moves.filter(({ sample }) => sample)) {
        expect(moveOf(messageAt(sample))).toEqual({ leaves, reaches });
        samples++;
      }
      for (const { message } of wellFormed(before, all)) {
        const move = moveOf(message);
        if (
          move.leaves.length + move.reaches.length > 0 &&
          !tables[1].matchMessage(message).reason?.startsWith('wrong-type')
        )
          expect(moves.map(({ leaves, reaches }) => ({ leaves, reaches }))).toContainEqual(move);
      }
    }),
    { seed: 6, numRuns: scaled(80), endOnFailure: true },
  );
  expect(samples).toBeGreaterThan(scaled(80));
});

it('prices body filters, and warns of a key that S3 would encode and of a path as a name', async () => {
  const table = one('body.Records.s3.object.key', [{ prefix: 'my files/a@b' }, 'my+files/a%40c']);
  const file = tempFile('routes.json', { ...table, headers: { ...table.headers, 'body.x': 'string' } });
  const { stdout } = await runCommand(['check', file, '--message-kb', '4']);
  expect(stdout.match(/Write ".*"/g)).toEqual(['Write "my+files/a%40b"']);
  for (const text of ['from: "body.x"', 'includes 0.36 for 1 body filter', 'saves nothing'])
    expect(stdout).toContain(text);
  expect((await runCommand(['check', file, '--no-body-filters'])).stdout).not.toContain('1 body filter');
});

it('explains, draws and probes a table with body, subject, list and boolean headers', async () => {
  const file = tempFile('routes.json', {
    headers: {
      type: { type: 'string', from: 'subject' },
      tags: { type: 'string[]', from: 'body.m.tags' },
      live: { type: 'boolean', from: 'body.live' },
    },
    routes: [
      { name: 'paid', when: { tags: 'paid', live: true }, to: 'paid' },
      { name: 'hi', when: { type: 'hi' }, to: 'hi' },
    ],
  });
  const explain = async (...args) => Object.values(await runCommand(['explain', file, ...args])).join();
  expect(await explain('--body', '{"live":true,"m":{"tags":["paid"]}}')).toMatch(/Path\n {2}SNS delivers it to paid/);
  expect(await explain('tags=["a","paid"]', 'live=true')).toContain('SNS delivers it to paid');
  expect(await explain('--subject', 'hi')).toContain('Lambda delivers it to hi');
  expect(await explain('live=yes')).toContain('Write true or false');
  expect(await explain('live=true', '--body', '{}')).toContain('Give one of them');
  expect((await runCommand(['graph', file])).stdout).toContain('body filter: paid');
  const { runtime } = await testRuntime();
  const probed = JSON.parse((await runCommand(['probe', file, '--json', '--endpoint', runtime.endpoint])).stdout);
  expect(probed).toMatchObject({ agrees: true, uncovered: [] });
  expect(probed.policies[0]).toMatchObject({ name: 'paid', scope: 'MessageBody' });
});

it('audits body policies beside attribute ones, and does not judge what is not known', () => {
  const policies = {
    A: { a: { b: ['x'] } },
    B: { 'a.b': [{ prefix: 'x' }], ok: [true] },
    Bad: { a: {} },
    Open: { a: { b: [{ exists: false }] } },
  };
  const onBody = Object.entries(policies).map(([name, policy]) => ({ name, topic: 't', policy, scope: 'MessageBody' }));
  const found = auditSubscriptions(
    { subscriptions: [...onBody, { name: 'C', topic: 't', policy: { k: ['v'] } }], unread: [] },
    50,
  );
  expect(found).toMatchObject({
    refused: [{ subscription: 'Bad' }],
    unjudged: [{ name: 'Open' }],
    gaps: [{ unless: ['Open'] }],
  });
  expect(found.overlaps.map(({ sample }) => sample)).toEqual([
    { '$body.a.b': 'x', '$body.ok': true },
    { '$body.a.b': 'x', k: 'v' },
    { '$body.a.b': 'x', '$body.ok': true, k: 'v' },
  ]);
});
