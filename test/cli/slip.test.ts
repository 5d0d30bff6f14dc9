import { expect, it } from 'vitest';
import { defineRoutes } from '../../lib';
import { compile } from '../../lib/compiler/compile';
import { matchesFilterPolicy } from '../../lib/filter/match';
import { tableOf } from '../../lib/routes/define';
import { runCommand, tempFile } from '../support/command';
import { attributesOf } from '../support/messages';
import { operatedRouter } from '../support/stack-command';

const NEXT = 'sns-router.next';
const STEPS = { name: 'steps', slip: ['price', 'ship'] };
const PLACED = { name: 'placed', when: { type: 'placed' }, to: 'orders' };
const table = (...routes) => ({ headers: { type: 'string' }, routes });
const fileOf = (...routes) => tempFile('routes.json', table(...routes));
const planOf = (definition, options = {}) => compile(tableOf(defineRoutes(definition)), options);
const pathsOf = (definition) => planOf(definition).routes.map(({ route, path }) => `${route} ${path}`);
async function json(...args) {
  const { status, stdout } = await runCommand([...args, '--json']);
  return { status, ...JSON.parse(stdout) };
}

it('matches by the next stop, under the name of the route and within its when', () => {
  const routes = defineRoutes(table({ ...STEPS, when: { type: 'refund' } }, { name: 'rest', when: {}, to: 'rest' }));
  expect(routes.match({ type: 'refund', [NEXT]: 'ship' })).toEqual({
    outcome: 'routed',
    routes: ['steps'],
    to: ['ship'],
  });
  expect(routes.match({ type: 'refund', [NEXT]: 'rest' })).toMatchObject({ outcome: 'unmatched', to: [] });
  expect(routes.match({ type: 'other', [NEXT]: 'ship' }).to).toEqual(['rest']);
  expect(routes.match({ type: 'refund' }).to).toEqual(['rest']);
});

it.each([
  [{ slip: [] }, 'one or more stops'],
  [{ slip: 'price' }, 'one or more stops'],
  [{ slip: null }, 'one or more stops'],
  [{ slip: ['a,b'] }, 'cannot name a queue'],
  [{ slip: Array(101).fill('a') }, 'the limit is 100'],
  [{ to: 'orders' }, 'It has to and slip'],
  [{ continue: true }, 'cannot continue'],
  [{ tap: true }, 'can be a tap'],
  [{ test: () => true }, 'cannot have a test'],
])('refuses a slip route with %j', (change, problem) => {
  expect(() => defineRoutes(table({ ...STEPS, ...change }))).toThrow(problem);
});

it('is native before or after other routes, and beside body headers', () => {
  expect(pathsOf(table(STEPS, PLACED))).toEqual(['steps native', 'placed native']);
  expect(pathsOf(table(PLACED, STEPS))).toEqual(['placed native', 'steps native']);
  expect(planOf(table(PLACED, STEPS)).hasLambdaRoutes).toBe(false);
  const headers = { type: { type: 'string', from: 'body.type' } };
  expect(pathsOf({ headers, routes: [STEPS, PLACED] })).toEqual(['steps native', 'placed function']);
  expect(pathsOf({ headers, routes: [{ ...PLACED, continue: true }, STEPS] })).toEqual([
    'placed native',
    'steps native',
  ]);
});

it('shows an unknown stop to the router Lambda without the safety net, although an earlier route delivered it', () => {
  const { policy } = planOf(table({ ...PLACED, continue: true }, STEPS), { safetyNet: false }).fallback;
  const seen = (stop) => matchesFilterPolicy(policy, attributesOf({ type: 'placed', [NEXT]: stop }));
  expect([seen('nowhere'), seen('ship')]).toEqual([true, false]);
});

it("has check list a slip as one route, and warn only where an earlier route takes a slip's message", async () => {
  const found = await json('check', fileOf({ name: 'all', when: {}, to: 'audit', tap: true }, PLACED, STEPS));
  expect(found).toMatchObject({ status: 0, counts: { routes: 3, native: 3 }, overlaps: [], unmatchedValues: [] });
  expect(found.routes[2]).toMatchObject({ route: 'steps', match: { outcome: 'routed' } });
  expect(found.slipOverlaps).toMatchObject([{ route: 'steps', takenBy: 'placed', sample: { type: 'placed' } }]);
  expect((await runCommand(['check', fileOf(PLACED, STEPS)])).stdout).toContain('"placed" takes messages from slip');
  for (const routes of [
    [STEPS, PLACED],
    [PLACED, { ...STEPS, when: { type: 'refund' } }],
  ])
    expect(await json('check', fileOf(...routes))).toMatchObject({ status: 0, slipOverlaps: [], overlaps: [] });
  const dead = await json('check', fileOf(STEPS, { name: 'more', slip: ['price', 'pack'] }));
  expect(dead).toMatchObject({ status: 1, dead: [{ route: 'more', shadowedBy: ['steps'] }] });
});

it('has explain follow the stops up to one that the message does not reach', async () => {
  const file = fileOf(PLACED, STEPS);
  const { status, stdout } = await runCommand(['explain', file, '--slip', 'price,ship,pack,price']);
  expect(status).toBe(1);
  expect(stdout).toMatch(/2\. ship +goes to ship \(route steps\), by SNS\n +3\. pack +is parked \(unknown-stop/);
  expect(stdout).toContain('It never reaches price.');
  expect(await json('explain', file, '--slip', 'ship,price')).toMatchObject({
    status: 0,
    steps: [{ route: 'placed' }, { route: 'steps', result: 'matched' }],
    slip: {
      stops: [
        { stop: 'ship', reached: true },
        { stop: 'price', reached: true },
      ],
    },
  });
  expect((await runCommand(['explain', file, 'type=placed', '--slip', 'ship'])).stdout).toContain('misses this stop');
  expect((await json('explain', file, '--slip', Array(33).fill('ship').join())).slip.tooLong).toBe(true);
});

it('has diff and graph name the slip route, and diff ignore the order of its stops', async () => {
  const changed = (slip) => json('diff', fileOf(STEPS), fileOf({ ...STEPS, slip }));
  expect(await changed(['ship', 'price'])).toMatchObject({ moved: false, routesChanged: [] });
  expect(await changed(['pack', 'price', 'ship'])).toMatchObject({
    moved: true,
    routesChanged: ['steps'],
    queuesAdded: ['pack'],
  });
  expect((await runCommand(['graph', fileOf(STEPS)])).stdout.match(/steps/g)).toHaveLength(2);
});

it('has publish start a slip, and redrive resume one whose stop was unknown', async () => {
  const router = await operatedRouter(table(STEPS));
  await router.run('publish', '--slip', 'price,ship');
  await router.pipe('{"body":{},"slip":["price"]}\n{"body":{},"slip":["pack","ship"]}', 'publish', '--file', '-');
  const later = (messages) =>
    messages.map(({ MessageAttributes }) => MessageAttributes['sns-router.slip']?.StringValue);
  expect(later(await router.received('price')).sort()).toEqual(['ship', undefined]);
  expect((await router.run('unmatched')).stdout).toContain('unknown-stop');
  await router.redeploy(table({ ...STEPS, slip: [...STEPS.slip, 'pack'] }));
  expect(await router.run('redrive')).toMatchObject({ status: 0 });
  expect(later(await router.received('pack'))).toEqual(['ship']);
});
