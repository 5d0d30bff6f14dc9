// Cloud assemblies that last for one deploy.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { CloudAssembly } from 'aws-cdk-lib/cx-api';

export async function withOutdir<Result>(work: (outdir: string) => Promise<Result>): Promise<Result> {
  const outdir = mkdtempSync(join(tmpdir(), 'sns-router-dev-'));
  try {
    return await work(outdir);
  } finally {
    rmSync(outdir, { recursive: true, force: true });
  }
}

/** What constructs have reported at this level. */
export function annotationsOf(assembly: CloudAssembly, level: 'warning' | 'error'): string[] {
  return assembly.stacksRecursively
    .flatMap(({ messages }) => messages)
    .filter((message) => message.level === level)
    .map(({ entry }) => String(entry.data));
}
