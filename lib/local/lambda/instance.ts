import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { tryParseJson } from '../../util/json';
import { DIST } from '../../util/package';
import { CODE_CACHE } from './code';
import { endWithThisProcess } from './orphans';
import { type Invocation, type InvocationResult, MARKER, type Report } from './protocol';

interface Listener {
  log(line: string): void;
  lacks(what: string): void;
}

const PROGRAM = join(DIST, 'local/lambda/process');
/** Lambda turns these off, unless the function's NODE_OPTIONS turns them on. */
const EXPERIMENTS = ['experimental-require-module', 'experimental-detect-module'];
/** Longer than Lambda's ten seconds, for a busy machine. */
const INIT_MS = 30_000;

/** One process of a function, running one invocation at a time. */
export class Instance {
  readonly exited: Promise<void>;
  alive = true;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly ready: Promise<InvocationResult>;
  private settle: (outcome: InvocationResult) => void = () => {};

  constructor(directory: string, env: NodeJS.ProcessEnv, listener: Listener) {
    const options = env.NODE_OPTIONS ?? '';
    const flags = EXPERIMENTS.filter((name) => !options.includes(`--${name}`)).map((name) => `--no-${name}`);
    this.child = spawn(process.execPath, [...flags, join(PROGRAM, 'main.js'), CODE_CACHE], {
      cwd: directory,
      env: { ...env, NODE_OPTIONS: `--require ${JSON.stringify(join(PROGRAM, 'guard.js'))} ${options}` },
    });
    endWithThisProcess(this.child);
    // A process that has ended takes no input, and its exit settles the invocation.
    this.child.stdin.on('error', () => {});
    for (const input of [this.child.stdout, this.child.stderr]) {
      createInterface({ input }).on('line', (line) => {
        if (!line.startsWith(MARKER)) return line && listener.log(line);
        // The process may have died in mid-line.
        const report = tryParseJson(line.slice(MARKER.length)) as Report | undefined;
        return report && ('lacking' in report ? listener.lacks(report.lacking) : this.settle(report));
      });
    }
    this.exited = new Promise((resolve) => {
      const end = (error: string) => {
        this.alive = false;
        this.settle({ error, fatal: true });
        resolve();
      };
      this.child.on('error', (error) => end(error.message));
      this.child.on('close', (code, signal) =>
        end(`The function's process exited with ${signal ?? `status ${code}`}.`),
      );
    });
    this.ready = this.resultWithin(INIT_MS, 'The function did not finish loading.');
  }

  async invoke(payload: string, invokedFunctionArn: string, timeoutSeconds: number): Promise<InvocationResult> {
    let outcome = await this.ready;
    if (outcome.error === undefined) {
      const timeoutMs = timeoutSeconds * 1000;
      const deadline = Date.now() + timeoutMs;
      const invocation: Invocation = { payload, invokedFunctionArn, awsRequestId: randomUUID(), deadline };
      this.child.stdin.write(`${JSON.stringify(invocation)}\n`);
      outcome = await this.resultWithin(timeoutMs, `Task timed out after ${timeoutSeconds.toFixed(2)} seconds`);
    }
    if (outcome.fatal) await this.kill();
    return outcome;
  }

  kill(): Promise<void> {
    this.alive = false;
    this.child.kill('SIGKILL');
    return this.exited;
  }

  private resultWithin(ms: number, error: string): Promise<InvocationResult> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => resolve({ error, fatal: true }), ms);
      this.settle = (outcome) => {
        clearTimeout(timer);
        resolve(outcome);
      };
    });
  }
}
