import { cpSync, mkdirSync, mkdtempSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { unsupported } from '../account';
import type { ResourceContext } from '../service';

export interface Code {
  readonly ZipFile?: string;
  readonly S3Key?: string;
}

/**
 * Copies of functions' code, away from the project. As on Lambda, a function then sees the AWS SDK but none of the
 * project's other packages, and a later synth cannot change it.
 */
export class CodeStore {
  private root: string | undefined;
  private readonly assets = new Map<string, string>();

  unpack({ ZipFile, S3Key }: Code, context: ResourceContext): string {
    const known = S3Key && this.assets.get(S3Key);
    if (known) return known;
    this.root ??= createRoot();
    const directory = mkdtempSync(join(this.root, 'task-'));
    if (ZipFile !== undefined) writeFileSync(join(directory, 'index.js'), ZipFile);
    else {
      const asset = context.assets.get(S3Key ?? '');
      if (!asset) throw unsupported(`code that is not an asset of the stack (${S3Key ?? 'a container image'})`);
      if (!statSync(asset).isDirectory()) throw unsupported('code in a zip file. Use a directory');
      cpSync(asset, directory, { recursive: true });
      this.assets.set(String(S3Key), directory);
    }
    return directory;
  }

  close(): void {
    if (this.root) rmSync(this.root, { recursive: true, force: true });
  }
}

function createRoot(): string {
  const root = mkdtempSync(join(tmpdir(), 'sns-router-functions-'));
  const sdk = dirname(dirname(require.resolve('@aws-sdk/client-sqs/package.json')));
  writeFileSync(join(root, 'package.json'), '{}');
  mkdirSync(join(root, 'node_modules'));
  symlinkSync(sdk, join(root, 'node_modules', '@aws-sdk'), 'junction');
  return root;
}
