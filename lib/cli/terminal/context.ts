// What one run of a command takes from its process. It is scoped to the run, so several can share a process.

import { AsyncLocalStorage } from 'node:async_hooks';

export interface Context {
  readonly stdin: NodeJS.ReadableStream & { readonly isTTY?: boolean };
  readonly stdout: { write(text: string): unknown; readonly isTTY?: boolean };
  readonly stderr: { write(text: string): unknown; readonly isTTY?: boolean };
  /** Shorter waits, for an endpoint that delivers at once. */
  readonly waits?: Partial<Record<'pollSeconds' | 'leaseSeconds' | 'probeSeconds', number>>;
  exitCode?: typeof process.exitCode;
}

const contexts = new AsyncLocalStorage<Context>();

/** The process itself needs no scope, which would slow every promise. */
export function withContext<T>(scoped: Context, run: () => T): T {
  return scoped === process ? run() : contexts.run(scoped, run);
}

export function context(): Context {
  return contexts.getStore() ?? process;
}
