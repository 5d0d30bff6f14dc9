import { printable, quote } from '../util/text';
import { scanRules } from './large/scan-rules';
import { RuleIndex, type Values } from './rule-index';
import { type Field, type FieldValue, isParking, type Rule, type Table, typeName } from './table';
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
  const { rules, headers: declared } = table;
  const alone = rules.map((rule) => matchOf([rule]));
  const readers = declared.map(({ name, type, list }) => ({
    name,
    isString: type === 'string' && !list,
    isNumber: type === 'number',
    // A header named "constructor" is absent from {}, not a function.
    inherited: name in Object.prototype,
  }));
  const values: (FieldValue | undefined)[] = declared.map(() => undefined);

  return (headers) => {
    for (let at = 0; at < readers.length; at++) {
      const { name, isString, isNumber, inherited } = readers[at] as (typeof readers)[number];
      const value = inherited && !Object.hasOwn(headers, name) ? undefined : (headerAt(headers, name, at) ?? undefined);
      if (value === undefined || (isString ? typeof value === 'string' : isNumber && Number.isFinite(value))) {
        values[at] = value as FieldValue | undefined;
        continue;
      }
      const field = declared[at] as Field;
      const list = [value].flat();
      if (field.list && list.every((element) => typeof element === 'string'))
        values[at] = list.length > 0 ? list : undefined;
      else if (field.type === 'boolean' && typeof value === 'boolean') values[at] = value;
      else return unmatched(wrongType(field, quote(value)));
    }
    const found = index.find(values);
    if (typeof found === 'number') return alone[found] as Match;
    // A copy, as a test function may call `match` itself.
    if (found === undefined) return matchLarge(table, [...values]);
    return found.length === 0 ? NO_ROUTE : settle(table, found, [...values]);
  };
}

/** V8 remembers a property's place for each expression that reads it, but only while that reads a single name. */
function headerAt(headers: Headers, name: string, position: number): Headers[string] {
  if (position === 0) return headers[name];
  if (position === 1) return headers[name];
  if (position === 2) return headers[name];
  if (position === 3) return headers[name];
  return headers[name];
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
  return Object.freeze({ outcome: deciding.outcome, ...namesOf(matched) });
}

export function unmatched(why: string, taps: readonly Rule[] = []): Match {
  return Object.freeze({ outcome: 'unmatched', ...namesOf(taps), reason: why });
}

function namesOf(rules: readonly Rule[]): Pick<Match, 'routes' | 'to'> {
  return {
    routes: Object.freeze(rules.map((rule) => rule.name)),
    to: Object.freeze([...new Set(rules.flatMap((rule) => rule.to))]),
  };
}
