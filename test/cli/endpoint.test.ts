import { expect, it } from 'vitest';
import { runCommand, tempFile } from '../support/command';
import { operatedRouter, tableWith } from '../support/stack-command';

it('says once that AWS_ENDPOINT_URL keeps a command from AWS, and again in the errors that it causes', async () => {
  const { runtime, file, topicArn } = await operatedRouter(tableWith());
  const profile = '[profile prod]\naws_access_key_id=test\naws_secret_access_key=test';
  const env = {
    AWS_ENDPOINT_URL: runtime.endpoint,
    AWS_ACCESS_KEY_ID: undefined,
    AWS_CONFIG_FILE: tempFile('config', profile),
  };
  const run = (...args) => runCommand(args, { env });
  const notice = (despite = '') =>
    `sns-router: AWS_ENDPOINT_URL is set, so this command calls ${runtime.endpoint} and not AWS${despite}. Unset it to work on AWS.\n`;

  for (const args of [['unmatched'], ['redrive'], ['explain', 'type=placed'], ['diff', file]]) {
    const { status, stdout, stderr } = await run(...args, '--stack', 'Test', '--json');
    expect([status, stderr, typeof JSON.parse(stdout)], args[0]).toEqual([0, notice(), 'object']);
  }
  expect((await run('audit', '--topic', topicArn)).stderr).toBe(notice());
  const { stderr } = await run('status', '--stack', 'Prod', '--profile', 'prod', '--region', 'eu-west-1');
  expect(stderr).toContain(notice(', even with --profile and --region'));
  expect(stderr).toContain(`no stack "Prod" at ${runtime.endpoint}, which is not AWS. Unset AWS_ENDPOINT_URL`);

  // Neither of these is misled.
  expect((await run('unmatched', '--stack', 'Test', '--endpoint', runtime.endpoint)).stderr).toBe('');
  expect((await run('explain', file, 'type=placed')).stderr).toBe('');

  await runtime.close();
  expect((await run('status')).stderr).toMatch(/Cannot connect to .*, which is not AWS\. Unset AWS_ENDPOINT_URL/);
});
