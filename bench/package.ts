// What the package costs a project that only consumes: its install, and the first guide's Lambda function.

import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { diskUsage, emptyProject, guideFiles } from '../test/support/installed';
import { type Result, times } from './measure';

const ROUNDS = 25;
const SDK_CLIENTS = ['@aws-sdk/client-sqs', '@aws-sdk/client-dynamodb'];

export function packageBenchmark(): Result[] {
  const { folder, install, run, tarball, remove } = emptyProject();
  try {
    install(tarball());
    const write = (name: string, text: string): string => {
      writeFileSync(join(folder, name), text);
      return join(folder, name);
    };
    const [entry, outfile] = [write('fulfil.ts', guideFiles().get('lib/fulfil.ts') ?? ''), join(folder, 'fulfil.js')];
    buildSync({
      entryPoints: [entry],
      outfile,
      bundle: true,
      minify: true,
      platform: 'node',
      external: ['@aws-sdk/*'],
    });
    const timer = write(
      'time.js',
      // Until nothing is left to do, as a store loads its client in the background.
      `const start = performance.now(); process.argv.slice(2).map(require);
      process.once('beforeExit', () => console.log(String(performance.now() - start)));`,
    );
    const load = (...modules: string[]): number =>
      Number.parseFloat(
        run(process.execPath, [timer, ...modules], {
          TABLE_NAME: 'seen',
          AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true',
        }),
      );
    const pairs = times(ROUNDS, () => ({ ours: load(outfile), sdk: load(...SDK_CLIENTS) }));
    const [ours, sdk] = [Math.min(...pairs.map((pair) => pair.ours)), Math.min(...pairs.map((pair) => pair.sdk))];
    return [
      {
        what: 'an install with no CDK, on disk',
        value: diskUsage(join(folder, 'node_modules')),
        unit: 'MB',
        atMost: 60,
      },
      {
        what: "a Lambda consumer's bundle, minified, without the SDK",
        value: statSync(outfile).size / 1000,
        unit: 'KB',
        atMost: 50,
      },
      { what: '  loading it', value: ours, unit: 'ms' },
      { what: '  beside loading the SQS and DynamoDB clients', value: ours / sdk, unit: 'x', atMost: 1.2 },
    ];
  } finally {
    remove();
  }
}
