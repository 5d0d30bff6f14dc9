// Why SNS would refuse a filter policy.

import { parseCidr } from '../routes/address';
import { exactNumber } from '../routes/attributes';
import { isObject } from '../util/json';
import { parseJson } from '../util/parse-json';
import { quote } from '../util/text';
import { FILTER_LIMITS, RESERVED_KEYS } from './limits';
import type { FilterPolicy, FilterScope } from './match';
import { isNegatable, NEGATABLE, operationOf } from './operators';
import { policyUsage, starCounts } from './usage';

/** The reasons SNS would refuse a policy, given as an object or as JSON text. None means that it is accepted. */
export function filterPolicyProblems(policy: unknown, scope: FilterScope = 'MessageAttributes'): string[] {
  if (scope !== 'MessageAttributes' && scope !== 'MessageBody')
    return [`The scope is ${quote(scope)}. Give "MessageAttributes" or "MessageBody".`];
  if (typeof policy === 'string') return textProblems(policy, scope);
  if (!isObject(policy)) return [`A filter policy is a JSON object, not ${quote(policy)}.`];
  const problems = shapeProblems(policy, 0, scope === 'MessageBody' ? FILTER_LIMITS.policyCombinations : 0);
  return problems.length > 0 ? problems : sizeProblems(policy);
}

function textProblems(text: string, scope: FilterScope): string[] {
  let parsed: unknown;
  try {
    parsed = parseJson(text);
  } catch (error) {
    return [`The policy is not JSON: ${(error as Error).message}.`];
  }
  if (!isObject(parsed)) return [`A filter policy is a JSON object, not ${quote(parsed)}.`];
  // Parsing rounds, so the digits are read from the text.
  const numbers = text.replace(/"(?:[^"\\]+|\\.)*"/g, '').match(/-?\d[\d.eE+-]*/g) ?? [];
  const rounded = numbers.filter((number) => exactNumber(number) === undefined);
  return rounded.length > 0 ? rounded.map(inexact) : filterPolicyProblems(parsed, scope);
}

function sizeProblems(policy: FilterPolicy): string[] {
  const usage = policyUsage(policy, 'once');
  const checks: [number, number, string][] = [
    [usage.keys, FILTER_LIMITS.policyKeys, 'keys, counting repeats across $or branches'],
    [usage.combinations, FILTER_LIMITS.policyCombinations, 'combinations of values'],
    [usage.wildcardPoints, FILTER_LIMITS.wildcardPoints, 'wildcard points'],
    [Buffer.byteLength(JSON.stringify(policy)), FILTER_LIMITS.policyBytes, 'bytes'],
  ];
  return checks
    .filter(([used, limit]) => used > limit)
    .map(([used, limit, what]) => `The policy has ${used} ${what}; SNS allows ${limit}.`);
}

/** `depth` is that of `$or`. `nesting` is how many more levels of keys there may be, as each multiplies the combinations. */
function shapeProblems(policy: FilterPolicy, depth: number, nesting: number): string[] {
  return Object.entries(policy).flatMap(([key, entries]) => {
    if (key === '$or') return orProblems(entries, depth, nesting);
    if (depth > 0 && RESERVED_KEYS.has(key)) return [`${quote(key)} is a reserved word, and no key inside $or.`];
    if (isObject(entries)) {
      if (nesting === 0) return [`${quote(key)} holds a nested policy, which only the MessageBody scope allows.`];
      if (nesting === 1)
        return [`The policy is nested too deep to stay within ${FILTER_LIMITS.policyCombinations} combinations.`];
      return Object.keys(entries).length === 0
        ? [`${quote(key)} holds an empty object.`]
        : shapeProblems(entries, depth, nesting - 1);
    }
    if (!Array.isArray(entries)) return [`${quote(key)} must hold an array of values, not ${quote(entries)}.`];
    if (entries.length === 0) return [`${quote(key)} holds an empty array.`];
    return entries.flatMap((entry) => {
      const problem = entryProblem(entry);
      return problem ? [`${quote(key)}: ${problem}`] : [];
    });
  });
}

