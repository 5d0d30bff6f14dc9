// A route table in a file: JSON, or a TypeScript or JavaScript module that exports it. A reference is the
// file's path, for the default export, or `PATH#NAME`.

import { existsSync, readFileSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, extname, join, resolve } from 'node:path';
import { compileFunction } from 'node:vm';
import type { BuildFailure, BuildResult } from 'esbuild';
import { DIST } from '../util/package';
import { suggestion } from '../util/suggestion';
import { quote } from '../util/text';
import { defineRoutes, parseRoutes } from './define';
import type { RouteDefinition, RouteTable } from './types';

type Bundle = BuildResult<{ write: false; metafile: true }>;

const MAX_BYTES = 32 * 1024 * 1024;

/** A file whose own name holds a `#` is taken as it is. */
export function parseReference(reference: string): { readonly file: string; readonly name: string } {
  const [, file, name] = /^(.+)#([^#/\\]*)$/.exec(reference) ?? [];
  return file && !existsSync(reference) ? { file, name: name || 'default' } : { file: reference, name: 'default' };
}

export function loadRoutes(reference: string): RouteTable {
  const { file, name } = parseReference(reference);
  if (!isJson(file)) return runRoutesModule(bundleRoutes(reference, { keepNames: true }), reference);
  checkFile(file);
  if (name !== 'default') throw new Error(`${file} is JSON, which holds one table. Leave out ${quote(`#${name}`)}.`);
  return parseRoutes(readFileSync(file));
}

/**
 * The module and all that it imports, as CommonJS that exports `definition`. With `keepNames`, the text of a `test`
 * function does not depend on the rest of the file, so two versions of it can be compared.
 */
export function bundleRoutes(reference: string, { keepNames = false } = {}): string {
  const { file, name } = parseReference(reference);
  const table = `file[${JSON.stringify(name)}]`;
  return build(file, `${table}?.definition ?? ${table}`, keepNames).outputFiles[0]?.text ?? '';
}

/** The file, and those of the user's own that it imports. */
export function sourcesOf(reference: string): string[] {
  const { file } = parseReference(reference);
  const inputs = isJson(file) ? [] : Object.keys(build(file, 'file', true).metafile.inputs);
  const paths = inputs.filter((input) => input !== '<stdin>').map((input) => resolve(input));
  return [resolve(file), ...paths.filter((path) => !path.startsWith(DIST) && !path.includes('node_modules'))];
}

/** `definition` is an expression, in which `file` is the module. */
function build(file: string, definition: string, keepNames: boolean): Bundle {
  checkFile(file);
  if (!/\.[cm]?[jt]s$/.test(file)) throw new Error(`${file} is no route table. Give a .ts, .js or .json file.`);
  // Loaded on first use: most constructs and commands never bundle anything.
  const { buildSync } = require('esbuild') as typeof import('esbuild');
  let output: Bundle;
  try {
    output = buildSync({
      stdin: {
        contents: `import * as file from ${JSON.stringify(resolve(file))};
          export const definition = ${definition};`,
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

export function runRoutesModule(code: string, reference: string): RouteTable {
  const { file, name } = parseReference(reference);
  const definition = run(code, file);
  if (!definition) throw missingExport(file, name);
  return defineRoutes(definition as RouteDefinition);
}

function missingExport(file: string, name: string): Error {
  const tables = 'Object.keys(file).filter((name) => file[name]?.headers)';
  const names = run(build(file, tables, true).outputFiles[0]?.text ?? '', file) as string[];
  if (name === 'default') {
    const named = names.length > 0 ? ` Or name an export, as in ${file}#${names[0]}.` : '';
    return new Error(`${file} has no default export. Write: export default defineRoutes({ ... }).${named}`);
  }
  const fix = names.length > 0 ? suggestion(name, names) : 'It exports no route table.';
  return new Error(`${file} has no export ${quote(name)}. ${fix}`);
}

function run(code: string, file: string): unknown {
  const path = resolve(file);
  const module = { exports: {} as { definition?: unknown } };
  const scope = { module, exports: module.exports, require: createRequire(path), __dirname: dirname(path) };
  compileFunction(code, Object.keys(scope), { filename: path })(...Object.values(scope));
  return module.exports.definition;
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
