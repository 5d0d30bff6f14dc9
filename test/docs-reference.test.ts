import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { LIMITS } from '../lib/aws/limits';
import { STACK_LIMITS } from '../lib/aws/stack-limits';
import { FILTER_LIMITS } from '../lib/filter/limits';
import { CLAIM_LIMITS } from '../lib/formats/claim';
import { MAX_FRAME_BYTES } from '../lib/formats/signalling-frames';
import { MAX_ATTRIBUTES } from '../lib/routes/attributes';
import { MAX_STOPS } from '../lib/routes/slip';
import { SPLIT_LIMITS } from '../lib/routes/split';
import { TABLE_LIMITS } from '../lib/routes/table';

const read = (file) => readFileSync(file, 'utf8');
const pages = (...names) => names.map((name) => read(`docs/${name}.md`)).join('\n');
const sources = (folder) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.ts'))
    .map((name) => read(`${folder}/${name}`))
    .join('\n');

/** The names that the pattern finds in the code, and for which the page lacks `written(name)`. */
function undocumented(code, pattern, page, written) {
  const names = [...code.matchAll(pattern)].map(([, name]) => name);
  expect(names.length).toBeGreaterThan(10);
  return names.filter((name) => !new RegExp(written(name), 'm').test(page));
}

it.each([
  ['Routes', TABLE_LIMITS.routes],
  ['Declared headers', TABLE_LIMITS.headers],
  ['Nesting of conditions', TABLE_LIMITS.nesting],
  ['Conditions and listed values in a table', TABLE_LIMITS.terms],
  ['A pattern', TABLE_LIMITS.patternLength],
  ['Keys in a body path', TABLE_LIMITS.pathDepth],
  ['A body path', TABLE_LIMITS.pathLength],
  ["A route's name", TABLE_LIMITS.routeNameLength],
  ["A route's description", TABLE_LIMITS.descriptionLength],
  ['Stops that a slip route lists', TABLE_LIMITS.stops],
  ['Keys in a policy', FILTER_LIMITS.policyKeys],
  ['Combinations', FILTER_LIMITS.policyCombinations],
  ['Wildcard points', FILTER_LIMITS.wildcardPoints],
  ['Stars in a wildcard', FILTER_LIMITS.wildcardStars],
  ["A policy's size", FILTER_LIMITS.policyBytes],
  ['Destinations in a router', FILTER_LIMITS.policiesPerTopic],
  ['Subscriptions on a FIFO topic', LIMITS.subscriptionsPerFifoTopic],
  ['Resources in a stack', STACK_LIMITS.resources],
  ['Outputs of a stack', STACK_LIMITS.outputs],
  ['A template', STACK_LIMITS.templateBytes],
  ['A message, with its attributes', LIMITS.topicBytes],
  ['A message in its envelope', LIMITS.queueBytes],
  ['Attributes, for a raw destination', MAX_ATTRIBUTES],
  ['Parts of one split message', SPLIT_LIMITS.parts],
  ['Those parts together', SPLIT_LIMITS.bytes],
  ['Splits within splits', SPLIT_LIMITS.depth],
  ['The counts of nested splits, multiplied', SPLIT_LIMITS.nestedParts],
  ['Stops on a slip', MAX_STOPS],
  ['Claims in force', CLAIM_LIMITS.claims],
  ["Parameters under the claims' path", CLAIM_LIMITS.parameters],
  ['A claim', CLAIM_LIMITS.bytes],
  ['A frame', MAX_FRAME_BYTES],
])('states the limit that the code enforces: %s', (what, limit) => {
  const row = new RegExp(`^\\| ${what} +\\| ([\\d,]+) (KiB|MiB)?`, 'm').exec(pages('limits')) ?? [];
  const [, figure = '', unit] = row;
  expect(Number(figure.replaceAll(',', '')) * (unit === 'MiB' ? 2 ** 20 : unit ? 1024 : 1)).toBe(limit);
});

it('has a row in the runbook for every reason to park a message', () => {
  const [union = ''] = /type ReasonCode =[^;]+/.exec(read('lib/routes/match.ts')) ?? [];
  expect(undocumented(union, /'(.+)'/g, pages('runbook'), (code) => `^\\|[^|]*\`${code}\``)).toEqual([]);
});

it('has a section in the runbook for every alarm', () => {
  const alarms = /\bid: '([A-Z]\w+)',\s+metric\b/g;
  const heading = (id) => `^## ${id.replace(/\B[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}$`;
  expect(undocumented(sources('lib/cdk'), alarms, pages('runbook'), heading)).toEqual([]);
});

it('describes every prop of the construct', () => {
  const [code, page] = [read('lib/cdk/router/props.ts'), pages('construct')];
  expect(undocumented(code, /^ {2}readonly (\w+)/gm, page, (prop) => `^\\| \`[\\w.]*\\b${prop}\``)).toEqual([]);
});

it('describes every flag of the command', () => {
  const page = pages('operating', 'checking', 'local', 'console', 'archive', 'traffic', 'import');
  expect(undocumented(sources('lib/cli'), /ption\(\s*'(--[\w-]+)/g, page, (flag) => `${flag}(?![\\w-])`)).toEqual([]);
});
