// The built command. `runCommand` runs it in this process, and `startCommand` in one of its own.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { onTestFinished } from 'vitest';

const BIN = join(__dirname, '../../bin/sns-router.js');

/** A file in a folder that is removed when the test ends. Anything but text or bytes is written as JSON. */
export function tempFile(name, contents) {
  const folder = mkdtempSync(join(tmpdir(), 'sns-router-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const path = join(folder, name);
  writeFileSync(path, typeof contents === 'string' || Buffer.isBuffer(contents) ? contents : JSON.stringify(contents));
  return path;
}

/** For tests of signals, of `dev` and of the binary itself. It costs most of a second. */
export function startCommand(args, { env = {}, input = '', cwd = undefined } = {}) {
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      output[stream] += text;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  const ended = once(child, 'close').then(([status]) => ({ status, ...output }));
  onTestFinished(async () => {
    child.kill();
    await ended;
  });
  const jsonLines = () =>
    output.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return { child, output, ended, jsonLines };
}

/** The local runtime delivers at once, so nothing need wait for a late message. */
const NO_WAITS = { pollSeconds: 0, probeSeconds: 0 };
let envInUse = false;

export async function runCommand(args, { env = {}, input = '', waits = {} } = {}) {
  // Node reads its options only as it starts, and `dev` changes the environment of its process.
  if ('NODE_OPTIONS' in env || args[0] === 'dev') return startCommand(args, { env, input }).ended;
  const output = { stdout: '', stderr: '' };
  const stream = (name) => ({ write: (text) => (output[name] += text) });
  const context = {
    stdin: Readable.from([Buffer.from(input)]),
    stdout: stream('stdout'),
    stderr: stream('stderr'),
    waits: { ...NO_WAITS, ...waits },
  };
  const status = await withEnv(env, () => require('../../dist/cli/main.js').run(args, context));
  return { status, ...output };
}

/** The AWS SDK reads `process.env` itself, so a run with its own variables cannot overlap another. */
async function withEnv(env, work) {
  if (envInUse) throw new Error('A command with its own env is still running. Await it first.');
  if (Object.keys(env).length === 0) return work();
  const assign = (name, value) => {
    if (value === undefined) delete process.env[name];
    else process.env[name] = value;
  };
  const before = Object.keys(env).map((name) => [name, process.env[name]]);
  for (const [name, value] of Object.entries(env)) assign(name, value);
  envInUse = true;
  try {
    return await work();
  } finally {
    envInUse = false;
    for (const [name, value] of before) assign(name, value);
  }
}
