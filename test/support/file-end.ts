// A worker loads this module once for all its files, so an `afterAll` in a helper would run only after the first.

const cleanups: (() => void)[] = [];

export function onFileFinished(cleanup: () => void): void {
  cleanups.push(cleanup);
}

export function finishFile(): void {
  for (const cleanup of cleanups.splice(0)) cleanup();
}
