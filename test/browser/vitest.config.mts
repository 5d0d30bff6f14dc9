import { defineConfig } from 'vitest/config';
import base from '../../vitest.config.mts';

export default defineConfig({ test: { ...base.test, include: ['test/browser/*.browser.ts'], testTimeout: 120_000 } });
