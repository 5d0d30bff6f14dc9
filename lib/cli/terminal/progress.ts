import { context } from './context';

type Progress = { readonly signal: AbortSignal; onProgress(count: number): void };

const CLEAR_LINE = '\r\x1b[K';
const running = new Set<AbortController>();

/** Stops the work as Ctrl-C does, so that it can release what it holds. Returns whether there was any. */
export function stopWork(): boolean {
  for (const controller of running) controller.abort();
  return running.size > 0;
}

/** For a server. It resolves at the first Ctrl-C, and a second kills. */
export function interrupted(): Promise<unknown> {
  return new Promise((resolve) => process.once('SIGINT', resolve).once('SIGTERM', resolve));
}

/** For work that prints as it goes. */
export function clearProgress(): void {
  const { stderr } = context();
  if (stderr.isTTY) stderr.write(CLEAR_LINE);
}

/** Runs the work and reports its progress on standard error. The first Ctrl-C aborts the signal; a second kills. */
export async function withProgress<T>(
  line: (count: number) => string,
  work: (progress: Progress) => Promise<T>,
): Promise<T> {
  const { stderr } = context();
  const clear = stderr.isTTY ? CLEAR_LINE : '';
  let done = 0;
  const timer = setInterval(() => stderr.write(clear ? clear + line(done) : `${line(done)}\n`), clear ? 250 : 2_000);
  const controller = new AbortController();
  const stop = (): void => controller.abort();
  process.once('SIGINT', stop).once('SIGTERM', stop);
  running.add(controller);
  try {
    return await work({ signal: controller.signal, onProgress: (count) => (done = count) });
  } finally {
    process.off('SIGINT', stop).off('SIGTERM', stop);
    running.delete(controller);
    clearInterval(timer);
    stderr.write(clear);
  }
}
