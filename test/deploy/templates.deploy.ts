import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { cdk, lint, scratch } from './tools';

const folder = scratch();
let templates = [];

beforeAll(async () => {
  await cdk(folder, ['synth', '--quiet']);
  // A stage has a folder of its own inside the assembly.
  templates = readdirSync(join(folder, 'out'), { recursive: true })
    .filter((file) => file.endsWith('.template.json'))
    .map((file) => join(folder, 'out', file));
});

test('cfn-lint finds nothing in any example template', async () => {
  expect(templates.map((file) => basename(file))).toContain('SnsRouterOrders.template.json');
  expect(templates).toContainEqual(expect.stringContaining('assembly-Examples'));
  await lint(templates);
});

test('cfn-lint refuses a template that keeps messages longer than SQS can', async () => {
  const good = readFileSync(join(folder, 'out/SnsRouterOrders.template.json'), 'utf8');
  const broken = join(folder, 'broken.json');
  writeFileSync(broken, good.replace('"MessageRetentionPeriod": 1209600', '"MessageRetentionPeriod": 1209601'));
  await expect(lint([broken])).rejects.toThrow('1209601');
});
