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
