// Each entry point, from both module systems, bundled or not. A program runs from a file, as `node -e` defines `require`.

import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { CreateBucketCommand, S3Client } from '@aws-sdk/client-s3';
import { build } from 'esbuild';
import { expect, it } from 'vitest';
import { operatedRouter, tableWith } from '../support/stack-command';

// Inside the repository, where the package's own name resolves.
const FOLDER = '.cache/bundled';
const IMPORTS = {
  'sns-router': 'defineRoutes',
  'sns-router/client': 'consume, createPublisher',
  'sns-router/workers': 'createWorker',
  'sns-router/signalling': 'connect',
  'sns-router/cdk': 'ContentRouter',
  'sns-router/testing': 'startLocal',
  'aws-cdk-lib': 'App, Stack',
  '@opentelemetry/sdk-trace-node': 'NodeTracerProvider',
};
/** It uses all that the package loads late: the regex engine, S3, OpenTelemetry, the handlers' bundles and DynamoDB. */
const PROGRAM = `(async () => {
  const [topicArn, queueUrl] = process.argv.slice(2);
  const spans = [];
  const provider = new NodeTracerProvider({ spanProcessors: [{ onStart: ({ name }) => spans.push(name), onEnd() {} }] });
  provider.register();
  const routes = defineRoutes({ headers: { type: 'string' }, routes: [{ name: 'r', when: { type: { regex: '^p.*[cd]$' } }, to: 'q' }] });
  const publisher = createPublisher({ routes, topicArn, offload: { bucket: 'bodies' } });
  await provider.getTracer('shop').startActiveSpan('order', () => publisher.publish({ headers: { type: 'placed' }, body: 'x'.repeat(2e6) }));
  const length = await new Promise((resolve) => {
    const consumer = consume({ queueUrl, offload: { buckets: ['bodies'] }, handler: ({ body }) => void consumer.stop().then(() => resolve(body.length)) });
  });
  const stack = new Stack(new App(), 'Shop');
  const router = new ContentRouter(stack, 'Router', { routes });
  const aws = await startLocal();
  await aws.deploy(stack);
  await aws.publish(router.topic, { headers: { type: 'placed' } });
  await aws.idle();
  const routed = (await aws.messages(router.queue('q'))).length;
  await aws.close();
  console.log(JSON.stringify([length, spans.some((name) => name.startsWith('process')), routed, typeof createWorker, typeof connect]));
})();`;

it.each([
  ['mjs', undefined],
  ['mjs', 'esm'],
  ['mjs', 'cjs'],
  ['cjs', 'esm'],
])('runs a .%s program, bundled as %s', async (extension, format) => {
  const router = await operatedRouter(tableWith());
  const { clientConfig, endpoint } = router.runtime;
  await new S3Client({ ...clientConfig, forcePathStyle: true }).send(new CreateBucketCommand({ Bucket: 'bodies' }));
  // A program's own `require` of a package that is left out cannot work in an ES module.
  const imports = Object.entries(IMPORTS).map(([name, members]) =>
    extension === 'cjs' && name.startsWith('sns-router')
      ? `const { ${members} } = require('${name}');`
      : `import { ${members} } from '${name}';`,
  );
  mkdirSync(FOLDER, { recursive: true });
  let file = join(FOLDER, `${extension}-${format}.${extension === 'cjs' ? 'ts' : extension}`);
  writeFileSync(file, [...imports, PROGRAM].join('\n'));
  if (format) {
    const outfile = `${file}.${format === 'esm' ? 'mjs' : 'cjs'}`;
    const external = ['@aws-sdk/*', '@opentelemetry/*', 'aws-cdk-lib'];
    await build({ entryPoints: [file], outfile, format, external, bundle: true, platform: 'node', logLevel: 'error' });
    file = outfile;
  }
  const args = [file, router.topicArn, router.url('orders')];
  const { stdout } = await promisify(execFile)(process.execPath, args, {
    env: { ...process.env, AWS_ENDPOINT_URL: endpoint },
  });
  expect(JSON.parse(stdout)).toEqual([2e6, true, 1, 'function', 'function']);
});
