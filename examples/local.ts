import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, type Stack } from 'aws-cdk-lib';
import { loopbackEnvironment } from '../lib/local/environment';
import { type Runtime, type RuntimeOptions, startRuntime } from '../lib/local/runtime';

export interface LocalStack<S> {
  readonly runtime: Runtime;
  readonly stack: S;
  /** The deployed value of one of the stack's tokens, such as a queue's URL. */
  resolve(token: string): string;
}

/** Synthesizes a stack and runs its template on this machine. SDK clients made afterwards reach it by default. */
export async function runLocally<S extends Stack>(
  build: (app: App) => S,
  parameters: Readonly<Record<string, string>> = {},
  options: RuntimeOptions = {},
): Promise<LocalStack<S>> {
  const runtime = await startRuntime(options);
  Object.assign(process.env, loopbackEnvironment(runtime.endpoint), { CDK_VALIDATION: 'false' });
  for (const name of ['AWS_PROFILE', 'AWS_SESSION_TOKEN']) delete process.env[name];
  const outdir = mkdtempSync(join(tmpdir(), 'sns-router-'));
  try {
    const app = new App({ outdir });
    const stack = build(app);
    const deployed = await runtime.deploy(app.synth().directory, stack.stackName, parameters);
    return { runtime, stack, resolve: (token) => deployed.resolve(stack.resolve(token)) };
  } catch (error) {
    await runtime.close();
    throw error;
  } finally {
    rmSync(outdir, { recursive: true, force: true });
  }
}
