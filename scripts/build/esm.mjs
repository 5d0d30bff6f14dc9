// Writes the entry points again as ES modules, to dist/esm/. A bundler can leave out of those what a program does not use,
// and the result calls no `require`, which an ES module lacks.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { build } from 'esbuild';

/** These read the package's own files, and load parts of it late. So their ES modules only load the CommonJS ones. */
const INSTALLED_ONLY = ['cdk/index', 'testing/index'];
const OPTIONS = { bundle: true, platform: 'node', format: 'esm', target: 'node20', packages: 'external' };

export async function buildEsm(entries) {
  const portable = entries.filter((entry) => !INSTALLED_ONLY.includes(entry));
  const { metafile } = await analyse(portable);
  await build({
    ...OPTIONS,
    entryPoints: Object.keys(metafile.inputs).filter((file) => !staysCommonJs(file)),
    outbase: 'lib',
    outdir: 'dist/esm',
    outExtension: { '.js': '.mjs' },
    plugins: [{ name: 'file-by-file', setup: (bundler) => bundler.onResolve({ filter: /^\./ }, builtImport) }],
  });
  for (const [file, { entryPoint, exports }] of Object.entries((await analyse(INSTALLED_ONLY)).metafile.outputs))
    write(
      `dist/${file.replace(/\.js$/, '.mjs')}`,
      loaderOf(`sns-router/${dirname(entryPoint).split('/')[1]}`, exports),
    );
  for (const entry of entries)
    write(`dist/esm/${entry}.d.mts`, `export * from '${specifier(`dist/esm/${entry}`, `dist/${entry}.js`)}';\n`);
}

function analyse(entries) {
  const entryPoints = entries.map((entry) => `lib/${entry}.ts`);
  return build({
    ...OPTIONS,
    entryPoints,
    outbase: 'lib',
    outdir: 'esm',
    write: false,
    metafile: true,
    logLevel: 'error',
  });
}

/** Only `require` loads a package late and at once. A file that calls it imports nothing else. */
function staysCommonJs(source) {
  return /\brequire\(/.test(readFileSync(source, 'utf8'));
}

function builtImport({ path, importer, kind }) {
  if (kind === 'entry-point') return undefined;
  const base = resolve(dirname(importer), path);
  const source = existsSync(`${base}.ts`) ? `${base}.ts` : join(base, 'index.ts');
  const [from, to] = [importer, source].map((file) => relative('lib', file).replace(/\.ts$/, ''));
  const built = staysCommonJs(source) ? `dist/${to}.js` : `dist/esm/${to}.mjs`;
  return { path: specifier(`dist/esm/${from}`, built), external: true };
}

/** A bundle in CommonJS has `__filename`, and no `import.meta`. */
function loaderOf(name, exports) {
  return `import { createRequire } from 'node:module';
const load = createRequire(import.meta.url ?? __filename);
export const { ${exports.join(', ')} } = load('${name}');
`;
}

function specifier(from, to) {
  return relative(dirname(from), to)
    .replaceAll(sep, '/')
    .replace(/^(?!\.)/, './');
}

function write(file, text) {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}
