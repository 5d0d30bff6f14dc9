// The built console on a local router, and its API as the page calls it.

import { dirname } from 'node:path';
import { expect } from 'vitest';
import { startCommand, tempFile } from './command';

export async function consoleOn(router, flags = [], env = {}) {
  const cwd = dirname(tempFile('empty', ''));
  const where = ['--stack', 'Test', '--endpoint', router.runtime.endpoint];
  const command = startCommand(['console', '--json', ...flags, ...where], { cwd, env });
  await expect.poll(() => command.jsonLines()[0] ?? command.output.stderr).toHaveProperty('url');
  return { ...command, cwd, ...apiAt(command.jsonLines()[0].url) };
}

export function apiAt(url) {
  const { origin, hash } = new URL(url);
  const authorization = `Bearer ${hash.replace('#token=', '')}`;
  async function call(name, input = {}) {
    const init = { method: 'POST', headers: { authorization }, body: JSON.stringify(input) };
    const response = await fetch(`${origin}/api/${name}`, init);
    return { code: response.status, ...(await response.json()) };
  }
  /** Once the repair's latest job has ended. */
  async function settled({ id, error }) {
    expect(error).toBeUndefined();
    await expect
      .poll(async () => (({ dryRun, run = dryRun }) => run.endedAt)(await call('repair', { id })))
      .toBeDefined();
    return call('repair', { id });
  }
  const propose = async (repair, router = 'test') => settled(await call('propose', { router, repair }));
  return { url, origin, authorization, call, settled, propose };
}
