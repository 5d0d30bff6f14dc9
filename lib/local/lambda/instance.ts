import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { createInterface } from 'node:readline';
import { tryParseJson } from '../../util/json';
import { BOOTSTRAP } from './bootstrap';

export interface InvocationResult {
  readonly result?: unknown;
  readonly error?: string;
  /** The process cannot take another invocation. */
  readonly fatal?: boolean;
}

/** Longer than Lambda's ten seconds, for a busy machine. */
const INIT_MS = 30_000;

/** One process of a function, running one invocation at a time. */
export class Instance {
  readonly exited: Promise<void>;
  alive = true;
  private readonly child: ChildProcess;
  private readonly ready: Promise<InvocationResult>;
  private settle: (outcome: InvocationResult) => void = () => {};

  constructor(directory: string, env: NodeJS.ProcessEnv, log: (line: string) => void) {
    const marker = randomUUID();
    this.child = spawn(process.execPath, ['-e', BOOTSTRAP, marker], {
      cwd: directory,
      env,
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    });
    for (const input of [this.child.stdout, this.child.stderr]) {
      if (!input) continue;
      createInterface({ input }).on('line', (line) => {
        if (!line.startsWith(marker)) return line && log(line);
        // If the process died in mid-line, its exit settles the invocation.
        const result = tryParseJson(line.slice(marker.length));
        return result && this.settle(result);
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

  async invoke(payload: string, context: object, timeoutSeconds: number): Promise<InvocationResult> {
    let outcome = await this.ready;
    if (outcome.error === undefined) {
      const timeoutMs = timeoutSeconds * 1000;
      this.child.send({ payload, context, deadline: Date.now() + timeoutMs });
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
