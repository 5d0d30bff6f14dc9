// The first guide's app, from each source, with each package manager, in each kind of project.

import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { peerDependencies } from '../../package.json';
import { emptyProject, guideFiles, pinned } from '../support/installed';

const OLDEST_CDK = [`aws-cdk-lib@${peerDependencies['aws-cdk-lib'].slice(1)}`, 'constructs@10.0.0'];
const TOOLS = [...pinned('tsx'), '@aws-sdk/client-dynamodb'];

it.for([
  ['tarball', 'npm', 'oldest'],
  ['tarball', 'pnpm', 'newest'],
  ['gitUrl', 'npm', 'newest'],
  ['gitUrl', 'pnpm', 'newest'],
])(
  'synthesizes and passes its test, from a %s with %s and the %s CDK',
  { timeout: 900_000 },
  ([source, manager, cdk]) => {
    const project = emptyProject();
    onTestFinished(project.remove);
    const { folder, run } = project;
    const packages = [
      project[source](),
      ...(cdk === 'oldest' ? OLDEST_CDK : pinned('aws-cdk-lib', 'constructs')),
      ...TOOLS,
    ];
    // A package from git has to be built, and pnpm asks for this line first.
    if (manager === 'pnpm' && source === 'gitUrl')
      writeFileSync(join(folder, 'pnpm-workspace.yaml'), `onlyBuiltDependencies: ["sns-router@${packages[0]}"]`);
    if (manager === 'npm') project.install(...packages);
    else run('pnpm', ['add', '--prefer-offline', ...packages]);

    cpSync(join(__dirname, 'guide'), folder, { recursive: true });
    for (const [path, code] of guideFiles()) {
      mkdirSync(dirname(join(folder, path)), { recursive: true });
      writeFileSync(join(folder, path), cdk === 'oldest' ? code.replace('NODEJS_24_X', 'NODEJS_22_X') : code);
    }
    const manifest = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
    const exec = (args, env) => run(manager, ['exec', '--', 'tsx', ...args], env);
    for (const type of ['commonjs', 'module']) {
      writeFileSync(join(folder, 'package.json'), JSON.stringify({ ...manifest, type }));
      exec(['app.ts'], { CDK_OUTDIR: type });
      const { Resources } = JSON.parse(readFileSync(join(folder, type, 'ShopStack.template.json'), 'utf8'));
      expect(Object.values(Resources).filter(({ Type }) => Type === 'AWS::Lambda::Function')).toHaveLength(2);
      expect(exec(['--test', '--test-reporter=tap', 'steps.ts'])).toContain('# pass 1');
    }
  },
);
