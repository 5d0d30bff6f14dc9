// Validates a whole table, and throws one error that lists every problem.

import { isObject } from '../util/json';
import { quote } from '../util/text';
import { DESTINATION, EXAMPLE_KEYS, fits, OUTCOMES, ROUTE_KEYS, TABLE_KEYS } from './grammar';
import { Location } from './problems';
import { type Declared, findHeader, readWhen } from './read-condition';
import { readHeaders } from './read-headers';
import { readSplit } from './read-split';
import { checkSlipRoute, lowerSlip, withNextStop } from './slip';
import { type Field, type Rule, TABLE_LIMITS, type Table, typeName } from './table';

export function readTable(definition: unknown): Table {
  const location: Location = new Location();
  if (!isObject(definition)) location.refuse(`Expected an object with headers and routes, not ${quote(definition)}.`);
  location.reportUnknownKeys(definition, TABLE_KEYS);

  const own = readHeaders(definition.headers, location.at('headers'));
  const declared = withNextStop(own, definition.routes, location.at('headers'));
  const typeHeader = readTypeHeader(
    definition.typeHeader ?? TABLE_KEYS.typeHeader.default,
    declared,
    location.at('typeHeader'),
  );
  const rules = readRules(definition.routes, declared, location.at('routes'));
  const examples = readExamples(definition.examples ?? [], declared, location.at('examples'));
  location.throwIfProblems();
  return { headers: listOf(declared), typeHeader, rules, examples };
}

/** A table's `headers` alone, as a producer has them. */
export function readHeaderList(headers: unknown): Field[] {
  const location = new Location();
  const declared = readHeaders(headers, location.at('headers'));
  location.throwIfProblems();
  return listOf(declared);
}

/** One condition as a table, whose one route goes to `to`. It labels no metric, and so needs no type header. */
export function readSelection(headers: unknown, when: unknown, to: string): Table {
  const location = new Location();
  const declared = readHeaders(headers, location.at('headers'));
  const rule = readRule({ name: to, when, to }, declared, location);
  location.throwIfProblems();
  return { headers: listOf(declared), typeHeader: 'type', rules: [rule], examples: [] };
}

function listOf(declared: Declared): Field[] {
  return [...declared.values()].filter((header) => header !== undefined);
}

function readTypeHeader(name: unknown, declared: Declared, location: Location): string {
  const field = declared.get(name as string);
  if (typeof name !== 'string' || !declared.has(name) || (field && typeName(field) !== 'string')) {
    location.report(
      `${quote(name)} labels the Unroutable metric, and must be a declared string header. Declare it "string" in headers, or set typeHeader to one that is.`,
    );
  }
  return typeof name === 'string' ? name : '';
}

function readRules(routes: unknown, declared: Declared, location: Location): Rule[] {
  if (!Array.isArray(routes)) return location.report(`Expected a list of routes, not ${quote(routes)}.`) ?? [];
  if (routes.length > TABLE_LIMITS.routes) {
    location.refuse(
      `There are ${routes.length} routes, and the limit is ${TABLE_LIMITS.routes}. Merge routes with the same outcome, or split them across several routers.`,
    );
  }
  const seen = new Map<unknown, number>();
  return [...routes].flatMap((route: unknown, index) => {
    if (!isObject(route)) return location.at(index).report(`Expected a route, not ${quote(route)}.`) ?? [];
    const { name } = route;
    const here = location.at(index, typeof name === 'string' ? name : undefined);
    if (!fits(ROUTE_KEYS.name, name)) {
      here.at('name').report(`Give the route a name of 1 to ${TABLE_LIMITS.routeNameLength} characters.`);
    } else if (seen.has(name)) {
      here.at('name').report(`Duplicate name: routes[${seen.get(name)}] has it too. Rename one.`);
    } else seen.set(name, index);
    return route.slip === undefined ? readRule(route, declared, here) : readSlip(route, declared, here);
  });
}

function readSlip(route: Readonly<Record<string, unknown>>, declared: Declared, location: Location): Rule[] {
  checkSlipRoute(route, location);
  const rule = readRule({ ...route, when: route.when === undefined ? {} : route.when }, declared, location);
  const to = Array.isArray(route.slip) ? readDestinations(route.slip, location.at('slip')) : [];
  return lowerSlip({ ...rule, to }, location);
}

