// Keeps what functions print, and shows it with a test that fails. No runner has a public way to tell a library so.

const MAX_LINES = 10_000;
const MAX_SHOWN = 200;

interface VitestWorker {
  readonly current?: { readonly type: string; readonly context?: { onTestFailed(handler: () => void): void } };
}

interface JestState {
  readonly currentlyRunningTest?: { readonly errors: unknown[] } | null;
}

/** For any other runner, such as node:test. It is shown if the process fails. */
const untilExit: string[] = [];

export class Logs {
  readonly lines: string[] = [];
  private test: { readonly id: object | undefined; readonly lines: string[] } | undefined;

  constructor(private readonly printsAll = false) {}

  add(line: string): void {
    keep(this.lines, line, MAX_LINES);
    if (this.printsAll) console.log(line);
    else keep(this.linesOfTest(), line, MAX_SHOWN);
  }

  private linesOfTest(): string[] {
    const vitest: VitestWorker | undefined = Reflect.get(globalThis, '__vitest_worker__');
    const jestKey = Object.getOwnPropertySymbols(globalThis).find((key) => key.description === 'JEST_STATE_SYMBOL');
    const jest: JestState | undefined = jestKey && Reflect.get(globalThis, jestKey);
    if (!vitest && !jest) {
      if (untilExit.length === 0) process.once('exit', (code) => code === 0 || show(untilExit));
      return untilExit;
    }
    const running = jest?.currentlyRunningTest ?? undefined;
    const id = vitest?.current ?? running;
    if (this.test && this.test.id === id) return this.test.lines;
    const lines: string[] = [];
    this.test = { id, lines };
    if (running) onFirstPush(running.errors, () => show(lines));
    if (vitest?.current?.type === 'test') vitest.current.context?.onTestFailed(() => show(lines));
    return lines;
  }
}

function onFirstPush(errors: unknown[], listener: () => void): void {
  const { push } = errors;
  errors.push = (...added) => {
    if (errors.length === 0) listener();
    return push.apply(errors, added);
  };
}

function keep(lines: string[], line: string, max: number): void {
  if (lines.push(line) > max) lines.shift();
}

function show(lines: readonly string[]): void {
  console.log(["The functions' last logs:", ...lines].join('\n'));
}
