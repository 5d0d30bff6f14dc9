// Compiles the library to dist/, and bundles each handler in lambda/ to dist/lambda/NAME/index.js.
import { execFileSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import { build } from 'esbuild';

const require = createRequire(import.meta.url);
const tsc = join(dirname(require.resolve('typescript/package.json')), 'bin', 'tsc');

rmSync('dist', { recursive: true, force: true });
execFileSync(process.execPath, [tsc, '-p', 'tsconfig.build.json'], { stdio: 'inherit' });

await build({
  entryPoints: [
    ...readdirSync('lambda').map((file) => ({ in: join('lambda', file), out: join(basename(file, '.ts'), 'index') })),
    { in: require.resolve('re2js'), out: 'router/regex' },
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
      // In a file of its own, the regex engine is parsed only by a function whose table has a regex.
      name: 'external-regex-engine',
      setup: (bundler) => bundler.onResolve({ filter: /^re2js$/ }, () => ({ path: './regex.js', external: true })),
    },
  ],
});
