// Which files `redrive` takes for the deployed table.

import { createHash } from 'node:crypto';
import { expect, it } from 'vitest';
import { isDeployedTable, manifestDigests } from '../../lib/formats/table-digest';
import { tempFile } from '../support/command';
import { operatedRouter, tableWith } from '../support/stack-command';

const TABLE = tableWith({ name: 'mid', when: { type: 'priced', amount: { gte: 5, lt: 9 } }, to: 'orders' });
const reversed = (table) =>
  JSON.parse(JSON.stringify(table), (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value,
  );
const described = (table) => ({ ...table, routes: table.routes.map((route) => ({ description: 'Why', ...route })) });
/** As 40b33d1 writes and compares it. */
const releasedDigest = ({ headers, routes }) =>
  createHash('sha256')
    .update(JSON.stringify([headers, 'type', routes]))
    .digest('base64url')
    .slice(0, 12);

it('takes the deployed table with its keys in another order, but not with its routes in another', async () => {
  const router = await operatedRouter(TABLE);
  await router.park('placed', 1);
  const swapped = tempFile('routes.json', { ...TABLE, routes: TABLE.routes.toReversed() });
  expect(await router.run('redrive', swapped)).toMatchObject({ status: 2 });
  const result = await router.json('redrive', tempFile('routes.json', reversed(TABLE)));
  expect(result).toMatchObject({ status: 0, tableDiffers: false, redriven: 1 });
  expect(router.manifest.table).toBe(releasedDigest(TABLE));
});

it('ignores the description of a route, but not a header of that name', () => {
  const isSame = (a, b) => isDeployedTable({ definition: a }, manifestDigests({ definition: b }));
  const on = (description) => tableWith({ name: 'd', when: { description }, to: 'q' });
  expect([isSame(described(TABLE), TABLE), isSame(on('a'), on('b'))]).toEqual([true, false]);
});

it('recognizes the table of a stack that the release deployed', () => {
  const isDeployed = (definition, deployed) =>
    isDeployedTable({ definition }, { table: releasedDigest(deployed), headers: deployed.headers });
  for (const file of [TABLE, reversed(TABLE), described(TABLE)]) expect(isDeployed(file, TABLE)).toBe(true);
  expect(isDeployed(reversed(TABLE), reversed(TABLE))).toBe(true);
  expect(isDeployed(tableWith(), TABLE)).toBe(false);
});
