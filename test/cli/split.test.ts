import { Duration } from 'aws-cdk-lib';
import { expect, it } from 'vitest';
import { runCommand, tempFile } from '../support/command';
import { operatedRouter } from '../support/stack-command';

const EXAMPLE = 'examples/orders/warehouse-routes.ts';
const SPLIT = { name: 'cut', when: { type: 'order' }, split: 'body.lines', set: { type: 'line' } };
const LINES = { name: 'lines', when: { type: 'line' }, to: 'lines' };
const tableOf = (...routes) => ({
  headers: { type: 'string', region: 'string', kind: { type: 'string', from: 'body.kind' } },
  routes,
});
const fileOf = (...routes) => tempFile('routes.json', tableOf(...routes));
async function json(...args) {
  const { status, stdout } = await runCommand([...args, '--json']);
  return { status, ...JSON.parse(stdout) };
}

it('explains each part, and exits 1 if one is parked', async () => {
  const body = JSON.stringify({ id: 'o', lines: [{ warehouse: 'north' }, { warehouse: 'moon' }] });
  const args = ['explain', EXAMPLE, 'type=order.placed', '--body', body];
  const { status, stdout } = await runCommand(args);
  expect(stdout).toContain('is split (route lines)');
  expect(stdout).toMatch(/#0 goes to north \(route north\), by .*\n {2}#1 is unmatched\. It is parked \(no-route/);
  expect(status).toBe(1);
  expect((await json(...args, '--limit', '1')).parts).toMatchObject({ count: 2, parked: 1, listed: [{ index: 1 }] });
});

it('follows parts of parts as far as the router would', async () => {
  const file = fileOf({ name: 'loop', when: {}, split: 'body' });
  const { stdout } = await runCommand(['explain', file, 'type=a', '--body', '[[[[1]]]]']);
  expect(stdout).toMatch(/#0#0#0 is split .* parked \(cannot-split: it comes of 3 splits/);
});

it.each([
  ['a route takes the parts', [SPLIT, LINES], []],
  ['set is missing', [{ ...SPLIT, set: undefined }, LINES], ['splits-again']],
  ['a prefix takes the new type too', [{ ...SPLIT, when: { type: { prefix: 'l' } } }], ['splits-again']],
  ['an earlier route takes the parts first', [LINES, { ...SPLIT, when: {} }], []],
  ['set has a typo', [{ ...SPLIT, set: { type: 'lien' } }, LINES], ['parts-unmatched']],
  ['only a tap takes the parts', [SPLIT, { ...LINES, tap: true }], ['parts-unmatched']],
  [
    'an inherited header rules them out',
    [
      { ...SPLIT, when: { type: 'order', region: 'eu' } },
      { ...LINES, when: { type: 'line', region: 'us' } },
    ],
    ['parts-unmatched'],
  ],
  [
    'the body decides',
    [
      { name: 'cut', when: { kind: 'order' }, split: 'body.lines' },
      { ...LINES, when: { kind: 'line' } },
    ],
    [],
  ],
])('checks a split where %s', async (_, routes, kinds) => {
  const { status, splitWarnings, cost } = await json('check', fileOf(...routes));
  const refused = kinds.includes('splits-again');
  expect([status, splitWarnings.map(({ kind }) => kind), cost.splits]).toEqual([Number(refused), kinds, true]);
});

it('shows a new split and changed parts in a diff, but not a renamed route', async () => {
  const before = fileOf(SPLIT, LINES);
  expect((await json('diff', fileOf(LINES), before)).moves).toMatchObject([
    { leaves: ['(unmatched)'], reaches: ['(split)'] },
  ]);
  const changed = await json('diff', before, fileOf({ ...SPLIT, name: 'new', split: 'body.items' }, LINES));
  expect(changed).toMatchObject({ moved: true, splitsChanged: ['new'] });
  expect(await json('diff', before, fileOf({ ...SPLIT, name: 'new' }, LINES))).toMatchObject({ moved: false });
});

it('draws the parts going back to the topic', async () => {
  expect((await runCommand(['graph', fileOf(SPLIT, LINES)])).stdout).toContain('router -.->|"parts: cut"| topic');
});

it("finds the parts by their parent's id, and replays without splitting again", async () => {
  const table = tableOf({ name: 'copy', when: { type: 'order' }, to: 'orders', tap: true }, SPLIT, LINES);
  const router = await operatedRouter(table, { archive: { retention: Duration.days(1) } });
  await router.publish({ type: 'order', 'sns-router.id': 'p' }, '{"lines":[1,2]}');
  await router.publish({ type: 'other', 'sns-router.id': 'p#9' });
  const counts = async () => [(await router.received('orders')).length, (await router.received('lines')).length];
  expect(await counts()).toEqual([1, 2]);
  const { messages } = await router.json('find', '--id', 'p');
  expect(messages.map(({ id, outcome }) => `${id} ${outcome}`).sort()).toEqual(['p split', 'p#0 routed', 'p#1 routed']);

  await router.run('replay', '--destination', 'orders', '--since', '1h');
  expect(await counts()).toEqual([1, 0]);
  await router.run('replay', '--destination', 'lines', '--since', '1h');
  expect(await counts()).toEqual([0, 2]);
});
