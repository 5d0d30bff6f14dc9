// A route table in a file: JSON, or a TypeScript or JavaScript module whose default export is the table.

import { readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, extname, join, resolve } from 'node:path';
import { compileFunction } from 'node:vm';
import type { BuildFailure, BuildResult } from 'esbuild';
import { DIST } from '../util/package';
import { quote } from '../util/text';
import { defineRoutes, parseRoutes } from './define';
import type { RouteDefinition, RouteTable } from './types';

type Bundle = BuildResult<{ write: false; metafile: true }>;

const MAX_BYTES = 32 * 1024 * 1024;

export function loadRoutes(file: string): RouteTable {
  if (!isJson(file)) return runRoutesModule(bundleRoutes(file, { keepNames: true }), file);
  checkFile(file);
  return parseRoutes(readFileSync(file));
}

/**
 * The module and all that it imports, as CommonJS that exports `definition`. With `keepNames`, the text of a `test`
 * function does not depend on the rest of the file, so two versions of it can be compared.
 */
export function bundleRoutes(file: string, { keepNames = false } = {}): string {
  return build(file, keepNames).outputFiles[0]?.text ?? '';
}

/** The file, and those of the user's own that it imports. */
export function sourcesOf(file: string): string[] {
  const inputs = isJson(file) ? [] : Object.keys(build(file, true).metafile.inputs);
  const paths = inputs.filter((input) => input !== '<stdin>').map((input) => resolve(input));
  return [resolve(file), ...paths.filter((path) => !path.startsWith(DIST) && !path.includes('node_modules'))];
}

function build(file: string, keepNames: boolean): Bundle {
  checkFile(file);
  if (!/\.[cm]?[jt]s$/.test(file)) throw new Error(`${file} is no route table. Give a .ts, .js or .json file.`);
  // Loaded on first use: most constructs and commands never bundle anything.
  const { buildSync } = require('esbuild') as typeof import('esbuild');
  let output: Bundle;
  try {
    output = buildSync({
      stdin: {
        contents: `import * as file from ${JSON.stringify(resolve(file))};
          export const definition = file.default?.definition ?? file.default;`,
        resolveDir: dirname(resolve(file)),
      },
      // So a table also loads from a folder where this package is not installed, as an old copy for `diff` may be.
      alias: { 'sns-router': join(DIST, 'index.js') },
      external: ['aws-cdk-lib'],
      bundle: true,
      minifyWhitespace: true,
      minifySyntax: true,
      minifyIdentifiers: !keepNames,
      platform: 'node',
      target: 'node20',
      write: false,
      metafile: true,
      logLevel: 'silent',
    });
  } catch (cause) {
    const { errors = [] } = cause as BuildFailure;
    if (errors.some(({ location }) => location?.lineText.includes('sns-router/'))) throw importsTooMuch(file);
    const [first] = errors;
    const where = first?.location ? `${first.location.file}:${first.location.line}` : file;
    throw new Error(`${where}: ${first?.text ?? cause}. Correct the file.`, { cause });
  }
  const imports = Object.values(output.metafile.outputs).flatMap((each) => each.imports);
  if (imports.some(({ path }) => path.startsWith('aws-cdk-lib'))) throw importsTooMuch(file);
  return output;
}

export function runRoutesModule(code: string, file: string): RouteTable {
  const path = resolve(file);
  const module = { exports: {} as { definition?: RouteDefinition } };
  const scope = { module, exports: module.exports, require: createRequire(path), __dirname: dirname(path) };
  compileFunction(code, Object.keys(scope), { filename: path })(...Object.values(scope));
  const { definition } = module.exports;
  if (!definition) throw new Error(`${file} has no default export. Write: export default defineRoutes({ ... }).`);
  return defineRoutes(definition);
}

function isJson(file: string): boolean {
  return extname(file).toLowerCase() === '.json';
}

function importsTooMuch(file: string): Error {
  return new Error(`${file} imports the CDK, or a subpath of sns-router. Move the route table to a file of its own.`);
}

function checkFile(file: string): void {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new Error(`There is no file ${quote(file)}. Give the path of a .ts, .js or .json table.`);
  if (stats.size > MAX_BYTES) throw new Error(`${file} is over 32 MiB. Split the table across several routers.`);
}
