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

export const contexts = new AsyncLocalStorage<Context>();

export function context(): Context {
  return contexts.getStore() ?? process;
}
