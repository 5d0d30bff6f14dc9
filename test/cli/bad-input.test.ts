import { expect, it } from 'vitest';
import { parseRoutes } from '../../lib';
import { filterPolicyProblems } from '../../lib/filter/problems';
import { runCommand, tempFile } from '../support/command';

const TABLE = {
  headers: { type: 'string', toString: 'string', constructor: 'number' },
  routes: [
    { name: '__proto__', when: { toString: 'a' }, to: 'constructor' },
    { name: 'valueOf', when: { constructor: { gt: 1 } }, to: 'toString' },
  ],
};

it.each([
  ['{\n  "a": 1,\n}', 'line 3, column 1'],
  ['{\r\n  "a": [1,]\r\n}', 'line 2, column 11'],
  ['{\n  "a": \'b\'}', 'line 2, column 8'],
  ['{\n  "at position 1": x}', 'line 2, column 20'],
  ['{\n  "a":', 'line 2, column 7'],
  ['{}\n\n{}', 'line 3, column 1'],
  ['// routes\n{}', 'line 1, column 1'],
  ['', 'line 1, column 1'],
])('places the mistake in %j at %s', (text, where) => {
  expect(() => parseRoutes(text)).toThrow(` at ${where})`);
  expect(filterPolicyProblems(text)).toEqual([expect.stringContaining(` at ${where}.`)]);
});

it('places a mistake in standard input', async () => {
  const { stderr } = await runCommand(['explain', tempFile('routes.json', TABLE)], { input: '{\n "headers": ?}' });
  expect(stderr).toContain('at line 2, column 13');
});

it.each([[['\u001b[2J']], [['audit', 'x', '--\u001b[2J']], [['audit', 'x', '--limit', '\u001b[2J']]])(
  'repeats the bad arguments %j as text',
  async (args) => {
    const { status, stderr } = await runCommand(args);
    expect([status, stderr.includes('\u001b'), stderr.includes('\\u001b[2J')]).toEqual([2, false, true]);
  },
);

it('takes names that every object has, in each offline command', async () => {
  const file = tempFile('routes.json', TABLE);
  const shorter = tempFile('routes.json', { ...TABLE, routes: TABLE.routes.slice(1) });
  for (const [args, shown] of [
    [['check', file], '__proto__'],
    [['graph', file], 'constructor'],
    [['diff', file, shorter], 'toString=a'],
    [['explain', file, 'toString=a', '__proto__=b'], 'constructor'],
    [['explain', file, 'valueOf=a'], 'toString'],
  ]) {
    const { stdout, stderr } = await runCommand(args);
    expect(stderr).toBe('');
    expect(stdout).toContain(shown);
    expect(stdout).not.toMatch(/native code|\[object /);
  }
});
