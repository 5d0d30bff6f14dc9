import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, it } from 'vitest';

const LIB = join(__dirname, '../lib');
/** A layer imports only from those before it. ARCHITECTURE.md says what each is for. */
const LAYERS = [
  ...['util', 'routes', 'filter', 'compiler', 'analysis', 'formats', 'aws', 'router', 'verifier', 'client'],
  ...['operations', 'workers', 'signalling', 'cdk', 'local', 'testing', 'console', 'cli', 'index'],
];
const WITHOUT_IO = ['filter', 'compiler', 'analysis', 'formats'];

const layerOf = (module) => module.split('/')[0];
const modules = new Map(
  readdirSync(LIB, { recursive: true })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => {
      const text = readFileSync(join(LIB, file), 'utf8');
      const imports = [...text.matchAll(/(?:from |import |import\(|require\()'([^']+)'/g)].map(([, name]) => name);
      const own = imports.filter((name) => name.startsWith('.'));
      return [
        file.slice(0, -3),
        {
          text,
          own: own.map((name) => relative(LIB, join(LIB, dirname(file), name))),
          packages: imports.filter((name) => !own.includes(name)),
        },
      ];
    }),
);
const offences = (find) => [...modules].flatMap(([name, module]) => find(name, module).map((to) => `${name} -> ${to}`));

it('has no import that points down the list of layers', () => {
  expect(LAYERS).toEqual(expect.arrayContaining([...modules.keys()].map(layerOf)));
  const rank = (module) => LAYERS.indexOf(layerOf(module));
  expect(offences((name, { own }) => own.filter((to) => rank(to) > rank(name)))).toEqual([]);
});

it('has no import cycle, even of types', () => {
  const [done, cycles] = [new Set(), []];
  const visit = (imported, path) => {
    const name = modules.has(imported) ? imported : `${imported}/index`;
    if (path.includes(name)) cycles.push([...path.slice(path.indexOf(name)), name].join(' -> '));
    else if (!done.has(name)) for (const to of modules.get(name)?.own ?? []) visit(to, [...path, name]);
    done.add(name);
  };
  for (const name of modules.keys()) visit(name, []);
  expect(cycles).toEqual([]);
});

it('keeps I/O out of the pure layers, and AWS out of those before them', () => {
  const forbidden = (layer) => {
    if (WITHOUT_IO.includes(layer)) return /aws|^node:(fs|net|http|child_process)/;
    return ['util', 'routes'].includes(layer) ? /aws/ : /^$/;
  };
  expect(offences((name, { packages }) => packages.filter((to) => forbidden(layerOf(name)).test(to)))).toEqual([]);
});

it('keeps terminal output out of the operations', () => {
  const writes = (text) => text.match(/console\.|process\.std|'commander'/g) ?? [];
  expect(offences((name, { text }) => (layerOf(name) === 'operations' ? writes(text) : []))).toEqual([]);
});

it('lets workers and signalling use the client only through its index and its internal module', () => {
  const isPrivate = (to) => layerOf(to) === 'client' && !['client', 'client/index', 'client/internal'].includes(to);
  const isBuiltOnClient = (name) => ['workers', 'signalling'].includes(layerOf(name));
  expect(offences((name, { own }) => (isBuiltOnClient(name) ? own.filter(isPrivate) : []))).toEqual([]);
});
