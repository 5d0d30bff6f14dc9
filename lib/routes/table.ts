// A route table after validation: one form for each thing that users may write in several.

import type { Headers } from './types';

export type Value = string | number | boolean;
export type ValueType = 'string' | 'number' | 'boolean';
/** What a header holds. A list is never empty: an empty one is an absent header. */
export type FieldValue = Value | readonly string[];
export type PatternOperator = 'prefix' | 'suffix' | 'equalsIgnoreCase' | 'wildcard' | 'cidr' | 'regex';
export type RangeOperator = 'gt' | 'gte' | 'lt' | 'lte';

export interface Pattern {
  readonly op: PatternOperator;
  readonly text: string;
}

export interface Bound {
  readonly op: RangeOperator;
  readonly bound: number;
}

export interface Literals {
  readonly op: 'in';
  readonly values: readonly Value[];
}

export type Condition =
  | Pattern
  | Literals
  | Bound
  | { readonly op: 'exists'; readonly present: boolean }
  | { readonly op: 'not'; readonly of: Condition }
  | { readonly op: 'all' | 'any'; readonly of: readonly Condition[] };

/** Those that a table names. It writes the others as a value, a list or an object. */
export type Operator = Exclude<Condition['op'], 'in' | 'all' | 'any'>;

/** Where in a message a header's value is. */
export type FieldSource =
  | { readonly kind: 'attribute' }
  | { readonly kind: 'subject' }
  | { readonly kind: 'body'; readonly path: readonly string[] };

/** A declared header. Routes name it, and only the reader of messages knows where it comes from. */
export interface Field {
  readonly name: string;
  readonly source: FieldSource;
  readonly type: ValueType;
  /** Whether it holds several values of its type. */
  readonly list: boolean;
  readonly known: readonly Value[];
}

export function attributeField(name: string, type: ValueType, known: readonly Value[] = []): Field {
  return { name, source: { kind: 'attribute' }, type, list: false, known };
}

/** As it is declared. */
export function typeName({ type, list }: Pick<Field, 'type' | 'list'>): string {
  return list ? `${type}[]` : type;
}

/** Conditions by header name, all of which must hold. */
export type Clause = ReadonlyMap<string, Condition>;

export interface Split {
  /** The keys that lead to the list. There are none where the body is the list. */
  readonly path: readonly string[];
  /** The attributes that it gives the parts. `from` is a path in the parent. */
  readonly set: readonly ({ readonly name: string; readonly field: Field | undefined } & (
    | { readonly value: string | number | readonly string[] }
    | { readonly from: readonly string[] }
  ))[];
}

export interface Rule {
  readonly name: string;
  /** Any of them may hold. */
  readonly clauses: readonly Clause[];
  /** `unmatched` is for a stop that a slip route does not list. */
  readonly outcome: 'routed' | 'dropped' | 'parked' | 'external' | 'split' | 'unmatched';
  readonly to: readonly string[];
  readonly split?: Split;
  /** Whether later rules are tried. It is true of every tap. */
  readonly continues: boolean;
  /** It delivers a copy, and has no say in the message's outcome. */
  readonly tap: boolean;
  /** The table says `continue: false`, so it is meant to keep its messages from later rules. */
  readonly exclusive: boolean;
  /** The stops of the slip route that it was lowered from. The rules of one slip route share its name. */
  readonly slip?: readonly string[];
  readonly description?: string;
  readonly test?: (headers: Headers) => unknown;
}

/** Whether a rule with this outcome puts its messages in the unmatched queue, whatever earlier rules did with them. */
export function isParking(outcome: Rule['outcome']): outcome is 'parked' | 'unmatched' {
  return outcome === 'parked' || outcome === 'unmatched';
}

export interface Table {
  readonly headers: readonly Field[];
  readonly typeHeader: string;
  readonly rules: readonly Rule[];
  readonly examples: readonly TableExample[];
}

export interface TableExample {
  readonly headers: Headers;
  readonly body?: string | undefined;
  readonly subject?: string | undefined;
  readonly to: readonly string[];
}

export const TABLE_LIMITS = {
  routes: 10_000,
  headers: 100,
  /** Of one slip route. */
  stops: 100,
  nesting: 16,
  /** Keys in a body path. */
  pathDepth: 16,
  pathLength: 1_000,
  /** Conditions and listed values in the whole table. */
  terms: 500_000,
  patternLength: 1_000,
  routeNameLength: 256,
  descriptionLength: 1_000,
  /** For one message's large values. A regex takes one for each character that it reads. */
  matchSteps: 50_000_000,
} as const;

/** In alphabetical order, so that nothing built from them depends on the order of the routes. */
export function destinationsOf(table: Table): string[] {
  return [...new Set(table.rules.flatMap((rule) => rule.to))].sort();
}

/** The conditions that hold no others. */
export function leavesOf(condition: Condition): Condition[] {
  return 'of' in condition ? [condition.of].flat().flatMap(leavesOf) : [condition];
}

export function hasSplit({ rules }: Table): boolean {
  return rules.some(({ split }) => split);
}

export function readsBody({ headers }: Pick<Table, 'headers'>): boolean {
  return headers.some(({ source }) => source.kind === 'body');
}

export function readsOnlyAttributes({ headers }: Pick<Table, 'headers'>): boolean {
  return headers.every(({ source }) => source.kind === 'attribute');
}
