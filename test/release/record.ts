// Records the fixtures of a release by running its build: npm run record-release -- COMMIT
// It writes only the files that the release's folder lacks. A recorded file is never written again.

import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { loopbackEnvironment } from '../../lib/local/environment';
import { buildRelease, fixturePath } from './build';
import { reexportingModule, runtimeExports } from './observe/exports';
import { flags } from './observe/flags';
import { offlineFields } from './observe/json-fields';
import { matches } from './observe/matches';
import { resources } from './observe/resources';
import { exercise } from './scenarios';
import { exerciseConsumer } from './scenarios/consumer';
import { devFields } from './scenarios/dev';
import { startLocal } from './scenarios/local';
import { planValue } from './scenarios/router';
import { STACKS, synthesize } from './stacks';
import { storedText } from './stored';

async function record(commit) {
  const build = buildRelease(commit);
  let written = 0;
  const save = (name, contents) => {
    const path = fixturePath(commit, name);
    if (existsSync(path)) return console.error(`Kept ${name}: it is recorded already.`);
    mkdirSync(dirname(path), { recursive: true });
    const text = Array.isArray(contents) ? [...new Set(contents)].sort().join('\n') : contents;
    writeFileSync(path, `${text}\n`, { flag: 'wx' });
    written++;
  };

  save('exports.txt', runtimeExports(build));
  save('exports.ts', reexportingModule(build));
  save('flags.txt', await flags(build));
  save('json-fields/offline.txt', await offlineFields(build));
  for (const [name, define] of Object.entries(STACKS)) {
    using stack = synthesize(build, define);
    save(`resources/${name}.txt`, resources(stack.template));
  }

  const { router, workers, signalling, metrics, endpoint } = await exercise(build);
  save('metrics.txt', metrics);
  save('json-fields/stack.txt', router.fields);
  save('json-fields/frames.txt', signalling.fields);
  save('json-fields/dev.txt', await devFields(build));
  const local = await startLocal();
  const consumer = await exerciseConsumer(build, local).finally(() => local.runtime.close());
  for (const [name, { stored }] of Object.entries({ router, workers, signalling, consumer })) {
    save(`stored/${name}.json`, storedText(stored, endpoint));
  }
  save('stored/plan.txt', planValue(build));
  save('stored/matches.txt', matches(build));

  if (written === 0) throw new Error(`The fixtures of ${commit} are never regenerated. Give a later release's commit.`);
  console.log(`Wrote ${written} files. Format them with: npx biome check --write`);
}

Object.assign(process.env, loopbackEnvironment(), { CDK_VALIDATION: 'false' });
record(process.argv[2] ?? '').catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
