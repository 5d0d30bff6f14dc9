import fc from 'fast-check';
import { expect, it } from 'vitest';
import { coveringSamples } from '../../lib/analysis/samples/covering';
import { Sampler } from '../../lib/analysis/samples/sample';
import { buildCompilation } from '../../lib/compiler/compilation';
import { readTable } from '../../lib/routes/read-table';
import { randomDefinition, randomHeaders } from '../support/random-tables';
import { REALISTIC } from '../support/realistic-tables';
import { firstMatch, holds } from '../support/reference';
import { scaled } from '../support/scale';

// Nothing is confirmed here, so that the samples are the diagram's own.
function samplesByRoute(definition) {
  const { space, reaches } = buildCompilation(readTable(definition));
  const sampler = new Sampler(space, 'type');
  return new Map(reaches.map(({ rule, possible }) => [rule.name, sampler.find(possible, () => true)]));
}

const sampleOf = (condition, type = 'string') =>
  samplesByRoute({
    headers: { type: 'string', h: type },
    routes: [{ name: 'r', when: { h: condition }, to: 'q' }],
  }).get('r');

it('finds a message that reaches a route, for nearly every route that random messages reach', () => {
  let [reached, missed] = [0, 0];
  fc.assert(
    fc.property(
      randomDefinition({ tests: false }),
      fc.array(randomHeaders, { minLength: 60, maxLength: 60 }),
      (definition, messages) => {
        const samples = samplesByRoute(definition);
        for (const [name, sample] of samples) if (sample) expect(firstMatch(definition, sample).routes).toContain(name);
        for (const name of new Set(messages.flatMap((headers) => firstMatch(definition, headers).routes))) {
          reached++;
          if (!samples.get(name)) missed++;
        }
      },
    ),
    { seed: 1, numRuns: scaled(400), endOnFailure: true },
  );
  expect(reached).toBeGreaterThan(scaled(1000));
  expect(missed / reached).toBeLessThan(0.002);
});

it.each([
  [{ regex: '^[0-9a-f]{8}-[0-9a-f]{4}$' }],
  [{ regex: '^(eu|us)-\\w+-\\d$', not: { prefix: 'eu' } }],
  [{ regex: '^db-[0-9a-f]+$', not: { regex: '^db-[0-9]+$' } }],
  [{ regex: 'urgent', prefix: 'mail.', suffix: '.eml' }],
  [{ regex: '^[α-ω]{2}$' }],
  [{ regex: '^a\\.b\\\\c[^\\w](😀)+$' }],
  [{ wildcard: 'a/*/b/*.csv', not: { wildcard: '*other*' } }],
  [{ equalsIgnoreCase: 'prod', not: ['prod', 'PROD'] }],
  [{ cidr: '10.0.0.0/8', not: { cidr: '10.0.0.0/9' } }],
  [{ cidr: '2001:db8::/32' }],
  [{ gt: 0.1, lt: 0.2 }, 'number'],
  [{ gt: 1e20 }, 'number'],
])('finds a value for %j', (condition, type) => {
  expect(holds(condition, sampleOf(condition, type).h)).toBe(true);
});

// Syntax that JavaScript lacks, so the expectation is written in JavaScript's.
it.each([
  ['(?i)^(?P<env>prod|test)-\\d{2}\\z', /^(prod|test)-\d\d$/i],
  ['\\A[[:upper:]]\\p{Greek}\\pN$', /^[A-Z]\p{Script=Greek}\p{N}$/u],
  ['^\\Qa.b(\\E(?s:.)\\x{41}\\x42$', /^a\.b\(.AB$/],
])('finds a value for the RE2 pattern %s', (regex, expected) => {
  expect(sampleOf({ regex }).h).toMatch(expected);
});

it.each([[{ regex: '^a+$', not: { regex: '^aa*$' } }], ['']])(
  'finds none where SNS could be sent none: %j',
  (condition) => {
    expect(sampleOf(condition)).toBeUndefined();
  },
);

it.each(Object.entries(REALISTIC))(
  'covers each policy of %s from inside and outside',
  (_, { traffic, ...definition }) => {
    const { plan, samples, uncovered, truncated } = coveringSamples(readTable(definition));
    expect({ uncovered, truncated }).toEqual({ uncovered: [], truncated: false });
    for (const { headers, match } of samples) expect(match.to).toEqual(firstMatch(definition, headers).to);
    // The first-match loop is the expectation: SNS delivers only what the table names, and all of a native route.
    const nativeRoutes = new Set(plan.routes.flatMap(({ route, path }) => (path === 'native' ? route : [])));
    for (const { headers, native } of samples) {
      const { to, routes } = firstMatch(definition, headers);
      expect(to).toEqual(expect.arrayContaining(native));
      if (routes.every((route) => nativeRoutes.has(route))) expect(native).toEqual(to.toSorted());
    }
    for (const [name, { policy }] of plan.destinations) {
      if (policy) expect(new Set(samples.map(({ native }) => native.includes(name)))).toEqual(new Set([true, false]));
    }
  },
);

it('says when it stopped at the limit, and which destinations it left out', () => {
  const routes = ['a', 'b', 'c'].map((name) => ({ name, when: { type: name }, to: name }));
  const covering = coveringSamples(readTable({ headers: { type: 'string' }, routes }), 2);
  expect(covering).toMatchObject({ samples: { length: 2 }, uncovered: ['c'], truncated: true });
});
