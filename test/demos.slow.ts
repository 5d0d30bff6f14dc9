import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { expect, it, onTestFinished } from 'vitest';
import { apiAt } from './support/console';

const node = (...args) => spawnSync(process.execPath, args, { encoding: 'utf8' });

it('runs the demo, which checks its own results', () => {
  const { status, stdout } = node('--import', 'tsx', 'examples/orders/demo.ts');
  expect(stdout).toMatch(/3 in sandbox \(Lambda\).*Unroutable, type invoice.issued +4.*#unroutable.*shipped 20/s);
  expect(stdout).toMatch(/Nobody subscribes.*: 4 of 4 are parked.*billing team subscribes.*: 0 of 4 are parked/s);
  expect(stdout).toMatch(/deletes the ledger's subscription.*SNS delivers 10\..* 20 of 20 have arrived/s);
  expect(stdout).toContain('npm run demo:console');
  expect(status).toBe(0);
});

it('serves a console on the example, with traffic and an incident in it', async () => {
  const demo = spawn(process.execPath, ['--import', 'tsx', 'examples/orders/console-demo.ts']);
  onTestFinished(() => demo.kill());
  let printed = '';
  demo.stdout.on('data', (text) => (printed += text));
  await expect.poll(() => printed, { timeout: 120_000 }).toContain('Ctrl-C');
  const { call } = apiAt(/Open (\S+)/.exec(printed)[1]);
  const { problems } = await call('overview', { router: 'orders' });
  expect(problems).toMatchObject([
    { stuck: { kind: 'unmatched' }, count: 12 },
    { stuck: { name: 'refunds' }, count: 6 },
  ]);
  expect((await call('traffic', { router: 'orders', hours: 24 })).hours.length).toBeGreaterThan(23);
  demo.kill('SIGINT');
  expect(await once(demo, 'close')).toEqual([0, null]);
});

it('answers every request of the workers demo, although two workers are killed', () => {
  const { status, stdout } = node('--import', 'tsx', 'examples/workers/demo.ts', '--json');
  const result = { requests: 2000, answered: 2000, wrong: 0, workersKilled: 2, recoveryMs: expect.any(Number) };
  expect([JSON.parse(stdout.trim().split('\n').at(-1)), status]).toEqual([result, 0]);
});
