// Validates the `when` of a route. A part with a problem is reported and left out, so that reading can go on.

import { isObject } from '../util/json';
import { didYouMean, suggestion } from '../util/suggestion';
import { quote } from '../util/text';
import { parseCidr } from './address';
import { OPERATORS } from './grammar';
import type { Location } from './problems';
import { regexMatcher } from './regex';
import {
  type Clause,
  type Condition,
  type Field,
  type Operator,
  type Pattern,
  TABLE_LIMITS,
  typeName,
  type Value,
} from './table';

/** Declared headers by name. One whose declaration has a problem is `undefined`, and is not complained of again. */
export type Declared = ReadonlyMap<string, Field | undefined>;

export function readWhen(when: unknown, declared: Declared, location: Location): Clause[] {
  if (!Array.isArray(when)) return [readClause(when, declared, location)];
  if (when.length === 0) location.report('The list is empty, so nothing would match. Add a condition.');
  return Array.from(when, (clause, index) => readClause(clause, declared, location.at(index)));
}

export function findHeader(name: string, declared: Declared, location: Location): Field | undefined {
  if (declared.has(name)) return declared.get(name);
  return location.report(
    `Unknown header ${quote(name)}. ${didYouMean(name, declared.keys(), 'Declare it in headers.')}`,
  );
}

export function readValue(
  value: unknown,
  field: Pick<Field, 'name' | 'type' | 'list'>,
  location: Location,
): Value | undefined {
  const { name, type } = field;
  if (type === 'string' && typeof value === 'string') return value;
  if (type === 'boolean' && typeof value === 'boolean') return value;
  if (type === 'number' && typeof value === 'number' && Number.isFinite(value)) return value === 0 ? 0 : value; // never -0
  const absent = value === null || value === undefined ? ' For an absent header, write { exists: false }.' : '';
  return location.report(
    `${quote(value)} is not a ${type}, but header ${quote(name)} is declared "${typeName(field)}". Give a ${type}, or change the declaration.${absent}`,
  );
}

function readClause(clause: unknown, declared: Declared, location: Location): Clause {
  const conditions = new Map<string, Condition>();
  location.countTerms(1);
  if (!isObject(clause)) {
    location.report(`Expected conditions by header, not ${quote(clause)}. Write {} to match everything.`);
    return conditions;
  }
  for (const [name, given] of Object.entries(clause)) {
    const header = findHeader(name, declared, location.at(name));
    const condition = header && readCondition(given, header, location.at(name), 0);
    if (condition) conditions.set(name, condition);
  }
  return conditions;
}

function readCondition(given: unknown, header: Field, location: Location, depth: number): Condition | undefined {
  location.countTerms(1);
  if (!Array.isArray(given) && !isObject(given)) {
    const value = readValue(given, header, location);
    return value === undefined ? undefined : { op: 'in', values: [value] };
  }
  if (given instanceof RegExp) return location.report(`Write a regex as text: { regex: ${quote(given.source)} }.`);
  if (depth >= TABLE_LIMITS.nesting) {
    return location.report(`Conditions are nested over ${TABLE_LIMITS.nesting} deep. Flatten this one.`);
  }
  if (Array.isArray(given)) {
    if (given.length === 0) return location.report('The list is empty, so nothing would match. Add a value.');
    return anyOf(Array.from(given, (item, index) => readCondition(item, header, location.at(index), depth + 1)));
  }
  const operators = Object.entries(given);
  if (operators.length === 0) return location.report('The condition has no operator. For any value, use exists: true.');
  const parts = operators.flatMap(([op, operand]) => {
    if (isOperator(op)) return readOperator(op, operand, header, location.at(op), depth) ?? [];
    return location.at(op).report(`Unknown operator ${quote(op)}. ${suggestion(op, Object.keys(OPERATORS))}`) ?? [];
  });
  return parts.length === 1 ? parts[0] : { op: 'all', of: parts };
}

function anyOf(items: readonly (Condition | undefined)[]): Condition | undefined {
  const values = items.flatMap((item) => (item?.op === 'in' ? item.values : []));
  const parts: Condition[] = items.flatMap((item) => (item && item.op !== 'in' ? item : []));
  if (values.length > 0) parts.unshift({ op: 'in', values: [...new Set(values)] });
  return parts.length === 1 ? parts[0] : { op: 'any', of: parts };
}

function isOperator(name: string): name is Operator {
  return Object.hasOwn(OPERATORS, name);
}

function readOperator(
  op: Operator,
  operand: unknown,
  header: Field,
  location: Location,
  depth: number,
): Condition | undefined {
  const mismatch = `It compares ${quote(header.name)} with ${op}, but that header is declared "${typeName(header)}".`;
  switch (op) {
    case 'not': {
      const of = readCondition(operand, header, location, depth + 1);
      return of && { op, of };
    }
    case 'exists':
      if (typeof operand === 'boolean') return { op, present: operand };
      return location.report(`exists takes true or false, not ${quote(operand)}.`);
    case 'gt':
    case 'gte':
    case 'lt':
    case 'lte': {
      if (header.type !== 'number') return location.report(`${mismatch} Declare it "number", or use prefix or regex.`);
      const bound = readValue(operand, header, location);
      return typeof bound === 'number' ? { op, bound } : undefined;
    }
    case 'prefix':
    case 'suffix':
    case 'equalsIgnoreCase':
    case 'wildcard':
    case 'cidr':
    case 'regex':
      if (header.type !== 'string')
        return location.report(`${mismatch} Declare it "string", or use gt, gte, lt or lte.`);
      return readPattern(op, operand, location);
    default:
      return op satisfies never;
  }
}

function readPattern(op: Pattern['op'], text: unknown, location: Location): Pattern | undefined {
  if (Array.isArray(text))
    return location.report(`${op} takes one string. For several, write [{ ${op}: "a" }, { ${op}: "b" }].`);
  if (typeof text !== 'string') return location.report(`${op} takes a string, not ${quote(text)}. Write it in quotes.`);
  const problem = patternProblem({ op, text });
  return problem ? location.report(problem) : { op, text };
}

function patternProblem({ op, text }: Pattern): string | undefined {
  if (text.length > TABLE_LIMITS.patternLength) {
    return `The pattern has ${text.length} characters. Shorten it to ${TABLE_LIMITS.patternLength} or fewer.`;
  }
  switch (op) {
    case 'prefix':
    case 'suffix':
    case 'equalsIgnoreCase':
    case 'wildcard':
      return undefined;
    case 'cidr':
      if (parseCidr(text)) return undefined;
      return `${quote(text)} is not a CIDR range. Write an address and a mask, as in "10.0.0.0/8" or "2001:db8::/32".`;
    case 'regex':
      try {
        regexMatcher(text);
        return undefined;
      } catch (error) {
        return `Invalid regex (${(error as Error).message}). Use RE2 syntax, which has no lookaround or backreferences.`;
      }
    default:
      return op satisfies never;
  }
}
