// Cloud assemblies that last for one deploy.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { CloudAssembly, CONTEXT_OVERFLOW_LOCATION_ENV } from 'aws-cdk-lib/cx-api';
import { object } from '../../analysis/audit/template';
import { readDocument } from '../../aws/cloud-assembly';
import { ACCOUNT, REGION } from '../../local/account';
import { loopbackEnvironment } from '../../local/environment';
import { quote } from '../../util/text';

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

/** Runs a CDK app as the CDK CLI does. */
export async function synth(command: string, outdir: string, endpoint: string): Promise<CloudAssembly> {
  // In a file, as cached lookups can outgrow an environment variable.
  const contextFile = join(outdir, 'context.json');
  writeFileSync(contextFile, JSON.stringify(readContext()));
  // A profile, or the endpoint of one service, would override the runtime's.
  const inherited = Object.entries(process.env).filter(([name]) => !/^AWS_(PROFILE$|ENDPOINT_URL_)/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    ...loopbackEnvironment(endpoint),
    CDK_OUTDIR: outdir,
    CDK_DEFAULT_ACCOUNT: ACCOUNT,
    CDK_DEFAULT_REGION: REGION,
    [CONTEXT_OVERFLOW_LOCATION_ENV]: contextFile,
  };
  // What the app prints goes to stderr, so that `--json` prints only JSON.
  const [status, signal] = await once(spawn(command, { shell: true, env, stdio: ['ignore', 2, 2] }), 'exit');
  if (status !== 0)
    throw new Error(`The app ${quote(command)} failed (${signal ?? `exit ${status}`}). See its output above.`);
  if (!existsSync(join(outdir, 'manifest.json'))) {
    throw new Error(
      `${quote(command)} synthesized nothing. Give the command that is "app" in cdk.json, and do not set the App's outdir.`,
    );
  }
  const assembly = new CloudAssembly(outdir, { skipVersionCheck: true });
  const errors = annotationsOf(assembly, 'error');
  if (errors.length > 0) throw new Error(`The app has errors, and cdk deploy would refuse it:\n${errors.join('\n')}`);
  return assembly;
}

/** Later sources win. */
function readContext(): object {
  const read = (file: string) => (existsSync(file) ? readDocument(file) : {});
  return {
    'aws:cdk:enable-path-metadata': true,
    'aws:cdk:enable-asset-metadata': true,
    ...object(read(join(homedir(), '.cdk.json')).context),
    ...read('cdk.context.json'),
    ...object(read('cdk.json').context),
  };
}
