import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';

function validate(...args) {
  const { CDK_VALIDATION: _, ...env } = process.env;
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    ['--import', 'tsx', 'test/cdk/validated-app.ts', ...args],
    { env, encoding: 'utf8' },
  );
  return { status, output: stdout + stderr };
}

it("passes CDK's own validation and cdk-nag's AwsSolutions pack", () => {
  expect(validate()).toEqual({ status: 0, output: '' });
});

it('would be told of a queue that breaks their rules', () => {
  const { status, output } = validate('--careless');
  expect(status).not.toBe(0);
  expect(output).toContain('AwsSolutions-SQS4');
});