function readRule(route: Readonly<Record<string, unknown>>, declared: Declared, location: Location): Rule {
  location.reportUnknownKeys(route, ROUTE_KEYS);
  const clauses = readWhen(route.when, declared, location.at('when'));

  const given = (Object.keys(OUTCOMES) as (keyof typeof OUTCOMES)[]).filter((key) => route[key] !== undefined);
  const [key = 'to'] = given;
  if (given.length !== 1) {
    location.report(
      `It has ${given.join(' and ') || 'no outcome'}. Give exactly one of to, split, slip, drop: true, park: true and external: true.`,
    );
  } else if (key !== 'to' && key !== 'split' && key !== 'slip' && !fits(ROUTE_KEYS[key], route[key])) {
    location.at(key).report(`${key} can only be true, not ${quote(route[key])}. Remove it, and give another outcome.`);
  }
  const to = route.to === undefined ? [] : readDestinations(route.to, location.at('to'));
  if (Array.isArray(route.to) && route.to.length === 0) {
    location.at('to').report('The list is empty. Name a destination, or use drop: true.');
  }

  const split = route.split === undefined ? undefined : readSplit(route, declared, location);
  if (!split && route.set !== undefined) location.at('set').report('Only a split has parts. Remove set, or add split.');

  const flow = readFlow(route, key, location);
  if (route.test !== undefined && typeof route.test !== 'function') {
    location.at('test').report('test must be a function, so it needs a TypeScript or JavaScript table.');
  }
  const test = route.test as Rule['test'];
  const description = readDescription(route.description, location.at('description'));
  return {
    name: String(route.name),
    clauses,
    outcome: OUTCOMES[key],
    to,
    ...(split && { split }),
    ...flow,
    test,
    description,
  };
}

function readFlow(
  route: Readonly<Record<string, unknown>>,
  outcome: keyof typeof OUTCOMES,
  location: Location,
): Pick<Rule, 'continues' | 'tap' | 'exclusive'> {
  const [continues, tap = false] = (['continue', 'tap'] as const).map((key) => {
    const value = route[key];
    if (value === undefined || fits(ROUTE_KEYS[key], value)) return value as boolean | undefined;
    return location.at(key).report(`${key} takes true or false, not ${quote(value)}.`);
  });
  if (continues && (outcome === 'drop' || outcome === 'park'))
    location.at('continue').report(`A ${outcome} cannot continue. Remove continue.`);
  if (tap && outcome !== 'to') {
    location.at('tap').report('Only a route with to can be a tap. Remove tap, or the whole route.');
  } else if (tap && continues !== undefined) {
    location.at('continue').report('A tap always goes on, and never counts as a match. Remove continue, or tap.');
  }
  return { continues: tap || continues === true, tap, exclusive: continues === false };
}

function readDescription(text: unknown, location: Location): string | undefined {
  const max = TABLE_LIMITS.descriptionLength;
  if (text === undefined || fits(ROUTE_KEYS.description, text)) return text as string | undefined;
  return location.report(`Expected text of up to ${max} characters, not ${quote(text)}.`);
}

function readDestinations(to: unknown, location: Location): string[] {
  const names: unknown[] = Array.isArray(to) ? [...to] : [to];
  location.countTerms(names.length);
  const valid = names.flatMap((name, index) => {
    if (fits(DESTINATION, name)) return name as string;
    const problem = `${quote(name)} cannot name a queue. Use 1 to 80 letters, digits, "_" or "-".`;
    return (Array.isArray(to) ? location.at(index) : location).report(problem) ?? [];
  });
  return [...new Set(valid)];
}

function readExamples(examples: unknown, declared: Declared, location: Location): Table['examples'] {
  const shape = 'Write each as { headers, to } or { body, to }, with to: [] for none.';
  if (!Array.isArray(examples)) return location.report(`Expected a list of examples. ${shape}`) ?? [];
  location.countTerms(examples.length);
  return examples.flatMap((example: unknown, index) => {
    const here = location.at(index);
    const { headers = {}, body, subject, to } = isObject(example) ? example : ({} as Record<string, undefined>);
    if (
      !isObject(example) ||
      !isObject(headers) ||
      to === undefined ||
      (example.headers ?? body ?? subject) === undefined
    ) {
      return here.report(`Not an example. ${shape}`) ?? [];
    }
    here.reportUnknownKeys(example, EXAMPLE_KEYS);
    for (const name of Object.keys(headers)) findHeader(name, declared, here.at('headers').at(name));
    if (subject !== undefined && !fits(EXAMPLE_KEYS.subject, subject))
      here.at('subject').report(`Expected text, not ${quote(subject)}.`);
    const text = typeof body === 'string' || body === undefined ? body : JSON.stringify(body);
    return { headers, body: text, subject: subject as string | undefined, to: readDestinations(to, here.at('to')) };
  });
}
