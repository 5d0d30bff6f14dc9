import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { it } from 'vitest';

async function chaos(...flags) {
  const args = ['--import', 'tsx', 'bench/chaos/run.ts', '--messages', '2000', '--json', ...flags];
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'], timeout: 230_000 });
  const [stdout, [status]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  const [details, result] = stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  return { status, result, ...details };
}

it.concurrent('loses and misroutes nothing while every fault strikes', async ({ expect }) => {
  const { status, result, faults, recovery } = await chaos();
  expect(result).toEqual({ published: 2000, lost: 0, misrouted: 0, duplicates: expect.any(Number) });
  expect(status).toBe(0);
  for (const [name, count] of Object.entries({ ...faults, ...recovery })) expect(count, name).toBeGreaterThan(0);
});

it.concurrent('reports losses if the router Lambda acknowledges before it sends', async ({ expect }) => {
  const { status, result } = await chaos('--acknowledge-first');
  expect(result.lost).toBeGreaterThan(0);
  expect(status).toBe(1);
});
