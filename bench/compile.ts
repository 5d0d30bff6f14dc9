import { execFileSync } from 'node:child_process';
import { buildCompilation } from '../lib/compiler/compilation';
import { readTable } from '../lib/routes/read-table';
import { cpuMillis, type Result, seeded, times } from './measure';

interface Cost {
  /** Of CPU time. */
  readonly millis: number;
  /** The part of that spent reading and validating the table. */
  readonly readMillis: number;
  readonly bytes: number;
  /** The share of destinations that got a policy, so that giving up early does not pass for speed. */
  readonly withPolicy: number;
  /** For each destination, the share of its messages that its policy matches, as the compiler weighs them. */
  readonly covered: readonly number[];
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
  const start = cpuMillis();
  const parsed = readTable(table);
  const readMillis = cpuMillis() - start;
  // The plan alone is small. What a synth must hold is the diagrams.
  const plan = buildCompilation(parsed);
  const millis = cpuMillis() - start;
  const bytes = heap() - before;
  const destinations = [...plan.destinations.values()];
  // No route continues, so no two of them share a message.
  const weightOf = (name: string): number =>
    sum(plan.reaches.filter(({ rule }) => rule.to.includes(name)).map(({ possible }) => possible.weight));
  return {
    millis,
    readMillis,
    bytes,
    withPolicy: destinations.filter(({ policy }) => policy).length / destinations.length,
    covered: [...plan.destinations].map(([name, { messages }]) => messages.weight / weightOf(name)),
  };
}

function sum(numbers: readonly number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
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
    { what: 'compiling 1,000 routes, CPU time', value: medium.millis / 1000, unit: 's' },
    { what: '  beside only validating them', value: medium.millis / medium.readMillis, unit: 'x', atMost: 50 },
    // The compiler counts steps and not time, so these two are the same on every machine.
    {
      what: '  what a policy covers of its routes, on average',
      value: (100 * sum(medium.covered)) / medium.covered.length,
      unit: '%',
      atLeast: 63.1,
    },
    { what: '  the same, at worst', value: 100 * Math.min(...medium.covered), unit: '%', atLeast: 21 },
    ...growth('1,000 beside 100', small, medium),
    ...growth('10,000 beside 1,000', medium, large),
    { what: '  destinations with a policy at 10,000', value: 100 * large.withPolicy, unit: '%', atLeast: 100 },
  ];
}

if (require.main === module) console.log(JSON.stringify(costHere(Number(process.argv[2]))));
