import { type Context, context } from './context';

type Progress = { readonly signal: AbortSignal; onProgress(count: number): void };

const CLEAR_LINE = '\r\x1b[K';
const running = new Set<AbortController>();
/** The terminals whose last line is one of progress. */
const drawn = new WeakSet<object>();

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
  if (drawn.delete(stderr)) stderr.write(CLEAR_LINE);
}

/**
 * Runs the work, and reports its progress on standard error whenever `line` gives one. The first Ctrl-C aborts the
 * signal; a second kills.
 */
export async function withProgress<T>(
  line: (count: number) => string | undefined,
  work: (progress: Progress) => Promise<T>,
): Promise<T> {
  const { stderr } = context();
  let done = 0;
  const timer = setInterval(() => showProgress(stderr, line(done)), stderr.isTTY ? 250 : 2_000);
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
    clearProgress();
  }
}

function showProgress(stderr: Context['stderr'], line: string | undefined): void {
  if (line === undefined) return;
  if (stderr.isTTY) drawn.add(stderr);
  stderr.write(stderr.isTTY ? CLEAR_LINE + line : `${line}\n`);
}
