// Each case runs the built package in a process that dies if its heap passes the limit.

import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';

const PRELUDE = `
  const { readTable } = require('./dist/routes/read-table');
  const { buildCompilation } = require('./dist/compiler/compilation');
  const times = (length, make) => Array.from({ length }, (_, at) => make(at));
  const tableOf = (length, condition) => readTable({
    headers: { type: 'string' },
    routes: times(length, (at) => ({ name: 'r' + at, when: { type: condition(at) }, to: 'q' + (at % 50) })),
  });`;

function within(megabytes, program) {
  const args = [`--max-old-space-size=${megabytes}`, '-e', PRELUDE + program];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }));
}

it('matches varied values against 58 regexes with many states in 96 MB', () => {
  const program = `
    const table = tableOf(58, (at) => ({ regex: '[a-f][0-9a-f]{16}[g-z]{' + (at + 1) + '}' }));
    const match = require('./dist/routes/match').tableMatcher(table);
    const hex = (at) => require('node:crypto').hash('sha1', String(at));
    const routed = times(1200, (at) => match({ type: hex(at) })).filter(({ to }) => to.length > 0);
    console.log(JSON.stringify([routed.length, match({ type: 'a'.repeat(17) + 'z' }).routes]));`;
  expect(within(96, program)).toEqual([0, ['r0']]);
});

it('compares two tables of 10,000 overlapping wildcards in 320 MB', () => {
  const program = `
    const [before, after] = ['k', 'new'].map((word) =>
      buildCompilation(tableOf(10000, (at) => ({ wildcard: '*.' + (at === 5 ? word : 'k') + at + '.*' }))));
    const { moves } = require('./dist/analysis/diff/diff').diffTables(before, after, 50);
    console.log(JSON.stringify(moves.flatMap(({ leaves, reaches }) => [...leaves, ...reaches])));`;
  expect(within(320, program)).toContain('q5');
});
