// Why a route did not take a message, and what small mistake may be behind it.

import { exactNumber } from '../../routes/attributes';
import { conditionTest } from '../../routes/condition';
import { TooManySteps, Trial } from '../../routes/large/trial';
import { foldCase } from '../../routes/strings';
import {
  type Clause,
  type Condition,
  type Field,
  type FieldValue,
  leavesOf,
  type Rule,
  type Table,
  type Value,
} from '../../routes/table';
import type { Match } from '../../routes/types';
import { nearest } from '../../util/suggestion';
import { oneOrList, writeAlternatives } from '../write-condition';

export type Given = Readonly<Record<string, unknown>>;

export interface Failure {
  readonly header: string;
  /** As a table writes it. */
  readonly condition: unknown;
  /** `null` where the header is absent. */
  readonly actual: unknown;
}

export interface Correction {
  readonly kind: 'letter-case' | 'spaces' | 'typo' | 'data-type' | 'header-name';
  readonly header: string;
  /** The message's own name for the header, where that is the mistake. */
  readonly given?: string;
  readonly value: Value;
}

export interface NearRoute {
  readonly route: string;
  /** With these the route takes the message. Empty where it is near only in that few of its conditions fail. */
  readonly corrections: readonly Correction[];
  readonly failed: readonly Failure[];
}

const MAX_NEAR = 3;
const MAX_CORRECTED_ELEMENTS = 20;
/** Longer text is not a misspelling of a route's value, and comparing it takes time. */
const MAX_CORRECTED_LENGTH = 1000;
/** One for each message, so that its large values are indexed once for all routes. */
const trials = new WeakMap<Given, Trial>();

/** Of the clause that comes closest. None where `when` holds. */
export function failuresOf({ clauses }: Rule, headers: Given): Failure[] {
  const closest = clauses.map((clause) => failing(clause, headers)).reduce((a, b) => (b.length < a.length ? b : a));
  return closest.map(([header, condition]) => ({
    header,
    condition: oneOrList(writeAlternatives(condition)),
    actual: headerOf(headers, header) ?? null,
  }));
}

export function nearestRoutes(table: Table, headers: Given, match: (headers: Given) => Match): NearRoute[] {
  // A header of the wrong type stops every route, so it is corrected for all.
  const retyped = table.headers.flatMap((header) => retype(header, headerOf(headers, header.name)) ?? []);
  const typed = corrected(headers, retyped);
  const undeclared = Object.keys(headers).filter((name) => !table.headers.some((header) => header.name === name));
  const declared = new Map(table.headers.map((header) => [header.name, header]));

  const candidates = table.rules.flatMap((rule) =>
    rule.clauses.map((clause) => {
      const failed = failing(clause, typed);
      const fixes = failed.flatMap(
        ([name, condition]) => correctionOf(declared.get(name) as Field, condition, typed, undeclared) ?? [],
      );
      const typos = fixes.filter(({ kind }) => kind === 'typo').length;
      return {
        rule,
        fixes,
        cost: fixes.length + typos,
        left: failed.length - fixes.length,
        held: clause.size - failed.length + fixes.length,
      };
    }),
  );
  const near = new Map<string, NearRoute>();
  const add = (rule: Rule, corrections: readonly Correction[]): void => {
    if (!near.has(rule.name)) near.set(rule.name, { route: rule.name, corrections, failed: failuresOf(rule, headers) });
  };
  for (const { rule, fixes } of candidates.filter(({ left }) => left === 0).sort((a, b) => a.cost - b.cost)) {
    if (near.size === MAX_NEAR) break;
    const corrections = [...retyped.filter(({ header }) => !fixes.some((each) => each.header === header)), ...fixes];
    if (corrections.length > 0 && match(corrected(headers, corrections)).routes.includes(rule.name))
      add(rule, corrections);
  }
  if (near.size > 0) return [...near.values()];
  const partly = candidates.filter(({ left, held }) => left > 0 && held > 0);
  for (const { rule } of partly.sort((a, b) => a.left - b.left || b.held - a.held))
    if (near.size < MAX_NEAR) add(rule, []);
  return [...near.values()];
}

