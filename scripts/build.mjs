// Compiles the library to dist/, writes the route table's JSON Schema there, bundles the console's page, and bundles each
// handler in lambda/ to dist/lambda/NAME/index.js.
import { execFileSync } from 'node:child_process';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, resolve } from 'node:path';
import { build } from 'esbuild';
import { licenceNotices } from './licence-notices.mjs';

const require = createRequire(import.meta.url);
const tsc = join(dirname(require.resolve('typescript/package.json')), 'bin', 'tsc');

/** What the router Lambda loads only when it needs it, each from a file of its own beside index.js. */
const LAZY = [
  { specifier: 're2js', in: require.resolve('re2js'), file: 'regex' },
  { specifier: '../lib/verifier', in: 'lib/verifier/index.ts', file: 'verifier' },
  { specifier: './archive/writer', in: 'lib/verifier/archive/writer.ts', file: 'archive' },
  { specifier: './load-directory', in: 'lib/router/load-directory.ts', file: 'directory' },
  { specifier: './senders/topic', in: 'lib/router/senders/topic.ts', file: 'topic' },
];

rmSync('dist', { recursive: true, force: true });
execFileSync(process.execPath, [tsc, '-p', 'tsconfig.build.json'], { stdio: 'inherit' });

const { ROUTES_SCHEMA } = require(resolve('dist/routes/json-schema.js'));
writeFileSync('dist/routes.schema.json', `${JSON.stringify(ROUTES_SCHEMA, null, 2)}\n`);

const consoleBundles = await Promise.all([
  build({
    entryPoints: ['main.tsx', 'index.html', 'icon.svg'].map((file) => join('lib/console/page', file)),
    outdir: 'dist/console/page',
    loader: { '.html': 'copy', '.svg': 'copy' },
    bundle: true,
    minify: true,
    target: 'es2022',
    metafile: true,
  }),
  build({
    entryPoints: ['lib/console/requests.ts'],
    outdir: 'dist/console',
    bundle: true,
    platform: 'node',
    metafile: true,
  }),
]);
writeFileSync('dist/console/LICENSES.txt', licenceNotices(consoleBundles));

await build({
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
  plugins: [
    {
      // The client requires S3 and OpenTelemetry on demand, and our handlers use neither through it.
      name: 'optional-packages',
      setup: (bundler) =>
        bundler.onResolve({ filter: /^@(aws-sdk\/client-s3|opentelemetry)/ }, ({ importer, kind }) =>
          kind === 'require-call' && importer.startsWith(resolve('lib/client')) ? { external: true } : undefined,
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
