// What a release offered is a subset of what today's build offers. Mend a failure in the code, never in a fixture.

import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { describe, expect, it } from 'vitest';
import { fixturePath, missingFrom, RELEASES } from './build';
import { runtimeExports } from './observe/exports';
import { flags } from './observe/flags';
import { offlineFields } from './observe/json-fields';
import { resources } from './observe/resources';
import { STACKS, synthesize } from './stacks';
import { today } from './today';

const MAX_STACK_RESOURCES = 500;

describe.each(RELEASES)('release %s', (release) => {
  it('keeps its exports', () => {
    expect(missingFrom(runtimeExports(today), release, 'exports.txt')).toEqual([]);
  });

  it('keeps its exported types, and a program written against it compiles', () => {
    const args = ['node_modules/typescript/bin/tsc', '-p', fixturePath(release, 'tsconfig.json')];
    const { status, stdout } = spawnSync(process.execPath, args, { encoding: 'utf8' });
    expect({ status, stdout }).toEqual({ status: 0, stdout: '' });
  });

  it('keeps its commands, with their arguments, flags and defaults', async () => {
    expect(missingFrom(await flags(today), release, 'flags.txt')).toEqual([]);
  });

  it('keeps the JSON fields and exit statuses of the commands that only read files', async () => {
    expect(missingFrom(await offlineFields(today), release, 'json-fields/offline.txt')).toEqual([]);
  });

  it.each(readdirSync(fixturePath(release, 'resources')).map((file) => basename(file, '.txt')))(
    'keeps the logical ids of its %s stack, replaces none of its resources, and fits one stack',
    (name) => {
      using stack = synthesize(today, STACKS[name]);
      expect(missingFrom(resources(stack.template), release, `resources/${name}.txt`)).toEqual([]);
      expect(Object.keys(stack.template.Resources).length).toBeLessThanOrEqual(MAX_STACK_RESOURCES);
    },
  );
});
