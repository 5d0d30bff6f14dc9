import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';

it('makes each marked mistake in this folder a compile error, and nothing else', () => {
  const { status, stdout } = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', __dirname], {
    encoding: 'utf8',
  });
  expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
});
