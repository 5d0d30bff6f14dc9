import fc from 'fast-check';
import { expect, it } from 'vitest';
import { coveringSamples } from '../../lib/analysis/samples/covering';
import { Sampler } from '../../lib/analysis/samples/sample';
import { buildCompilation } from '../../lib/compiler/compilation';
import { matchesFilterPolicy } from '../../lib/filter/match';
import { readTable } from '../../lib/routes/read-table';
import { attributesOf } from '../support/messages';
import { randomDefinition, randomHeaders } from '../support/random-tables';
import { REALISTIC } from '../support/realistic-tables';
import { firstMatch, holds } from '../support/reference';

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
    { seed: 1, numRuns: 400, endOnFailure: true },
  );
  expect(reached).toBeGreaterThan(1000);
  expect(missed / reached).toBeLessThan(0.002);
});

it.each([
  [{ regex: '^[0-9a-f]{8}-[0-9a-f]{4}$' }],
  [{ regex: '^(eu|us)-\\w+-\\d$', not: { prefix: 'eu' } }],
  [{ regex: '^db-[0-9a-f]+$', not: { regex: '^db-[0-9]+$' } }],
  [{ regex: 'urgent', prefix: 'mail.', suffix: '.eml' }],
  [{ regex: '^[α-ω]{2}$' }],
  [{ wildcard: 'a/*/b/*.csv', not: { wildcard: '*other*' } }],
  [{ equalsIgnoreCase: 'prod', not: ['prod', 'PROD'] }],
  [{ cidr: '10.0.0.0/8', not: { cidr: '10.0.0.0/9' } }],
  [{ cidr: '2001:db8::/32' }],
  [{ gt: 0.1, lt: 0.2 }, 'number'],
  [{ gt: 1e20 }, 'number'],
])('finds a value for %j', (condition, type) => {
  expect(holds(condition, sampleOf(condition, type).h)).toBe(true);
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
    const { plan, samples, uncovered, cutShort } = coveringSamples(readTable(definition));
    expect({ uncovered, cutShort }).toEqual({ uncovered: [], cutShort: false });
    for (const { headers, match } of samples) expect(match.to).toEqual(firstMatch(definition, headers).to);
    for (const [name, { policy }] of plan.destinations) {
      if (!policy) continue;
      const verdicts = samples.map(({ headers }) => matchesFilterPolicy(policy, attributesOf(headers)));
      expect(samples.map(({ native }) => native.includes(name))).toEqual(verdicts);
      expect(new Set(verdicts)).toEqual(new Set([true, false]));
    }
  },
);

it('says when it stopped at the limit, and which destinations it left out', () => {
  const routes = ['a', 'b', 'c'].map((name) => ({ name, when: { type: name }, to: name }));
  const covering = coveringSamples(readTable({ headers: { type: 'string' }, routes }), { most: 2 });
  expect(covering).toMatchObject({ samples: { length: 2 }, uncovered: ['c'], cutShort: true });
});
