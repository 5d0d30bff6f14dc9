// A project with no CDK, as a producer's or a consumer's is.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { buildSync } from 'esbuild';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { diskUsage, emptyProject, guideFiles } from '../support/installed';
import { operatedRouter, tableWith } from '../support/stack-command';

const { folder, attempt, run, install, tarball, remove } = emptyProject();
const BIN = join(folder, 'node_modules/sns-router/bin/sns-router.js');
const write = (name, contents) => {
  writeFileSync(join(folder, name), contents);
  return join(folder, name);
};

beforeAll(() => void install(tarball()), 300_000);
afterAll(remove);

it('takes 60 MB at most, with no CDK and no native addon', () => {
  const files = readdirSync(join(folder, 'node_modules'), { recursive: true });
  expect(files.filter((file) => /^aws-cdk-lib$|\.node$|binding\.gyp$/.test(file))).toEqual([]);
  expect(diskUsage(join(folder, 'node_modules'))).toBeLessThanOrEqual(60);
});

it('needs no package that it does not install, but for its optional peers', () => {
  const dist = join(folder, 'node_modules/sns-router/dist');
  const { dependencies, peerDependencies } = JSON.parse(readFileSync(join(dist, '../package.json'), 'utf8'));
  const allowed = ['sns-router', 'aws-lambda', ...Object.keys({ ...dependencies, ...peerDependencies })];
  const wanted = readdirSync(dist, { recursive: true })
    .filter((file) => /\.(m?js|d\.ts)$/.test(file) && !/^(lambda|vendor|console.page)/.test(file))
    .flatMap((file) => [
      ...readFileSync(join(dist, file), 'utf8').matchAll(
        /(?:require\(|import\(|^(?:im|ex)port .*from )["']((?:@[\w-]+\/)?[\w-][\w.:-]*)/gm,
      ),
    ])
    .map(([, name]) => name);
  expect(wanted).toContain('@aws-sdk/client-sqs');
  expect([...new Set(wanted)].filter((name) => !name.startsWith('node:') && !allowed.includes(name))).toEqual([]);
});

it('runs the commands, and says what to install for those parts that need the CDK', async () => {
  const command = (...args) => run(process.execPath, [BIN, ...args]);
  write('routes.ts', guideFiles().get('routes.ts'));
  expect(command('--help')).toContain('redrive');
  expect(command('check', 'routes.ts')).toContain('3 routes');
  expect(
    attempt(process.execPath, [BIN, 'audit', join(__dirname, '../release/inputs/template.yaml')]).status,
  ).toBeLessThan(2);

  const { runtime } = await operatedRouter(tableWith());
  for (const args of [['status'], ['explain', 'type=placed']]) {
    const child = spawn(process.execPath, [BIN, ...args, '--stack', 'Test', '--endpoint', runtime.endpoint]);
    expect(await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')])).toEqual([
      expect.stringContaining('orders'),
      '',
      [0, null],
    ]);
  }
  const output = expect.stringContaining('npm install --save-dev aws-cdk-lib');
  expect(attempt(process.execPath, [BIN, 'dev', 'routes.ts'])).toEqual({ status: 2, output });
  for (const script of ["require('sns-router/cdk')", "import('sns-router/cdk')"])
    expect(attempt(process.execPath, ['-e', script])).toEqual({ status: 1, output });
});

it("bundles the first guide's consumer to 50 KB at most", () => {
  const entryPoints = [write('fulfil.ts', guideFiles().get('lib/fulfil.ts'))];
  for (const format of ['cjs', 'esm']) {
    const options = { bundle: true, minify: true, platform: 'node', external: ['@aws-sdk/*'], write: false };
    expect(buildSync({ ...options, entryPoints, format }).outputFiles[0].contents.length).toBeLessThanOrEqual(50_000);
  }
});
