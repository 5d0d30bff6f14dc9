import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { MARKER } from '../../lib/local/lambda/protocol';

const BANNER = '// sns-router: sample\n';
const returning = (value) => `exports.handler = async () => "${value}";`;

/** Each run is a new process of a function with that code, and gives its result. */
function functionWithCache(cacheName = 'cache') {
  const root = mkdtempSync(join(tmpdir(), 'sns-router-test-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const cache = join(root, cacheName);
  function run(code) {
    writeFileSync(join(root, 'index.js'), code);
    const { stdout } = spawnSync(process.execPath, ['dist/local/lambda/process/main.js', cache], {
      env: { LAMBDA_TASK_ROOT: root, _HANDLER: 'index.handler' },
      input: '{"payload":"{}"}\n',
      encoding: 'utf8',
    });
    return JSON.parse(stdout.split(MARKER).at(-1)).result;
  }
  return { run, cache };
}

it('compiles one of our functions once, and again when its code changes but not its length', () => {
  const { run, cache } = functionWithCache();
  const entry = () => statSync(join(cache, 'sample')).ino;
  expect(run(BANNER + returning('old'))).toBe('old');
  const first = entry();
  expect([run(BANNER + returning('old')), entry()]).toEqual(['old', first]);
  expect([run(BANNER + returning('new')), readdirSync(cache)]).toEqual(['new', ['sample']]);
});

it("keeps none of a user's code", () => {
  const { run, cache } = functionWithCache();
  expect([run(returning('own')), statSync(cache, { throwIfNoEntry: false })]).toEqual(['own', undefined]);
});

it('runs where the cache cannot be written', () => {
  expect(functionWithCache('index.js/cache').run(BANNER + returning('ok'))).toBe('ok');
});
