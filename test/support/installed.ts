// The package as a user gets it: packed or from git, and installed in an empty project.

import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const ROOT = join(__dirname, '../..');
const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
/** Without what would let the project find this repository's packages and programs. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([key]) => !/^(VITEST|NODE_PATH|npm_(?!config_))/.test(key)),
  ),
  PATH: (process.env.PATH ?? '')
    .split(':')
    .filter((folder) => !folder.includes('node_modules/.bin'))
    .join(':'),
};

export function pinned(...names: string[]): string[] {
  return names.map((name) => `${name}@${manifest.devDependencies[name]}`);
}

export function emptyProject() {
  const parent = mkdtempSync(join(tmpdir(), 'sns-router-project-'));
  const folder = mkdtempSync(join(parent, 'shop-'));
  const tools = mkdtempSync(join(parent, 'bin-'));
  writeFileSync(join(tools, 'pnpm'), `#!/bin/sh\nexec node "${join(ROOT, 'node_modules/pnpm/bin/pnpm.cjs')}" "$@"\n`, {
    mode: 0o755,
  });
  writeFileSync(join(folder, 'package.json'), '{ "private": true }');

  /** It returns only once the program has ended by itself, which it does not if the kit leaves something running. */
  function attempt(command: string, args: readonly string[], more: NodeJS.ProcessEnv = {}) {
    const options = { cwd: folder, env: { ...env, PATH: `${tools}:${env.PATH}`, ...more }, timeout: 600_000 };
    const { status, stdout, stderr } = spawnSync(command, args, { ...options, encoding: 'utf8' });
    return { status, output: stdout + stderr };
  }

  function run(command: string, args: readonly string[], more?: NodeJS.ProcessEnv): string {
    const { status, output } = attempt(command, args, more);
    if (status !== 0) throw new Error(`${command} ${args.join(' ')} exited with ${status}:\n${output}`);
    return output;
  }

  return {
    folder,
    attempt,
    run,
    install: (...packages: string[]) =>
      run('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', ...packages]),
    remove: () => rmSync(parent, { recursive: true, force: true }),

    /** From a copy without its scripts, because "prepare" would rebuild dist under the other tests. */
    tarball(): string {
      const copy = mkdtempSync(join(parent, 'packed-'));
      for (const path of manifest.files) cpSync(join(ROOT, path), join(copy, path), { recursive: true });
      writeFileSync(join(copy, 'package.json'), JSON.stringify({ ...manifest, scripts: undefined }));
      execFileSync('npm', ['pack', '--silent'], { cwd: copy, env });
      return join(copy, `${manifest.name}-${manifest.version}.tgz`);
    },

    /** Of a repository that holds this working tree, which is not built. */
    gitUrl(): string {
      const copy = mkdtempSync(join(parent, 'git-'));
      const git = (cwd: string, ...args: string[]): string => execFileSync('git', args, { cwd, encoding: 'utf8' });
      const files = git(ROOT, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
      for (const file of files) if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(copy, file));
      git(copy, 'init', '--quiet');
      git(copy, 'add', '--all');
      git(copy, '-c', 'user.name=test', '-c', 'user.email=test@example.com', 'commit', '--quiet', '--message=Copy');
      return `git+${pathToFileURL(copy)}#${git(copy, 'rev-parse', 'HEAD').trim()}`;
    },
  };
}

/** As `du` counts it, in MiB. */
export function diskUsage(folder: string): number {
  return Number.parseInt(execFileSync('du', ['-sk', folder], { encoding: 'utf8' }), 10) / 1024;
}

/** Each file that the first guide has its reader write, by its path. */
export function guideFiles(): Map<string, string> {
  const blocks = readFileSync(join(ROOT, 'docs/first-router.md'), 'utf8').matchAll(
    /^```ts\n(\/\/ (\S+\.ts)\n.*?)^```$/gms,
  );
  return new Map([...blocks].map(([, code = '', path = '']) => [path, code]));
}
