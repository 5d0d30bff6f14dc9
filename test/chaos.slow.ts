import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { it } from 'vitest';

const PATTERNS = ['north', 'south', 'partner', '(claimed)', 'parts', 'hops'];

async function chaos(...flags) {
  const args = ['--import', 'tsx', 'bench/chaos/run.ts', '--messages', '2000', '--minute', '8', '--json', ...flags];
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'], timeout: 600_000 });
  const [stdout, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  const [details, result] = stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  return { status, result, ...details };
}

it.concurrent('loses and misroutes nothing while every fault strikes', async ({ expect }) => {
  const { status, result, faults, recovery, driftWindow, arrivals, wrong } = await chaos();
  expect(wrong).toEqual([]);
  expect(result).toEqual({ published: 2000, lost: 0, misrouted: 0, duplicates: expect.any(Number) });
  expect(status).toBe(0);
  expect(faults.oldInstanceSeconds).toBeGreaterThanOrEqual(8);
  // The last 400 follow the deletion, and some of them must follow the window too.
  expect(driftWindow.published).toBeGreaterThan(0);
  expect(driftWindow.published).toBeLessThan(400);
  for (const [name, count] of Object.entries({ ...faults, ...recovery })) expect(count, name).toBeGreaterThan(0);
  for (const name of PATTERNS) expect(arrivals[name], name).toBeGreaterThan(0);
});

it.concurrent("keeps each group's order on a FIFO router while every fault strikes", async ({ expect }) => {
  const { status, result, order, faults, arrivals, wrong } = await chaos('--fifo');
  expect(wrong).toEqual([]);
  expect([status, result, order]).toMatchObject([0, { lost: 0, misrouted: 0 }, { outOfOrder: 0 }]);
  expect(order.checked).toBeGreaterThan(order.exempt);
  for (const [name, count] of Object.entries(faults)) expect(count, name).toBeGreaterThan(0);
  for (const name of PATTERNS) expect(arrivals[name], name).toBeGreaterThan(0);
});

it.concurrent('reports messages out of order if the router Lambda sends a batch backwards', async ({ expect }) => {
  const { status, order } = await chaos('--fifo', '--without', 'group-order', '--messages', '500', '--minute', '4');
  expect(order.outOfOrder).toBeGreaterThan(0);
  expect(status).toBe(1);
});

it.concurrent('reports losses if the router Lambda acknowledges before it sends', async ({ expect }) => {
  const { status, result } = await chaos('--acknowledge-first');
  expect(result.lost).toBeGreaterThan(0);
  expect(status).toBe(1);
});

it.concurrent.for([
  ['fresh-history', 'the new table is deployed, and old instances live on'],
  ['seen-plans', 'a rollback stops half-way'],
  ['drift-delivery', 'a subscription is deleted'],
])('reports losses without %s, after %s', async ([safeguard, fault], { expect }) => {
  const { status, result, wrongAfter } = await chaos('--without', safeguard);
  expect(wrongAfter[fault]).toBeGreaterThan(0);
  expect(result).toMatchObject({ misrouted: 0 });
  expect(status).toBe(1);
});

it.concurrent('archives every message through S3 errors, and replays a share that runs again only if asked', async ({
  expect,
}) => {
  const { status, archived, faults, recovery } = await chaos('--archive');
  expect(archived).toMatchObject({ notFound: 0, wronglyReplayed: 0, handledAgain: 0, reprocessedOnce: archived.share });
  for (const count of [archived.share, faults.s3Errors, recovery.archivefailed]) expect(count).toBeGreaterThan(0);
  expect(status).toBe(0);
});
