// Bundles each handler in lambda/ to dist/lambda/NAME/index.js.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, resolve } from 'node:path';
import { build } from 'esbuild';

const require = createRequire(import.meta.url);

/** What the router Lambda loads only when it needs it, each from a file of its own beside index.js. */
const LAZY = [
  { specifier: 're2js', in: require.resolve('re2js'), file: 'regex' },
  { specifier: '../lib/verifier', in: 'lib/verifier/index.ts', file: 'verifier' },
  { specifier: './archive/writer', in: 'lib/verifier/archive/writer.ts', file: 'archive' },
  { specifier: './load-directory', in: 'lib/router/load-directory.ts', file: 'directory' },
  { specifier: './senders/topic', in: 'lib/router/senders/topic.ts', file: 'topic' },
];

export async function buildHandlers() {
  const result = await build({
    write: false,
    metafile: true,
    entryPoints: [
      ...readdirSync('lambda').map((file) => ({ in: join('lambda', file), out: join(basename(file, '.ts'), 'index') })),
      ...LAZY.map((lazy) => ({ in: lazy.in, out: `router/${lazy.file}` })),
    ],
    outdir: 'dist/lambda',
    bundle: true,
    minify: true,
    platform: 'node',
    target: 'node20',
    // The SDK's ES modules can be tree-shaken; its CommonJS build cannot.
    mainFields: ['module', 'main'],
    // The SDK imports Node's own modules late, and `require` does that without starting the loader of ES modules.
    supported: { 'dynamic-import': false },
    plugins: [
      {
        // The client loads S3 and OpenTelemetry on demand, and our handlers use neither through it.
        name: 'optional-packages',
        setup: (bundler) =>
          bundler.onResolve({ filter: /^@(aws-sdk\/client-s3|opentelemetry)/ }, ({ importer, kind }) =>
            kind !== 'import-statement' && importer.startsWith(resolve('lib/client')) ? { external: true } : undefined,
          ),
      },
      {
        name: 'lazy-files',
        setup: (bundler) =>
          bundler.onResolve({ filter: /./ }, ({ path, kind }) => {
            const lazy = kind === 'require-call' && LAZY.find(({ specifier }) => specifier === path);
            return lazy ? { path: `./${lazy.file}.js`, external: true } : undefined;
          }),
      },
    ],
  });
  for (const { path, text } of result.outputFiles) {
    mkdirSync(dirname(path), { recursive: true });
    // By this line the local runtime knows the files whose compiled code it may keep.
    writeFileSync(path, `// sns-router: ${basename(dirname(path))}-${basename(path, '.js')}\n${text}`);
  }
  return result;
}
