import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { nearestRoutes } from '../../lib/analysis/explain/near-routes';
import { importSubscriptions } from '../../lib/analysis/import/import';
import { tableOf } from '../../lib/routes/define';
import { HEADER_TYPES } from '../../lib/routes/grammar';

function nearest(type, condition, value) {
  const routes = defineRoutes({
    headers: { type: 'string', h: { type, from: 'body.h' } },
    routes: [{ name: 'only', when: { type: 't', h: condition }, to: 'q' }],
  });
  return nearestRoutes(tableOf(routes), { type: 't', h: value }, routes.match);
}

it.each([
  ['number', [5, 6]],
  ['number', { gt: 1, lt: 9 }],
  ['boolean', true],
])('shows the condition that text fails, on a %s that must be %j', (type, condition) => {
  expect(nearest(type, condition, 'abc')).toEqual([
    { route: 'only', corrections: [], failed: [{ header: 'h', condition, actual: 'abc' }] },
  ]);
});

it.each([
  [{ prefix: 'order.' }, 'ordr.placed'],
  [{ suffix: '.placed' }, 'order.plased'],
  [{ equalsIgnoreCase: 'order.placed' }, 'order.plced'],
])('finds the typo for %j in %s', (condition, value) => {
  expect(nearest('string', condition, value)[0].corrections).toEqual([
    { kind: 'typo', header: 'h', value: 'order.placed' },
  ]);
});

it('advises only header types that exist, after an import', () => {
  const subscription = { name: 'q', topic: 't', protocol: 'sqs', endpoint: 'q', policy: { kind: ['a'], size: [1] } };
  const { notes } = importSubscriptions({ subscriptions: [subscription], unread: [] });
  const advised = notes.join().match(/\w+\[\]/g);
  expect(advised).toEqual(Object.keys(HEADER_TYPES).filter((type) => type.endsWith('[]')));
});
