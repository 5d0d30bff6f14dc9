// Bundles to dist/vendor/ the packages that only the commands and the local runtime need, so that nobody installs them,
// and points the compiled files there.
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, posix, relative, sep } from 'node:path';
import { build } from 'esbuild';
import { builtFiles } from './commonjs.mjs';

const WHOLE = ['@js-sdsl/ordered-set', 'commander', 'dynalite', 'randexp', 'valibot', 'ws', 'yaml'];
/** They share one file, which has only what we use of them. */
const SDK_CLIENTS = ['cloudformation', 'cloudwatch', 'lambda', 'ssm'].map((name) => `@aws-sdk/client-${name}`);
/** dynalite's store on disk, and the optional parts of ws, are native addons. */
const LEFT_OUT = /^(level|bufferutil|utf-8-validate)$/;

export function buildVendor() {
  const used = new Map(SDK_CLIENTS.map((name) => [name, new Set()]));
  for (const file of builtFiles('.js')) {
    const code = readFileSync(file, 'utf8');
    const vendor = posix.join('./', relative(dirname(file), 'dist/vendor').replaceAll(sep, '/'));
    const pointed = code.replace(/(?:const (\w+) = )?require\(["']([^"']+)["']\)/g, (call, variable, name) => {
      const to = (target) => call.replace(/require.*/, target);
      if (WHOLE.includes(name)) return to(`require("./${vendor}/${posix.basename(name)}.js")`);
      if (!used.has(name)) return call;
      if (!variable) throw new Error(`${file} must import ${name} by name, so that the build sees what it uses.`);
      for (const [, member] of code.matchAll(new RegExp(`\\b${variable}\\.(\\w+)`, 'g'))) used.get(name).add(member);
      return to(`require("./${vendor}/aws-sdk.js")["${name}"]`);
    });
    if (pointed !== code) writeFileSync(file, pointed);
  }

  const members = [...used].map(([name, names]) => [name, [...names].sort().join()]);
  const sdk = [
    ...members.map(([name, names]) => `import { ${names} } from '${name}';`),
    `module.exports = { ${members.map(([name, names]) => `'${name}': { ${names} }`)} };`,
  ];
  return Promise.all([
    ...WHOLE.map((name) => bundle(posix.basename(name), `module.exports = require('${name}');`, {})),
    // The SDK's ES modules can be tree-shaken. Its errors are told apart by their classes' names.
    bundle('aws-sdk', sdk.join('\n'), { mainFields: ['module', 'main'], keepNames: true }),
  ]);
}

function bundle(name, contents, options) {
  return build({
    stdin: { contents, resolveDir: '.' },
    outfile: `dist/vendor/${name}.js`,
    bundle: true,
    minify: true,
    platform: 'node',
    target: 'node20',
    define: { 'process.env.WS_NO_BUFFER_UTIL': '"1"', 'process.env.WS_NO_UTF_8_VALIDATE': '"1"' },
    metafile: true,
    plugins: [dynalitePlugin],
    ...options,
  });
}

const dynalitePlugin = {
  name: 'dynalite',
  setup(bundler) {
    bundler.onResolve({ filter: LEFT_OUT }, ({ path }) => ({ path, namespace: 'empty' }));
    bundler.onLoad({ filter: /./, namespace: 'empty' }, () => ({ contents: '' }));
    // It loads each action by a name without the extension, which a bundle cannot look up.
    bundler.onLoad({ filter: /dynalite.index\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replaceAll("/' + action)", "/' + action + '.js')"),
    }));
  },
};
