import { defineConfig } from 'vitest/config';
import base from '../vitest.config.mts';

export default defineConfig({
  test: {
    ...base.test,
    include: ['test/**/*.slow.ts'],
    // These start processes of their own, so more at once would starve each other on a small machine.
    maxWorkers: 2,
    maxConcurrency: 2,
    testTimeout: 900_000,
    hookTimeout: 600_000,
  },
});
