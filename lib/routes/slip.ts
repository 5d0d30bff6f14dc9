// A routing slip is a path that travels in the message. A slip route is lowered to ordinary rules on the attribute that
// names the next stop: one for each stop, and a last one that parks any other. All of them bear the route's name.

import { quote } from '../util/text';
import { DESTINATION, fits } from './grammar';
import type { Location } from './problems';
import type { Declared } from './read-condition';
import { attributeField, type Condition, type Rule, TABLE_LIMITS, type Table } from './table';

export const NEXT_STOP = 'sns-router.next';
/** Separated by commas. */
export const LATER_STOPS = 'sns-router.slip';
/** On one message. */
export const MAX_STOPS = 32;

/** Adds the header that slips are routed on, where a route has a slip. A table may declare it too, to get its type. */
export function withNextStop(declared: Declared, routes: unknown, location: Location): Declared {
  const slips: unknown[] = Array.isArray(routes) ? routes.map((route) => route?.slip) : [];
  if (slips.every((slip) => slip === undefined)) return declared;
  const own = declared.get(NEXT_STOP);
  if (own && (own.type !== 'string' || own.list || own.source.kind !== 'attribute')) {
    location.at(NEXT_STOP).report('A slip route reads this attribute as a string. Declare it "string", or not at all.');
  }
  const stops = slips.flat().filter((stop) => fits(DESTINATION, stop)) as string[];
  return new Map(declared).set(NEXT_STOP, attributeField(NEXT_STOP, 'string', [...new Set(stops)]));
}

export function checkSlipRoute(route: Readonly<Record<string, unknown>>, location: Location): void {
  const { slip } = route;
  if (!Array.isArray(slip) || slip.length === 0) {
    location.at('slip').report(`Expected a list of one or more stops, not ${quote(slip)}. Write it like ["price"].`);
  } else if (slip.length > TABLE_LIMITS.stops) {
    location.refuse(`It has ${slip.length} stops, and the limit is ${TABLE_LIMITS.stops}. Split it across routers.`);
  }
  if (route.test !== undefined) location.at('test').report('A slip route cannot have a test. Narrow it with when.');
  if (route.continue === true) location.at('continue').report('A slip route cannot continue. Remove continue.');
}

/** `route` has the stops as its destinations. */
export function lowerSlip(route: Rule, location: Location): Rule[] {
  location.countTerms(route.to.length * route.clauses.length);
  const narrowed = (condition: Condition): Rule['clauses'] =>
    route.clauses.map((clause) => {
      const own = clause.get(NEXT_STOP);
      return new Map(clause).set(NEXT_STOP, own ? { op: 'all', of: [own, condition] } : condition);
    });
  const rule = { ...route, slip: route.to };
  return [
    ...route.to.map((stop) => ({ ...rule, clauses: narrowed({ op: 'in', values: [stop] }), to: [stop] })),
    { ...rule, clauses: narrowed({ op: 'exists', present: true }), outcome: 'unmatched', to: [] },
  ];
}

/** Whether the route ends a slip whose message it matches, without saying that it means to. */
export function endsSlipUnawares({ continues, exclusive, clauses }: Rule): boolean {
  return !continues && !exclusive && !clauses.every((clause) => clause.has(NEXT_STOP));
}

/** Of all slip routes. */
export function stopsOf({ rules }: Pick<Table, 'rules'>): string[] {
  return [...new Set(rules.flatMap(({ slip, to }) => (slip ? to : [])))];
}

/** One rule for each route, as its author sees it: a slip route takes every message that has a next stop. */
export function routesOf(rules: readonly Rule[]): Rule[] {
  return rules.flatMap((rule) => (!rule.slip ? rule : rule.outcome === 'unmatched' ? wholeSlip(rule) : []));
}

export function wholeSlip(last: Rule): Rule {
  return { ...last, outcome: 'routed', to: last.slip ?? [] };
}

/** The stops in the value of `LATER_STOPS`. Another producer may have put spaces after its commas. */
export function splitStops(text: string): string[] {
  return text.split(',').flatMap((stop) => stop.trim() || []);
}

/** The attributes of a message that has these stops ahead of it. */
export function slipAttributes([next, ...later]: readonly string[]): Record<string, string> {
  return {
    ...(next !== undefined && { [NEXT_STOP]: next }),
    ...(later.length > 0 && { [LATER_STOPS]: later.join(',') }),
  };
}
