import { dirname, join } from 'node:path';
import { NEXT_TABLE, NEXT_TABLE_FILE, TABLE, TABLE_FILE } from '../stacks';

/** Keys that the user chose, and that are therefore no part of the contract. */
const USER_KEYS = new Set(
  [TABLE, NEXT_TABLE].flatMap(({ headers, routes }) => [...Object.keys(headers), ...routes.flatMap(({ to }) => to)]),
);
const MAPS = /\.(destinations|to|queues|headers|MessageAttributes|sample|samples\[\]|omitted)$/;

/** The path and type of each field of a command's JSON, and its exit status. */
export function fieldsOf(label, { status, output }) {
  const [command] = label.split(' (');
  const exit = status === undefined ? [] : [`${label} exits ${status}`];
  return [...exit, ...pathsOf(output, '').map((path) => `${command} ${path}`)];
}

function pathsOf(value, path) {
  if (Array.isArray(value)) return [`${path} array`, ...value.flatMap((item) => pathsOf(item, `${path}[]`))];
  if (value === null || typeof value !== 'object') return [`${path} ${value === null ? 'null' : typeof value}`];
  // What is inside a filter policy is SNS's format, and the compiler's choice.
  const entries = path.endsWith('.policy') ? [] : Object.entries(value);
  if (entries.length === 0) return [`${path} object`];
  const nested = entries.flatMap(([key, item]) =>
    pathsOf(item, `${path}.${MAPS.test(path) && (USER_KEYS.has(key) || path.endsWith('Attributes')) ? '*' : key}`),
  );
  return path ? [`${path} object`, ...nested] : nested;
}

const OFFLINE_CALLS = {
  check: ['check', TABLE_FILE],
  'check (findings)': ['check', NEXT_TABLE_FILE],
  diff: ['diff', TABLE_FILE, NEXT_TABLE_FILE],
  explain: ['explain', TABLE_FILE, 'type=placed', 'amount=5', 'customer=trial-1'],
  'explain (unmatched)': ['explain', TABLE_FILE, 'type=plcaed'],
  graph: ['graph', TABLE_FILE],
  audit: ['audit', join(dirname(TABLE_FILE), 'template.yaml')],
};

export async function offlineFields(build) {
  const lines = [];
  for (const [label, args] of Object.entries(OFFLINE_CALLS)) lines.push(...fieldsOf(label, await build.json(...args)));
  return lines;
}
