// Compiles lib/ to dist/, one CommonJS file for each, with the declarations that the entry points reach.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';

const require = createRequire(import.meta.url);

export function buildCommonJs(entries) {
  const tsc = join(dirname(require.resolve('typescript/package.json')), 'bin', 'tsc');
  execFileSync(process.execPath, [tsc, '-p', 'tsconfig.build.json'], { stdio: 'inherit' });

  const reached = new Set(entries.map((entry) => join('dist', `${entry}.d.ts`)));
  for (const file of reached) {
    for (const [, specifier] of readFileSync(file, 'utf8').matchAll(/(?:from |import\(?) ?["'](\.[^"']*)["']/g)) {
      const path = join(dirname(file), specifier);
      reached.add(existsSync(`${path}.d.ts`) ? `${path}.d.ts` : join(path, 'index.d.ts'));
    }
  }
  for (const file of builtFiles('.d.ts')) if (!reached.has(file)) rmSync(file);

  const { ROUTES_SCHEMA } = require(resolve('dist/routes/json-schema.js'));
  writeFileSync('dist/routes.schema.json', `${JSON.stringify(ROUTES_SCHEMA, null, 2)}\n`);
}

export function builtFiles(extension) {
  return readdirSync('dist', { recursive: true }).flatMap((file) =>
    file.endsWith(extension) ? join('dist', file) : [],
  );
}
