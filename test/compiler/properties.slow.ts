// The property tests of this folder, with their full number of runs.

import { vi } from 'vitest';
import './first-match.test';
import './first-match-body.test';

vi.hoisted(() => vi.stubEnv('FULL_RUNS', '1'));
