import { printable, quote } from '../util/text';
import { scanRules } from './large/scan-rules';
import { RuleIndex, type Values } from './rule-index';
import {
  type Field,
  type FieldValue,
  isParking,
  type Rule,
  type Table,
  typeName,
  type Value,
  type ValueType,
} from './table';
import type { Headers, Match } from './types';

/** Why a message is unmatched. The codes are stored with parked messages, and never change. */
export type ReasonCode =
  | 'no-route'
  | 'parked-by-route'
  | 'unknown-stop'
  | 'wrong-type'
  | 'inexact-number'
  | 'offloaded'
  | 'test-threw'
  | 'too-many-steps'
  | 'too-many-attributes'
  | 'forbidden-characters'
  | 'refused'
  | 'denied'
  | 'too-many-hops'
  | 'cannot-split'
  | 'unseen'
  | 'no-subscriber'
  | 'undelivered'
  | 'not-from-sns';

export function reason(code: ReasonCode, detail: string): string {
  return `${code}: ${detail}`;
}

export const NO_ROUTE_REASON = reason('no-route', 'no route matches these headers');
const NO_ROUTE = unmatched(NO_ROUTE_REASON);

export function tableMatcher(table: Table): (headers: Headers) => Match {
  const index = new RuleIndex(table);
  const alone = table.rules.map((rule) => matchOf([rule]));
  const plainValues = plainReader(table.headers);
  return (headers) => {
    const values = plainValues(headers) ?? checkedValues(table.headers, headers);
    if (typeof values === 'string') return unmatched(values);
    const found = index.find(values);
    if (typeof found === 'number') return alone[found] as Match;
    if (found === undefined) return matchLarge(table, values);
    return found.length === 0 ? NO_ROUTE : settle(table, found, values);
  };
}

/** A message's values, or else why it has none. */
function checkedValues(fields: readonly Field[], headers: Headers): Values | string {
  const values: (FieldValue | undefined)[] = [];
  for (const field of fields) {
    const { name, type, list } = field;
    const value = headers[name] ?? undefined;
    // A header named "constructor" is absent from {}, not a function.
    if (value === undefined || (typeof value === 'function' && !Object.hasOwn(headers, name))) values.push(undefined);
    else if (list) {
      const elements = [value].flat();
      if (!elements.every((element) => typeof element === 'string')) return wrongType(field, quote(value));
      values.push(elements.length > 0 ? elements : undefined);
    } else if (type === 'number' ? Number.isFinite(value) : typeof value === type) values.push(value as Value);
    else return wrongType(field, quote(value));
  }
  return values;
}

/**
 * The quick way to `checkedValues`, where each header is absent, or the one string or number that is declared.
 * The first four are written out: V8 remembers a property's place for each expression, but only while it reads one name.
 */
function plainReader(fields: readonly Field[]): (headers: Headers) => Values | undefined {
  const names = fields.map(({ name }) => name);
  const types = fields.map(({ type, list }) => (list ? undefined : type));
  const [[a, b, c, d], [typeA, typeB, typeC, typeD]] = [names, types];
  return (headers) => {
    const values = [
      a === undefined ? a : headers[a],
      b === undefined ? b : headers[b],
      c === undefined ? c : headers[c],
      d === undefined ? d : headers[d],
    ];
    let plain =
      isPlain(values[0], typeA) && isPlain(values[1], typeB) && isPlain(values[2], typeC) && isPlain(values[3], typeD);
    for (let at = 4; plain && at < names.length; at++) {
      values.push(headers[names[at] as string]);
      plain = isPlain(values[at], types[at]);
    }
    return plain ? (values as Values) : undefined;
  };
}

function isPlain(value: unknown, type: ValueType | undefined): boolean {
  if (value === undefined) return true;
  return typeof value === 'string' ? type === 'string' : type === 'number' && Number.isFinite(value);
}

export function wrongType(field: Field, actual: string): string {
  return reason('wrong-type', `header ${quote(field.name)} is declared "${typeName(field)}", but is ${actual}`);
}

function matchLarge(table: Table, values: Values): Match {
  const { found, stoppedAt } = scanRules(table, values);
  if (stoppedAt === undefined) return settle(table, found, values);
  const { name } = table.rules[stoppedAt] as Rule;
  const detail = `its headers are too long for so many patterns, and matching stopped at route ${quote(name)}. Give the regexes some fixed text, or narrow their routes by another header`;
  return settle(table, found, values, reason('too-many-steps', detail));
}

/** `unfinished` says why later rules were not tried. It matters unless one of those found ends the matching. */
function settle(table: Table, found: readonly number[], values: Values, unfinished?: string): Match {
  const matched: Rule[] = [];
  for (const position of found) {
    const rule = table.rules[position] as Rule;
    try {
      if (rule.test && !passes(rule.test, table, values)) continue;
    } catch (error) {
      const cause = error instanceof Error ? printable(error.message.slice(0, 200)) : quote(error);
      return undecided(reason('test-threw', `the test of route ${quote(rule.name)} threw: ${cause}`), matched);
    }
    matched.push(rule);
    if (!rule.continues) return matchOf(matched);
  }
  return unfinished ? undecided(unfinished, matched) : matchOf(matched);
}

/** The taps so far still get their copy. */
function undecided(why: string, matched: readonly Rule[]): Match {
  const taps = matched.filter(({ tap }) => tap);
  return unmatched(why, taps);
}

function passes(test: NonNullable<Rule['test']>, table: Table, values: Values): boolean {
  const present = table.headers.flatMap(({ name }, at) => (values[at] === undefined ? [] : [[name, values[at]]]));
  const result = test(Object.fromEntries(present));
  if (result instanceof Promise) {
    result.catch(() => {});
    throw new Error('it returned a promise, and a test must be synchronous');
  }
  return Boolean(result);
}

/** Taps have no say. Of the others, the first of these decides: a park or an unknown stop, a split, a delivery, an external route, a drop. */
function matchOf(matched: readonly Rule[]): Match {
  const last = matched.at(-1);
  if (last?.outcome === 'unmatched') {
    return unmatched(reason('unknown-stop', `its next stop is not in the slip of route ${quote(last.name)}`), matched);
  }
  if (last?.outcome === 'parked') {
    const why = last.description ? ` (${printable(last.description)})` : '';
    return unmatched(reason('parked-by-route', `route ${quote(last.name)} parks it${why}`), matched);
  }
  const deciding =
    matched.find(({ split }) => split) ??
    matched.find(({ tap, outcome }) => !tap && outcome === 'routed') ??
    matched.find(({ tap }) => !tap);
  if (!deciding || isParking(deciding.outcome)) return unmatched(NO_ROUTE_REASON, matched);
  // A table keeps one of these for each rule. Spread in, its properties would lie in a second place in memory.
  const { routes, to } = namesOf(matched);
  return Object.freeze({ outcome: deciding.outcome, routes, to });
}

export function unmatched(why: string, taps: readonly Rule[] = []): Match {
  return Object.freeze({ outcome: 'unmatched', ...namesOf(taps), reason: why });
}

function namesOf(rules: readonly Rule[]): Pick<Match, 'routes' | 'to'> {
  return {
    routes: Object.freeze(rules.map((rule) => rule.name)),
    // Copying drops the array's spare capacity.
    to: Object.freeze([...new Set(rules.flatMap((rule) => rule.to))].slice()),
  };
}
