import { defineConfig } from 'vitest/config';
import base from '../vitest.config.mts';

export default defineConfig({
  test: { ...base.test, include: ['test/**/*.slow.ts'], maxWorkers: 3, testTimeout: 300_000, hookTimeout: 600_000 },
});
