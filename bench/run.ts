// `npm run bench [NAME...]`. Each figure is a ratio within this run, or says its unit. A missed target exits 1.

import { spawnSync } from 'node:child_process';
import { columns, print } from '../lib/cli/terminal/output';
import { loopbackEnvironment } from '../lib/local/environment';
import { diffBenchmark, findBenchmark } from './archive';
import { checkBenchmark } from './check';
import { compileBenchmark } from './compile';
import { consoleBenchmark } from './console';
import { consumerBenchmark } from './consumer';
import { discoveryBenchmark } from './discovery';
import { functionBenchmark } from './function';
import { matchBenchmark } from './match';
import type { Result } from './measure';
import { packageBenchmark } from './package';
import { publisherBenchmark } from './publisher';

const BENCHMARKS: Record<string, () => Result[] | Promise<Result[]>> = {
  match: matchBenchmark,
  compile: compileBenchmark,
  check: checkBenchmark,
  function: functionBenchmark,
  discovery: discoveryBenchmark,
  publisher: publisherBenchmark,
  consumer: consumerBenchmark,
  find: findBenchmark,
  diff: diffBenchmark,
  console: consoleBenchmark,
  package: packageBenchmark,
};

function row({ what, value, unit, atLeast, atMost }: Result): string[] {
  const met = value >= (atLeast ?? value) && value <= (atMost ?? value);
  if (!met) process.exitCode = 1;
  const target = atLeast !== undefined ? `>= ${atLeast}` : atMost !== undefined ? `<= ${atMost}` : '';
  return [
    what.padEnd(56),
    `${Number(value.toPrecision(3))} ${unit}`.padEnd(16),
    target.padEnd(8),
    target && (met ? 'met' : 'MISSED'),
  ];
}

async function main(asked: readonly string[]): Promise<void> {
  Object.assign(process.env, loopbackEnvironment(), { CDK_VALIDATION: 'false' });
  for (const name of asked.length > 0 ? asked : Object.keys(BENCHMARKS)) {
    const benchmark = BENCHMARKS[name];
    if (!benchmark) throw new Error(`There is no benchmark "${name}". Use ${Object.keys(BENCHMARKS).join(', ')}.`);
    if (asked.length === 1) print(...columns((await benchmark()).map(row)), '');
    // Each in a process of its own, or it would inherit the heap and the compiled code of those before it.
    else if (spawnSync(process.execPath, [...process.execArgv, __filename, name], { stdio: 'inherit' }).status !== 0)
      process.exitCode = 1;
  }
}

void main(process.argv.slice(2));
