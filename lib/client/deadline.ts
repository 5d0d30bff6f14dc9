// Ends waits. An SDK call gets its deadline here, and not from its client, which may be the user's.

export interface AbortOptions {
  readonly signal?: AbortSignal | undefined;
}

/** For a call that AWS answers at once, with whatever retries its client makes. */
export const CALL_MILLIS = 12_000;

const listeners = new WeakMap<AbortSignal, Set<() => void>>();

/** Calls back at once if the signal has aborted. Thousands of waits can share a signal, which gets one listener. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  if (!signal || signal.aborted) return () => {};
  const all = listeners.get(signal) ?? new Set();
  if (!listeners.has(signal)) {
    listeners.set(signal, all);
    signal.addEventListener('abort', () => {
      for (const each of all) each();
    });
  }
  all.add(listener);
  return () => void all.delete(listener);
}

/** Settles as the promise does, or rejects with the signal's reason. */
export function abortable<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const forget = onAbort(signal, () => reject(signal?.reason));
    Promise.resolve(promise).then(resolve, reject).finally(forget);
  });
}

export function timeoutError(millis: number): Error {
  return Object.assign(new Error(`No answer in ${millis / 1000} s`), { name: 'TimeoutError' });
}

/**
 * Gives `call` the options for `client.send`. The abort closes the socket, even half-way through a reply. The call is
 * not waited for after that, as it may be stuck where no signal reaches, such as in a credential provider.
 */
export async function withDeadline<T>(
  millis: number,
  call: (options: { abortSignal: AbortSignal }) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(timeoutError(millis)), millis);
  const forget = onAbort(signal, () => controller.abort(signal?.reason));
  try {
    return await abortable(call({ abortSignal: controller.signal }), controller.signal);
  } finally {
    clearTimeout(timer);
    forget();
  }
}