function correctionOf(
  header: Field,
  condition: Condition,
  headers: Given,
  undeclared: readonly string[],
): Correction | undefined {
  const { name } = header;
  const holds = conditionTest(condition);
  const actual = headerOf(headers, name);
  if (actual === undefined) {
    if (header.source.kind !== 'attribute') return undefined;
    const given = nearest(name, undeclared);
    const value = given && (retype(header, headers[given])?.value ?? headers[given]);
    return typeof value === header.type && holds(value as Value)
      ? { kind: 'header-name', header: name, given, value: value as Value }
      : undefined;
  }
  if (header.list && Array.isArray(actual)) {
    const elements = actual.slice(0, MAX_CORRECTED_ELEMENTS).filter((element) => typeof element === 'string');
    return elements.map((element) => correctionOf(header, condition, { [name]: element }, [])).find(Boolean);
  }
  if (typeof actual !== 'string' || actual.length > MAX_CORRECTED_LENGTH) return undefined;

  const spellings = leavesOf(condition).flatMap((leaf) => respelled(leaf, actual));
  const valid = [actual.trim(), actual.toLowerCase(), actual.toUpperCase(), ...spellings].filter(
    (each) => each !== '' && holds(each),
  );
  const value =
    valid.find((each) => each === actual.trim()) ??
    valid.find((each) => foldCase(each) === foldCase(actual)) ??
    nearest(actual, valid);
  if (value === undefined) return undefined;
  const kind = value === actual.trim() ? 'spaces' : foldCase(value) === foldCase(actual) ? 'letter-case' : 'typo';
  return { kind, header: name, value };
}

/** What the value might have been, if it was meant to satisfy this. */
function respelled(leaf: Condition, actual: string): string[] {
  if (leaf.op === 'in') return leaf.values.filter((value) => typeof value === 'string');
  if (!('text' in leaf)) return [];
  // The misspelt part may be a character longer or shorter than the right one.
  const lengths = [0, -1, 1].map((extra) => Math.max(0, leaf.text.length + extra));
  const isNear = (part: string): boolean => nearest(leaf.text, [part]) !== undefined;
  switch (leaf.op) {
    case 'equalsIgnoreCase':
      return [leaf.text];
    case 'prefix':
      return lengths.flatMap((cut) => (isNear(actual.slice(0, cut)) ? leaf.text + actual.slice(cut) : []));
    case 'suffix':
      return lengths
        .map((length) => Math.max(0, actual.length - length))
        .flatMap((cut) => (isNear(actual.slice(cut)) ? actual.slice(0, cut) + leaf.text : []));
    case 'wildcard':
    case 'cidr':
    case 'regex':
      return [];
  }
}

function retype({ name, type, list }: Field, actual: unknown): Correction | undefined {
  if (actual === undefined || typeof actual === type || (list && Array.isArray(actual))) return undefined;
  const [only, ...others] = [actual].flat();
  const value = type === 'string' ? String(only) : exactNumber(String(only).trim());
  return value === undefined || others.length > 0 ? undefined : { kind: 'data-type', header: name, value };
}

function corrected(headers: Given, corrections: readonly Correction[]): Given {
  return { ...headers, ...Object.fromEntries(corrections.map(({ header, value }) => [header, value])) };
}

/** A condition that would take too many steps counts as failing. */
export function failing(clause: Clause, headers: Given): [string, Condition][] {
  const trial = trials.get(headers) ?? new Trial();
  trials.set(headers, trial);
  return [...clause].filter(([name, condition]) => {
    try {
      return !trial.holds(condition, headerOf(headers, name) as FieldValue | undefined);
    } catch (error) {
      if (error instanceof TooManySteps) return true;
      throw error;
    }
  });
}

function headerOf(headers: Given, name: string): unknown {
  return Object.hasOwn(headers, name) ? headers[name] : undefined;
}
