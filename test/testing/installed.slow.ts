// The kit as a user gets it: packed, and installed with a test runner in an empty project.

import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { devDependencies, name, version } from '../../package.json';

const project = mkdtempSync(join(tmpdir(), 'sns-router-project-'));
const env = Object.fromEntries(Object.entries(process.env).filter(([key]) => !/^(VITEST|NODE_PATH)/.test(key)));

/** It returns only once the runner has ended by itself, which it does not if the kit leaves something running. */
function run(command, args, cwd = project) {
  const { status, stdout, stderr } = spawnSync(command, args, { cwd, env, encoding: 'utf8', timeout: 240_000 });
  expect(status, stdout + stderr).toBe(0);
  return stdout + stderr;
}

beforeAll(() => {
  cpSync(join(__dirname, 'project'), project, { recursive: true });
  writeFileSync(join(project, 'package.json'), '{ "private": true }');
  // Packed from a copy without its scripts, because "prepare" would rebuild dist under the other tests.
  const copy = join(project, 'source');
  const { scripts: _, ...manifest } = JSON.parse(readFileSync('package.json', 'utf8'));
  for (const path of manifest.files) cpSync(path, join(copy, path), { recursive: true });
  writeFileSync(join(copy, 'package.json'), JSON.stringify(manifest));
  run('npm', ['pack', '--pack-destination', project], copy);
  rmSync(copy, { recursive: true });
  const tools = ['aws-cdk-lib', 'constructs', 'vitest'].map((tool) => `${tool}@${devDependencies[tool]}`);
  const flags = ['--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund'];
  run('npm', ['install', ...flags, `./${name}-${version}.tgz`, ...tools, 'jest@30']);
}, 300_000);
afterAll(() => rmSync(project, { recursive: true, force: true }));

it("passes the manual's example under vitest", { timeout: 300_000 }, () => {
  run('npx', ['--no', '--', 'vitest', 'run', '--reporter=json', '--outputFile=report.json']);
  const tests = JSON.parse(readFileSync(join(project, 'report.json'), 'utf8')).testResults[0].assertionResults;
  expect(tests).toMatchObject([{ status: 'passed' }, { status: 'passed' }]);
  const [first, second] = tests.map(({ duration }) => Math.round(duration));
  console.log(`First test ${first} ms, second ${second} ms: ${(second / first).toFixed(3)} of the first.`);
});

it.for([
  ['Jest', 'npx', ['--no', '--', 'jest', '--testTimeout=120000', '--testRegex=runner.cjs']],
  ['node:test', process.execPath, ['--test', 'runner.cjs']],
])(
  "fails a missing grant, and shows the function's logs and error, under %s",
  { timeout: 300_000 },
  ([, command, args]) => {
    const output = run(command, args);
    expect(output).toContain('reading 2');
    expect(output).toContain('AccessDeniedException');
  },
);
