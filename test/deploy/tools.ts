// The external test tools. Each runs on this machine only.

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll } from 'vitest';

const ROOT = join(__dirname, '../..');
const PATH = [join(ROOT, '.cache/test-tools/bin'), process.env.PATH].join(delimiter);
const missing = (program) => new Error(`${program} is not installed. Run scripts/install-test-tools.sh.`);

/** A folder that is removed when the file's tests end. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'sns-router-test-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Gives the program's output. Rejects with all that it printed, unless it succeeds. */
export async function run(program, args, env = {}) {
  try {
    const options = { cwd: ROOT, env: { ...process.env, PATH, ...env }, maxBuffer: 2 ** 26 };
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error) {
    throw error.code === 'ENOENT' ? missing(program) : new Error(`${error.message}\n${error.stdout}`);
  }
}

/** The real CDK CLI on the app of cdk.json. It keeps its state in `folder`, and writes the assembly to `folder/out`. */
export function cdk(folder, args, env = {}) {
  const options = ['--no-notices', '--output', join(folder, 'out')];
  return run(join(ROOT, 'node_modules/.bin/cdk'), [...args, ...options], { CDK_HOME: folder, ...env });
}

/** A fresh moto server. */
export async function startMoto() {
  // Where Docker is installed, moto would try to run functions in it.
  const env = { ...process.env, PATH, DOCKER_HOST: 'tcp://127.0.0.1:0' };
  const child = spawn('moto_server', ['--host', '127.0.0.1', '--port', '0'], {
    env,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  const endpoint = await new Promise<string>((resolve, reject) => {
    child.on('error', () => reject(missing('moto_server')));
    child.on('close', () => reject(new Error(`moto_server ended:\n${log}`)));
    child.stderr.on('data', (text) => {
      log = (log + text).slice(-20_000);
      const [, url] = /Running on (http:\S+)\s/.exec(log) ?? [];
      if (url) resolve(url);
    });
  });
  return {
    endpoint,
    clientConfig: { endpoint, useQueueUrlAsEndpoint: false },
    async close() {
      if (child.kill()) await once(child, 'close');
    },
  };
}

// W3005: the CDK makes every function depend on its role, which the function's reference to it already does.
export const lint = (files) => run('cfn-lint', ['--ignore-checks', 'W3005', '--template', ...files]);
