// Random tables and messages over a small alphabet, so that conditions overlap and messages hit their edges.

import fc from 'fast-check';

export const TYPES = ['a.x', 'a.y', 'a.x.1', 'b.x', 'b.y', 'c'];
export const WORDS = [
  ...TYPES,
  'a',
  'a.',
  'A.X',
  'ab.x',
  'b.z',
  'a.q.x',
  'é',
  'É',
  'say "x"',
  '10.0.0.1',
  '10.1.2.3',
  '::1',
];
const BOUNDS = [-1, 0, 0.5, 5, 10, 100];
export const NUMBERS = [...BOUNDS, -7, 0.25, 3, 7, 50, 1e12];

export const pick = (values) => fc.constantFrom(...values);
const operator = (name, operands) => pick(operands).map((operand) => ({ [name]: operand }));
const exists = operator('exists', [true, false]);

function nested(simple, both) {
  const list = fc.array(simple, { minLength: 1, maxLength: 4 });
  const not = fc.oneof(simple, list).map((condition) => ({ not: condition }));
  const merged = fc.tuple(both, fc.oneof(both, not)).map(([a, b]) => ({ ...a, ...b }));
  const withAbsent = not.map((condition) => [{ exists: false }, condition]);
  return fc.oneof({ arbitrary: simple, weight: 6 }, { arbitrary: list, weight: 2 }, not, merged, withAbsent);
}

const pattern = fc.oneof(
  { arbitrary: operator('prefix', ['a', 'a.', 'a.x', 'b.', '', '10.']), weight: 4 },
  operator('suffix', ['.x', 'x', '.y', '1', '']),
  operator('equalsIgnoreCase', ['A.x', 'C', 'é']),
  operator('wildcard', ['a*x', '*.*', 'a.*', '*', 'c', 'a**1', '*a*.*x*']),
  operator('cidr', ['10.0.0.0/8', '10.0.0.0/24', '10.0.0.1/32', '0.0.0.0/0', '::/64']),
  operator('regex', ['^a\\.[xy]$', 'x', '^ab?\\.', '^a|y$']),
);
const range = fc.tuple(pick(['gt', 'gte', 'lt', 'lte']), pick(BOUNDS)).map(([name, bound]) => ({ [name]: bound }));
export const onString = nested(
  fc.oneof({ arbitrary: pick(TYPES), weight: 4 }, pick(WORDS), { arbitrary: pattern, weight: 4 }, exists),
  pattern,
);
export const onNumber = nested(fc.oneof(pick(BOUNDS), { arbitrary: range, weight: 4 }, exists), range);

// "prefix" is a reserved word inside $or.
const CONDITIONS = { type: onString, prefix: onString, amount: onNumber, level: onNumber };
const clause = fc
  .oneof(
    { arbitrary: fc.subarray(Object.keys(CONDITIONS), { minLength: 1, maxLength: 2 }), weight: 8 },
    fc.subarray(Object.keys(CONDITIONS)),
  )
  .chain((names) => fc.record(Object.fromEntries(names.map((name) => [name, CONDITIONS[name]]))));

export const DESTINATIONS = ['q1', 'q2', 'q3', 'q4'];
const to = fc.oneof({ arbitrary: pick(DESTINATIONS), weight: 3 }, fc.subarray(DESTINATIONS, { minLength: 1 }));
export const outcome = fc.oneof(
  { arbitrary: fc.record({ to }), weight: 6 },
  { arbitrary: fc.record({ to, continue: fc.constant(true) }), weight: 2 },
  { arbitrary: fc.record({ to, tap: fc.constant(true) }), weight: 2 },
  fc.constant({ drop: true }),
  fc.constant({ park: true }),
  fc.constant({ external: true }),
  pick([
    { external: true, continue: true },
    { external: true, continue: false },
  ]),
);
const overFive = (headers) => (headers.amount ?? 0) > 5;

export function randomRoute({ tests = true, splits = false } = {}) {
  const when = fc.oneof({ arbitrary: clause, weight: 5 }, fc.array(clause, { minLength: 1, maxLength: 3 }));
  return fc.tuple(when, outcome, fc.nat(14)).map(([when, outcome, dice]) => ({
    when,
    ...(splits && dice % 7 === 3 ? { split: 'body' } : outcome),
    ...(tests && dice === 7 && { test: overFive }),
  }));
}

export function definitionOf(routes, known = false) {
  return {
    headers: {
      type: known ? { type: 'string', values: TYPES } : 'string',
      prefix: 'string',
      amount: 'number',
      level: 'number',
    },
    routes: routes.map((route, at) => ({ name: `r${at}`, ...route })),
  };
}

export function randomDefinition(options = {}) {
  return fc
    .tuple(fc.array(randomRoute(options), { minLength: 1, maxLength: options.routes ?? 8, size: 'max' }), fc.boolean())
    .map(([routes, known]) => definitionOf(routes, known));
}

const maybe = (values) => fc.option(pick(values), { nil: undefined, freq: 5 });

export const randomHeaders = fc
  .record({ type: maybe([...TYPES, ...WORDS]), prefix: maybe(WORDS), amount: maybe(NUMBERS), level: maybe(NUMBERS) })
  .map((headers) => Object.fromEntries(Object.entries(headers).filter(([, value]) => value !== undefined)));
