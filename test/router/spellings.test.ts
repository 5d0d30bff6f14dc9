import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { matchesFilterPolicy } from '../../lib/filter/match';
import { attributesOf } from '../support/messages';
import { testRouter } from '../support/router';

const tableOf = (...ranges) => ({
  headers: { type: 'string', ip: 'string' },
  routes: ranges.map((cidr, at) => ({ name: `r${at}`, when: { ip: { cidr } }, to: `q${at}` })),
});

it.each([
  ['::ffff:0:0/96', '::FFFF:192.0.2.1', true],
  ['::ffff:192.0.2.0/120', '::ffff:c000:201', true],
  ['::ffff:c000:201/128', '0000:0000:0000:0000:0000:ffff:192.000.002.001', true],
  ['64:ff9b::/96', '64:ff9b::192.0.2.1', true],
  ['::/96', '::192.0.2.1', true],
  ['::ffff:0:0/96', '::192.0.2.1', false],
  ['192.0.2.0/24', '::ffff:192.0.2.1', false],
  ['::/0', '::ffff:192.0.2.256', false],
  ['::/0', '::ffff:192.0.2', false],
  ['::/0', '::192.0.2.1:1', false],
  ['::/0', '1:2:3:4:5:6:7:192.0.2.1', false],
])('cidr %s on %s is %s', (cidr, ip, matches) => {
  expect(defineRoutes(tableOf(cidr)).match({ ip }).outcome === 'routed').toBe(matches);
});

it.each([true, false])('delivers a dotted quad once without SNS, with safetyNet %s', async (safetyNet) => {
  const router = await testRouter(tableOf('64:ff9b::/96', '::ffff:10.0.0.0/104'), { safetyNet });
  const addresses = ['64:ff9b::192.0.2.1', '64:ff9b::c000:201', '::ffff:10.1.2.3', '::ffff:a01:203'];
  for (const ip of addresses) await router.publish({ ip }, ip);
  const bodies = async (name) => (await router.received(name)).map(({ Body }) => Body).sort();
  expect([...(await bodies('q0')), ...(await bodies('q1'))]).toEqual(addresses);
  expect(matchesFilterPolicy({ ip: [{ cidr: '64:ff9b::/96' }] }, attributesOf({ ip: addresses[0] }))).toBe(false);
});

it('routes on headers, and to destinations, that are named as members of every object', async () => {
  const names = ['toString', 'constructor', 'valueOf', 'hasOwnProperty'];
  const router = await testRouter({
    headers: Object.fromEntries(['type', ...names].map((name) => [name, 'string'])),
    routes: names.map((name, at) => ({ name, when: { [name]: at % 2 ? { regex: '^x+$' } : 'x' }, to: name })),
  });
  for (const name of [...names, 'type']) await router.publish({ [name]: 'x' }, name);
  for (const name of names) expect(await router.received(name)).toMatchObject([{ Body: name }]);
  expect(await router.received('unmatched')).toHaveLength(1);
});
