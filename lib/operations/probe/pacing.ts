// The probe's waits and parallel calls, which Ctrl-C cuts short.

import { setTimeout as sleep } from 'node:timers/promises';
import { mapConcurrently } from '../../util/concurrency';

export interface Pacing {
  readonly signal: AbortSignal;
  readonly waitSeconds: number;
}

const PARALLEL_CALLS = 25;

export function throwIfStopped(signal: AbortSignal): void {
  if (signal.aborted) throw new Error('Stopped before there was a result.');
}

export function each<T, R>(
  { signal }: Pacing,
  items: readonly T[],
  step: (item: T, at: number) => Promise<R>,
): Promise<R[]> {
  return mapConcurrently(items, PARALLEL_CALLS, (item, at) => {
    throwIfStopped(signal);
    return step(item, at);
  });
}

/** Gives new policies time to apply. */
export async function pause({ signal, waitSeconds }: Pacing): Promise<void> {
  await sleep(waitSeconds * 1000, undefined, { signal }).catch(() => {});
}
