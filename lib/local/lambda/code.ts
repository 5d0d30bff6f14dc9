import {
  cpSync,
  existsSync,
  lstatSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { unsupported } from '../account';
import type { ResourceContext } from '../service';

export interface Code {
  readonly ZipFile?: string;
  readonly S3Key?: string;
}

/** For compiled code, beside the packages that this one uses. Empty where there is no such folder. */
export const CODE_CACHE =
  moduleFolders(__dirname)
    .filter(existsSync)
    .map((folder) => join(folder, '.cache/sns-router'))[0] ?? '';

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

  /** A copy of unpacked code that finds its layers' packages, and has their files in `../opt`. */
  withLayers(code: string, layers: readonly string[]): string {
    if (layers.length === 0) return code;
    const home = mkdtempSync(join(dirname(code), 'layered-'));
    for (const layer of layers) cpSync(layer, join(home, 'opt'), { recursive: true });
    cpSync(code, join(home, 'task'), { recursive: true });
    symlinkSync(join(home, 'opt/nodejs/node_modules'), join(home, 'node_modules'), 'junction');
    return join(home, 'task');
  }

  close(): void {
    if (this.root) rmSync(this.root, { recursive: true, force: true });
  }
}

function createRoot(): string {
  const root = mkdtempSync(join(tmpdir(), 'sns-router-functions-'));
  writeFileSync(join(root, 'package.json'), '{}');
  // The project's own SDK packages come first, as it may use clients that this package does not install.
  const folders = [process.cwd(), __dirname].flatMap(moduleFolders);
  for (const scope of ['@aws-sdk', '@smithy']) {
    mkdirSync(join(root, 'node_modules', scope), { recursive: true });
    for (const folder of folders.map((each) => join(each, scope)).filter(existsSync)) {
      for (const name of readdirSync(folder)) {
        const link = join(root, 'node_modules', scope, name);
        if (!lstatSync(link, { throwIfNoEntry: false })) symlinkSync(join(folder, name), link, 'junction');
      }
    }
  }
  return root;
}

/** Where Node.js looks for packages from this directory, nearest first. */
function moduleFolders(directory: string): string[] {
  const parent = dirname(directory);
  return [join(directory, 'node_modules'), ...(parent === directory ? [] : moduleFolders(parent))];
}
