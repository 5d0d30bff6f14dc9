// `diff cdk.out --stack` is the one command that is for a stack of an earlier release.

import { expect, it } from 'vitest';
import { deploysIn, runLines } from '../support/printed-steps';
import { buildRelease, FIRST_RELEASE, RELEASES } from './build';
import { deployedResources, isHeld } from './observe/resources';
import { deployUnchecked, STACKS, synthesize } from './stacks';
import { testLocal, today } from './today';

it.each(RELEASES)('gives steps after which an upgrade from release %s can be rolled back', async (release) => {
  const old = buildRelease(release);
  const app = (lines, failsLast) => (kit) => {
    STACKS[release === FIRST_RELEASE ? 'standard' : 'shared-topic'](kit);
    runLines(kit.cdk, kit.stack, lines);
    if (!failsLast) return;
    const earlier = kit.stack.node.children;
    new kit.cdk.aws_ssm.StringParameter(kit.stack, 'Last', { stringValue: 'x'.repeat(5000) }).node.addDependency(
      ...earlier,
    );
  };
  const unprepared = (await testLocal()).runtime;
  await deployUnchecked(old, unprepared, app([]));
  await expect(deployUnchecked(today, unprepared, app([], true))).rejects.toThrow(/rollback failed.*\[null\]/);

  const { runtime } = await testLocal();
  const diff = async (lines) => {
    using next = synthesize(today, app(lines));
    return await today.run(['diff', next.outdir, '--stack', 'Shop', '--endpoint', runtime.endpoint]);
  };
  await deployUnchecked(old, runtime, app([]));
  const held = deployedResources(runtime).filter(isHeld);
  const { status, stdout } = await diff([]);
  expect([status, stdout]).toEqual([1, expect.not.stringMatching(/leave the stack|New routers|Raw delivery/)]);
  const [first, second] = deploysIn(stdout);
  expect([first.app, second.app]).toEqual(['old', 'new']);

  await deployUnchecked(old, runtime, app(first.lines));
  expect(await diff(second.lines)).toMatchObject({ status: 0 });
  await expect(deployUnchecked(today, runtime, app(second.lines, true))).rejects.toThrow(/at Last.* was rolled back/);
  await deployUnchecked(today, runtime, app(second.lines));
  expect(deployedResources(runtime)).toEqual(expect.arrayContaining(held));
});
