import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { exports as entries } from '../../package.json';
import { tempFile } from '../support/command';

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
    [
      'RouteTableError',
      'awsHeaders',
      'defineRoutes',
      'filterPolicyProblems',
      'matchesBodyFilterPolicy',
      'matchesFilterPolicy',
      'parseRoutes',
    ],
    /aws-cdk|@aws-sdk/,
  ],
  [
    'sns-router/cdk',
    ['ContentRouter', 'FilteredSubscription', 'IdempotencyTable', 'RegisteredRoute', 'Signalling', 'WorkerPool'],
    /dynalite|@aws-sdk|@smithy|esbuild/,
  ],
  [
    'sns-router/client',
    ['ConsumeError', 'PublishError', 'consume', 'createPublisher', 'dynamoDbStore', 'memoryStore', 'sqsHandler'],
    /aws-cdk|constructs|esbuild/,
  ],
  ['sns-router/workers', ['RequestError', 'createRequester', 'createWorker'], /aws-cdk|constructs|esbuild/],
  ['sns-router/signalling', ['SignallingError', 'connect'], /node_modules/],
  ['sns-router/testing', ['sqsEvent', 'startLocal'], /aws-cdk|dynalite|esbuild|node_modules\/ws\//],
])('%s has its exports by import and by require, and loads no more than it needs', (entry, names, unwanted) => {
  const { required, imported, files } = load(entry);
  expect(entries).toHaveProperty([entry.replace('sns-router', '.')]);
  expect({ required, imported }).toEqual({ required: names, imported: names });
  expect(files).not.toMatch(unwanted);
  expect(/dist\/(local|testing)\/|dynalite|node_modules\/ws\//.test(files)).toBe(entry === 'sns-router/testing');
});

it('synthesizes a router with no SDK, and loads esbuild only for a table with test functions', () => {
  const tableWith = (test) =>
    `{ headers: { type: 'string' }, routes: [{ name: 'r', when: { type: 'a' }, to: 'q', ${test} }] }`;
  const [plain, tested] = [tableWith(''), tableWith("test: (headers) => headers.type === 'a'")];
  const file = tempFile('routes.js', `export default ${tested};`);
  const script = `const { App, Stack } = require('aws-cdk-lib');
    const { defineRoutes } = require('sns-router');
    const { ContentRouter } = require('sns-router/cdk');
    const loadedBy = (table) => {
      const app = new App();
      new ContentRouter(new Stack(app), 'Router', { routes: defineRoutes(table), routesFile: process.argv[1] });
      app.synth();
      const files = Object.keys(require.cache).join(' ');
      return ['@aws-sdk', 'esbuild'].filter((name) => files.includes('node_modules/' + name + '/'));
    };
    console.log(JSON.stringify([loadedBy(${plain}), loadedBy(${tested})]));`;
  const { stdout, stderr } = node('-e', script, file);
  expect(stdout.trim(), stderr).toBe(JSON.stringify([[], ['esbuild']]));
});
