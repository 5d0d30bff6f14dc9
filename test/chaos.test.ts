import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, it } from 'vitest';
import { audit } from '../bench/chaos/audit';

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

it.concurrent('loses and misroutes nothing while every fault strikes', { timeout: 240_000 }, async ({ expect }) => {
  const { status, result, faults, recovery } = await chaos();
  expect(result).toEqual({ published: 2000, lost: 0, misrouted: 0, duplicates: expect.any(Number) });
  expect(status).toBe(0);
  for (const [name, count] of Object.entries({ ...faults, ...recovery })) expect(count, name).toBeGreaterThan(0);
});

it.concurrent('reports losses if the function acknowledges before it sends', { timeout: 240_000 }, async ({
  expect,
}) => {
  const { status, result } = await chaos('--acknowledge-first');
  expect(result.lost).toBeGreaterThan(0);
  expect(status).toBe(1);
});

it.each([
  ['in the queues of one table', ['a', 'b'], {}],
  ['in those of both', ['a', 'b', 'c', 'a'], { duplicates: 1 }],
  ['in only some of its queues', ['a'], { lost: 1 }],
  ['nowhere', [], { lost: 1 }],
  ['also in a queue that neither table names', ['a', 'c', 'd'], { misrouted: 1 }],
])('accounts for a message that is %s', (_, found, counts) => {
  const message = { id: '0', old: ['a', 'b'], new: ['a', 'c'], wellFormed: true };
  const clean = { published: 1, lost: 0, misrouted: 0, duplicates: 0 };
  expect(audit([message], new Map([['0', found]]))).toEqual({ ...clean, ...counts });
});
