// For commands that run long: a sign of life, a pace, and an orderly end at Ctrl-C.

import { setTimeout as sleep } from 'node:timers/promises';
import { InvalidArgumentError } from 'commander';
import { context } from './context';

/** Runs the work, and meanwhile reports on standard error. After a first Ctrl-C it may tidy up; a second kills it. */
export async function withProgress<T>(line: () => string, work: (stop: AbortSignal) => Promise<T>): Promise<T> {
  const { stderr } = context();
  const clear = stderr.isTTY ? '\r\x1b[K' : '';
  const timer = setInterval(() => stderr.write(clear ? clear + line() : `${line()}\n`), clear ? 250 : 2_000);
  const controller = new AbortController();
  const stop = (): void => controller.abort();
  process.once('SIGINT', stop).once('SIGTERM', stop);
  try {
    return await work(controller.signal);
  } finally {
    process.off('SIGINT', stop).off('SIGTERM', stop);
    clearInterval(timer);
    stderr.write(clear);
  }
}

/** Keeps the average of what is spent at or under a rate. Time in which nothing was spent earns no burst. */
export class Pace {
  private due = 0;

  constructor(readonly perSecond = Infinity) {}

  spend(count: number): void {
    this.due = Math.max(this.due, performance.now()) + (count * 1000) / this.perSecond;
  }

  async ready(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && this.due > performance.now()) {
      await sleep(this.due - performance.now(), undefined, { signal }).catch(() => {});
    }
  }
}

export function rate(text: string): number {
  if (/^\d{1,6}(\.\d{1,2})?$/.test(text) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('Give messages a second, from 0.01 to 999999.');
}

export function counted(count: number, noun = 'message'): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
