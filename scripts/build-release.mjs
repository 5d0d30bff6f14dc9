// Builds a released commit from git history into .cache/releases/COMMIT, once, and prints that folder.
// The folder is inside the project, so the release finds its dependencies in the project's node_modules.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';

const project = join(import.meta.dirname, '..');
const commit = process.argv[2] ?? '';
if (!/^[0-9a-f]{7,40}$/.test(commit)) fail('Give the hash of a commit, as in: node scripts/build-release.mjs 40b33d1');
const folder = join(project, '.cache', 'releases', commit);

if (!existsSync(folder)) {
  const archive = spawnSync('git', ['archive', commit], { cwd: project, maxBuffer: 2 ** 28 });
  if (archive.status !== 0) {
    fail(`Cannot read commit ${commit} from git history. In a shallow clone, run: git fetch --unshallow`);
  }
  mkdirSync(join(folder, '..'), { recursive: true });
  // Renamed only when it is complete, so that a build which was cut short is never taken for the release.
  const cwd = mkdtempSync(`${folder}-`);
  try {
    execFileSync('tar', ['-x'], { cwd, input: archive.stdout });
    execFileSync('npm', ['run', '--silent', 'build'], { cwd, stdio: ['ignore', 2, 2] });
    if (!existsSync(folder)) renameSync(cwd, folder);
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
}
console.log(folder);

function fail(message) {
  console.error(message);
  process.exit(1);
}
