import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { exports as entries } from '../package.json';

const node = (...args) => spawnSync(process.execPath, args, { encoding: 'utf8' });

function load(entry) {
  const script = `const required = require('${entry}');
    import('${entry}').then((imported) => console.log(JSON.stringify({
      required: Object.keys(required).sort(),
      imported: Object.keys(required).filter((name) => imported[name]).sort(),
      files: Object.keys(require.cache).join(' '),
    })));`;
  return JSON.parse(node('-e', script).stdout);
}

it.each([
  [
    'sns-router',
    ['RouteTableError', 'defineRoutes', 'filterPolicyProblems', 'matchesFilterPolicy', 'parseRoutes'],
    /aws-cdk|@aws-sdk/,
  ],
  [
    'sns-router/cdk',
    ['ContentRouter', 'FilteredSubscription', 'IdempotencyTable', 'Signalling', 'WorkerPool'],
    /dynalite/,
  ],
  [
    'sns-router/client',
    ['ConsumeError', 'PublishError', 'consume', 'createPublisher', 'dynamoDbStore', 'memoryStore', 'sqsHandler'],
    /aws-cdk|constructs|esbuild/,
  ],
  ['sns-router/workers', ['RequestError', 'createRequester', 'createWorker'], /aws-cdk|constructs|esbuild/],
  ['sns-router/signalling', ['SignallingError', 'connect'], /node_modules/],
])('%s has its exports by import and by require, and loads no more than it needs', (entry, names, unwanted) => {
  const { required, imported, files } = load(entry);
  expect(entries).toHaveProperty([entry.replace('sns-router', '.')]);
  expect({ required, imported }).toEqual({ required: names, imported: names });
  expect(files).not.toMatch(unwanted);
});

it('runs the demo, which checks its own results', () => {
  const { status, stdout } = node('--import', 'tsx', 'examples/orders/demo.ts');
  expect(stdout).toMatch(/3 in sandbox \(function\).*Unroutable, type invoice.issued +4.*#unroutable.*shipped 20/s);
  expect(status).toBe(0);
});

it('answers every request of the workers demo, although two workers are killed', { timeout: 180_000 }, () => {
  const { status, stdout } = node('--import', 'tsx', 'examples/workers/demo.ts', '--json');
  const result = { requests: 2000, answered: 2000, wrong: 0, workersKilled: 2, recoveryMs: expect.any(Number) };
  expect([JSON.parse(stdout.trim().split('\n').at(-1)), status]).toEqual([result, 0]);
});
