import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** With no earlier run to go by, Vitest starts with the largest files. These are short, and take long. */
const LONG = /\/test\/(release|package|types)\//;

class LongFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => Number(!LONG.test(moduleId));
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    // Files share a process, so that each worker loads and warms up the CDK and the SDK once.
    isolate: false,
    // More than the cores of a small machine, because many tests wait for a timeout.
    maxWorkers: 4,
    // A worker runs much code a few times, so V8's inlining costs more than it saves, and most garbage dies young.
    execArgv: ['--no-turbo-inlining', '--max-semi-space-size=64'],
    sequence: { sequencer: LongFirst },
    include: ['test/**/*.test.ts'],
    setupFiles: ['test/support/setup.ts'],
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 20 } },
  },
});
