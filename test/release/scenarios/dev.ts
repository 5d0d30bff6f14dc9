import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fieldsOf } from '../observe/json-fields';
import { TABLE_FILE } from '../stacks';
import { until } from './local';
import { REFUNDS, withRoute } from './router';

/** The fields of the lines that `dev --json` prints as it starts, routes messages and applies a change. */
export async function devFields(build) {
  const folder = mkdtempSync(join(tmpdir(), 'sns-router-release-'));
  const file = join(folder, 'routes.json');
  copyFileSync(TABLE_FILE, file);
  const { child, output, ended } = build.start(['dev', file, '--port', '0', '--json']);
  const lines = () =>
    output.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const printed = (event) =>
    until(() => lines().find((line) => line.event === event)).catch(() => {
      throw new Error(`dev printed no ${event ?? 'start'} line.\n${output.stdout}${output.stderr}`);
    });
  try {
    const { endpoint } = await printed(undefined);
    for (const type of ['shipped', 'refunded']) await build.json('publish', `type=${type}`, '--endpoint', endpoint);
    for (const event of ['delivered', 'unmatched', 'metric']) await printed(event);
    writeFileSync(file, JSON.stringify(withRoute(REFUNDS)));
    await printed('updated');
    // Whether an alarm has been evaluated by now is a matter of timing.
    return lines()
      .filter(({ event }) => event !== 'alarm')
      .flatMap((line) => fieldsOf(`dev:${line.event ?? 'start'}`, { output: line }));
  } finally {
    child.kill();
    await ended;
    rmSync(folder, { recursive: true });
  }
}
