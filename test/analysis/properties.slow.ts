// The property tests of this folder, with their full number of runs.

import { vi } from 'vitest';
import './audit.test';
import './bodies.test';
import './check.test';
import './diff.test';
import './sample.test';

vi.hoisted(() => vi.stubEnv('FULL_RUNS', '1'));
