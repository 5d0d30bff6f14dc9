import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Code } from 'aws-cdk-lib/aws-lambda';
import { onTestFinished } from 'vitest';
import { startLocal } from '../../lib/testing';

export async function startKit(options = {}) {
  const aws = await startLocal(options);
  onTestFinished(() => aws.close());
  const bodies = async (queue) => {
    await aws.idle();
    return (await aws.messages(queue)).map(({ body }) => body);
  };
  return { aws, bodies };
}

/** A function's or a layer's code, from its files' texts by name. */
export function asset(files) {
  const folder = mkdtempSync(join(tmpdir(), 'sns-router-asset-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return Code.fromAsset(folder);
}
