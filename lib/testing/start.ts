// Apart from kit.ts, whose declarations name the runtime's, and so packages that users do not install.

import { startRuntime } from '../local/runtime';
import { localAws } from './kit';
import { Logs } from './logs';
import { MAX_RECEIVES } from './monitor';
import type { LocalAws, LocalOptions } from './types';

/** Starts a local runtime of its own, on a free port of 127.0.0.1. */
export async function startLocal({ printLogs }: LocalOptions = {}): Promise<LocalAws> {
  const limits = { maxVisibilitySeconds: 0, maxBatchWindowMs: 0, maxReceives: MAX_RECEIVES };
  return localAws(await startRuntime({ ...limits, skipUnsupported: true }), new Logs(printLogs));
}
