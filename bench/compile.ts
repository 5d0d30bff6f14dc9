import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { buildCompilation } from '../lib/compiler/compilation';
import { readTable } from '../lib/routes/read-table';
import { type Result, seeded, times } from './measure';

const RELEASE = '40b33d1';
const PROJECT = join(__dirname, '..');
/** Both steps go from a table to each destination's policy. `compile` adds the routes' paths, and the release's does not. */
const TIMED_BUILD = `const [dist, file, name] = process.argv.slice(1);
const [{ readTable }, build] = [require(dist + '/routes/read-table'), require(dist + file)[name]];
const table = JSON.parse(require('node:fs').readFileSync(0));
const before = process.cpuUsage();
const { destinations } = build(readTable(table));
const { user, system } = process.cpuUsage(before);
const covered = [...destinations.values()].map((cover) => (cover.messages ?? cover.region).weight);
console.log(JSON.stringify({ micros: user + system, covered }));`;

interface Cost {
  readonly millis: number;
  /** The part of that spent reading and validating the table. */
  readonly readMillis: number;
  readonly bytes: number;
  /** The share of destinations that got a policy, so that giving up early does not pass for speed. */
  readonly withPolicy: number;
}

/** Each route names a type, or one time in ten a family of them, and each other header half the time. */
function tableOf(size: number): unknown {
  const random = seeded(size);
  const routes = times(size, (at) => {
    const family = `family-${random(size / 20)}.`;
    const when = {
      type: random(10) ? `${family}${random(10)}` : { prefix: family },
      ...(random(2) && { region: `region-${random(8)}` }),
      ...(random(2) && { tenant: `tenant-${random(size / 10)}` }),
      ...(random(2) && { amount: { gte: random(1000) } }),
    };
    return { name: `r${at}`, when, to: `q${at % 50}` };
  });
  return { headers: { type: 'string', region: 'string', tenant: 'string', amount: 'number' }, routes };
}

function costHere(size: number): Cost {
  const heap = (): number => {
    globalThis.gc?.();
    return process.memoryUsage().heapUsed;
  };
  const table = tableOf(size);
  const before = heap();
  const start = performance.now();
  const parsed = readTable(table);
  const readMillis = performance.now() - start;
  // The plan alone is small. What a synth must hold is the diagrams.
  const plan = buildCompilation(parsed);
  const millis = performance.now() - start;
  const bytes = heap() - before;
  const destinations = [...plan.destinations.values()];
  return {
    millis,
    readMillis,
    bytes,
    withPolicy: destinations.filter(({ policy }) => policy).length / destinations.length,
  };
}

/** The two builds take turns, each time in a fresh process, and the best of each counts. */
function besideRelease(): Result[] {
  const node = (args: string[], input = ''): string =>
    execFileSync(process.execPath, args, { encoding: 'utf8', input });
  const release = node([join(PROJECT, 'scripts/build-release.mjs'), RELEASE]).trim();
  const run = (folder: string, ...step: string[]): { micros: number; covered: number[] } =>
    JSON.parse(node(['-e', TIMED_BUILD, join(folder, 'dist'), ...step], JSON.stringify(tableOf(1000))));
  const pairs = times(5, () => ({
    ours: run(PROJECT, '/compiler/compilation', 'buildCompilation'),
    released: run(release, '/plan/compile', 'compile'),
  }));
  const best = (side: 'ours' | 'released'): number => Math.min(...pairs.map((pair) => pair[side].micros));
  const shares = pairs.flatMap(({ ours, released }) =>
    released.covered.flatMap((weight, at) => (weight > 0 ? (ours.covered[at] ?? 0) / weight : [])),
  );
  return [
    { what: 'compiling 1,000 routes, CPU time', value: best('ours') / 1e6, unit: 's' },
    { what: `  beside release ${RELEASE}`, value: best('ours') / best('released'), unit: 'x', atMost: 0.5 },
    {
      what: "  what a policy covers beside the release's, at worst",
      value: Math.min(...shares),
      unit: 'x',
      atLeast: 1,
    },
  ];
}

export function compileBenchmark(): Result[] {
  // Each in a fresh process, as a synth is.
  const [small, medium, large] = [100, 1000, 10_000].map((size): Cost => {
    const args = ['--expose-gc', '--import', 'tsx', __filename, String(size)];
    return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
  }) as [Cost, Cost, Cost];
  const growth = (what: string, from: Cost, to: Cost): Result[] => [
    { what: `  ${what}: time`, value: to.millis / from.millis, unit: 'x', atMost: 20 },
    { what: `  ${what}: memory held`, value: to.bytes / from.bytes, unit: 'x', atMost: 20 },
  ];
  return [
    ...besideRelease(),
    { what: '  beside only validating them', value: medium.millis / medium.readMillis, unit: 'x', atMost: 100 },
    ...growth('1,000 beside 100', small, medium),
    ...growth('10,000 beside 1,000', medium, large),
    { what: '  destinations with a policy at 10,000', value: 100 * large.withPolicy, unit: '%' },
  ];
}

if (require.main === module) console.log(JSON.stringify(costHere(Number(process.argv[2]))));