function orProblems(branches: unknown, depth: number, nesting: number): string[] {
  // Each level of $or needs a key of its own, so a deeper policy is over the limit whatever it holds.
  if (depth >= FILTER_LIMITS.policyKeys)
    return [`$or is nested too deep to stay within ${FILTER_LIMITS.policyKeys} keys.`];
  const isBranch = (branch: unknown): boolean => isObject(branch) && Object.keys(branch).length > 0;
  if (!Array.isArray(branches) || branches.length < 2 || !branches.every(isBranch)) {
    return ['$or needs an array of two or more objects, none of them empty.'];
  }
  return branches.flatMap((branch) => shapeProblems(branch, depth + 1, nesting));
}

function entryProblem(entry: unknown): string | undefined {
  if (typeof entry === 'number') return numberProblem(entry);
  if (entry === null || typeof entry === 'string' || typeof entry === 'boolean') return undefined;
  if (!isObject(entry)) return `${quote(entry)} is not a string, number, boolean, null or operator.`;
  if (Object.keys(entry).length !== 1) return `${quote(entry)} must hold exactly one operator.`;
  if (starCounts(entry).some((stars) => stars > FILTER_LIMITS.wildcardStars)) {
    return `${quote(entry)} has more than ${FILTER_LIMITS.wildcardStars} stars in one pattern.`;
  }
  return operatorProblem(entry);
}

function operatorProblem(entry: Readonly<Record<string, unknown>>): string | undefined {
  const [operator, operand] = operationOf(entry);
  const needsString = typeof operand === 'string' ? undefined : `${operator} takes one string, not ${quote(operand)}.`;
  switch (operator) {
    case 'prefix':
    case 'suffix':
      return isObject(operand) && typeof operand['equals-ignore-case'] === 'string' ? undefined : needsString;
    case 'exactly':
    case 'equals-ignore-case':
    case 'wildcard':
      return needsString;
    case 'cidr':
      return needsString ?? cidrProblem(String(operand));
    case 'exists':
      return typeof operand === 'boolean' ? undefined : `exists takes true or false, not ${quote(operand)}.`;
    case 'numeric':
      return numericProblem(operand);
    case 'anything-but':
      return anythingButProblem(operand);
    case undefined:
      return `${quote(Object.keys(entry)[0])} is not an operator that SNS knows.`;
    default:
      return operator satisfies never;
  }
}

function cidrProblem(cidr: string): string | undefined {
  const range = parseCidr(cidr);
  if (!range) return `${quote(cidr)} is not a CIDR range such as "10.0.0.0/24".`;
  return range.first === range.last ? `${quote(cidr)} is a single address, which SNS refuses as a range.` : undefined;
}

function numericProblem(terms: unknown): string | undefined {
  if (Array.isArray(terms)) {
    const [lower, from, upper, to] = terms;
    if (terms.length === 2 && ['=', '<', '<=', '>', '>='].includes(lower) && typeof from === 'number') {
      return numberProblem(from);
    }
    const isRange = terms.length === 4 && ['>', '>='].includes(lower) && ['<', '<='].includes(upper);
    if (isRange && typeof from === 'number' && typeof to === 'number' && from < to) {
      return numberProblem(from) ?? numberProblem(to);
    }
  }
  return `numeric takes one comparison, as in ["<", 5], or a lower bound and then a greater upper bound, not ${quote(terms)}.`;
}

function anythingButProblem(operand: unknown): string | undefined {
  const all = (items: unknown, type: string): boolean =>
    [items].flat().length > 0 && [items].flat().every((item) => typeof item === type);
  if (all(operand, 'string')) return undefined;
  if (all(operand, 'number')) return ([operand].flat() as number[]).map(numberProblem).find(Boolean);
  const [first, ...others] = isObject(operand) ? Object.entries(operand) : [];
  if (first && others.length === 0 && isNegatable(first[0]) && all(first[1], 'string')) return undefined;
  return `anything-but takes strings, numbers, or strings under one of ${NEGATABLE.join(', ')}, not ${quote(operand)}.`;
}

/** Past 2^53 a parsed number may already have been rounded, and SNS refuses the digits that were. */
export function isPolicyNumber(number: number): boolean {
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER;
}

function numberProblem(number: number): string | undefined {
  return isPolicyNumber(number) ? undefined : inexact(String(number));
}

function inexact(number: string): string {
  return `${quote(number)} is beyond the numbers that a double holds exactly, so SNS cannot compare it.`;
}
