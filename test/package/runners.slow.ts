// The kit as a user gets it: packed, and installed with a test runner in an empty project.

import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { emptyProject, pinned } from '../support/installed';

const { folder: project, run, install, tarball, remove } = emptyProject();

beforeAll(() => {
  cpSync(join(__dirname, '../testing/project'), project, { recursive: true });
  install('--ignore-scripts', tarball(), ...pinned('aws-cdk-lib', 'constructs', 'vitest'), 'jest@30');
}, 300_000);
afterAll(remove);

it("passes the manual's example under vitest", { timeout: 300_000 }, () => {
  run('npx', ['--no', '--', 'vitest', 'run', 'shop', '--reporter=json', '--outputFile=report.json']);
  const tests = JSON.parse(readFileSync(join(project, 'report.json'), 'utf8')).testResults[0].assertionResults;
  expect(tests).toMatchObject([{ status: 'passed' }, { status: 'passed' }]);
  const [first, second] = tests.map(({ duration }) => Math.round(duration));
  console.log(`First test ${first} ms, second ${second} ms: ${(second / first).toFixed(3)} of the first.`);
});

it.for([
  ['vitest', 'npx --no -- vitest run --globals --testTimeout=120000 --dir=runner'],
  ['Jest', 'npx --no -- jest --testTimeout=120000 --testRegex=runner.cjs'],
  ['node:test', 'node --test runner.cjs'],
])("shows a function's logs and error only when the test fails, under %s", { timeout: 300_000 }, ([, command]) => {
  cpSync(join(project, 'runner.cjs'), join(project, 'runner/runner.test.cjs'));
  expect(run('sh', ['-c', command])).not.toContain('reading 2');
  const output = run('sh', ['-c', `! FAIL=1 ${command}`]);
  expect(output).toContain('reading 2');
  expect(output).toContain('AccessDeniedException');
});
