import { context } from './context';

type Progress = { readonly signal: AbortSignal; onProgress(count: number): void };

/** Runs the work and reports its progress on standard error. The first Ctrl-C aborts the signal; a second kills. */
export async function withProgress<T>(
  line: (count: number) => string,
  work: (progress: Progress) => Promise<T>,
): Promise<T> {
  const { stderr } = context();
  const clear = stderr.isTTY ? '\r\x1b[K' : '';
  let done = 0;
  const timer = setInterval(() => stderr.write(clear ? clear + line(done) : `${line(done)}\n`), clear ? 250 : 2_000);
  const controller = new AbortController();
  const stop = (): void => controller.abort();
  process.once('SIGINT', stop).once('SIGTERM', stop);
  try {
    return await work({ signal: controller.signal, onProgress: (count) => (done = count) });
  } finally {
    process.off('SIGINT', stop).off('SIGTERM', stop);
    clearInterval(timer);
    stderr.write(clear);
  }
}
