// Validates a whole table, and throws one error that lists every problem.

import { isObject } from '../util/json';
import { suggestion } from '../util/suggestion';
import { quote } from '../util/text';
import { attributeNameProblem } from './attributes';
import { Place } from './problems';
import { type Declared, findHeader, readValue, readWhen } from './read-condition';
import { type Header, type Rule, TABLE_LIMITS, type Table } from './table';

const OUTCOMES = { to: 'routed', drop: 'dropped', external: 'external' } as const;

export function readTable(definition: unknown): Table {
  const place: Place = new Place();
  if (!isObject(definition)) place.refuse(`Expected an object with headers and routes, not ${quote(definition)}.`);
  place.reportUnknownKeys(definition, ['headers', 'routes', 'typeHeader', 'examples', '$schema']);

  const declared = readHeaders(definition.headers, place.at('headers'));
  const typeHeader = readTypeHeader(definition.typeHeader ?? 'type', declared, place.at('typeHeader'));
  const rules = readRules(definition.routes, declared, place.at('routes'));
  const examples = readExamples(definition.examples ?? [], declared, place.at('examples'));
  place.throwIfProblems();
  return { headers: listOf(declared), typeHeader, rules, examples };
}

/** A table's `headers` alone, as a producer has them. */
export function readHeaderList(headers: unknown): Header[] {
  const place = new Place();
  const declared = readHeaders(headers, place.at('headers'));
  place.throwIfProblems();
  return listOf(declared);
}

/** One condition as a table, whose one route goes to `to`. It labels no metric, and so needs no type header. */
export function readSelection(headers: unknown, when: unknown, to: string): Table {
  const place = new Place();
  const declared = readHeaders(headers, place.at('headers'));
  const rule = readRule({ name: to, when, to }, declared, place);
  place.throwIfProblems();
  return { headers: listOf(declared), typeHeader: 'type', rules: [rule], examples: [] };
}

function listOf(declared: Declared): Header[] {
  return [...declared.values()].filter((header) => header !== undefined);
}

function readHeaders(headers: unknown, place: Place): Declared {
  if (!isObject(headers)) place.refuse(`Expected declarations such as { type: "string" }, not ${quote(headers)}.`);
  const entries = Object.entries(headers);
  if (entries.length > TABLE_LIMITS.headers) {
    place.refuse(
      `${entries.length} headers are declared. Declare only those that routes use, ${TABLE_LIMITS.headers} at most.`,
    );
  }
  return new Map(entries.map(([name, declaration]) => [name, readHeader(name, declaration, place.at(name))]));
}

function readHeader(name: string, declaration: unknown, place: Place): Header | undefined {
  const problem = attributeNameProblem(name);
  if (problem) place.report(`AWS refuses ${quote(name)} as the name of an attribute. ${problem}`);
  if (name === '__proto__') place.report('JavaScript reserves this name. Choose another.');

  const { type, values } = isObject(declaration) ? declaration : { type: declaration, values: undefined };
  if (isObject(declaration)) place.reportUnknownKeys(declaration, ['type', 'values']);
  if (type !== 'string' && type !== 'number') {
    return place.report(
      `${quote(type)} is not a header type. ${suggestion(typeof type === 'string' ? type : '', ['string', 'number'])}`,
    );
  }
  if (values === undefined) return { name, type, known: [] };
  if (!Array.isArray(values) || values.length === 0) {
    place
      .at('values')
      .report(`Expected a list of one or more known values, not ${quote(values)}. Add some, or leave it out.`);
    return { name, type, known: [] };
  }
  place.countTerms(values.length);
  const known = values.flatMap((value, index) => readValue(value, { name, type }, place.at('values').at(index)) ?? []);
  return { name, type, known: [...new Set(known)] };
}

function readTypeHeader(name: unknown, declared: Declared, place: Place): string {
  if (typeof name !== 'string' || !declared.has(name) || declared.get(name)?.type === 'number') {
    place.report(
      `${quote(name)} labels the Unroutable metric, and must be a declared string header. Declare it "string" in headers, or set typeHeader to one that is.`,
    );
  }
  return typeof name === 'string' ? name : '';
}

function readRules(routes: unknown, declared: Declared, place: Place): Rule[] {
  if (!Array.isArray(routes) || routes.length === 0) {
    return place.report(`Expected a list of one or more routes, not ${quote(routes)}. Add a route.`) ?? [];
  }
  if (routes.length > TABLE_LIMITS.routes) {
    place.refuse(
      `There are ${routes.length} routes, and the limit is ${TABLE_LIMITS.routes}. Merge routes with the same outcome, or split them across several routers.`,
    );
  }
  const seen = new Map<unknown, number>();
  return [...routes].flatMap((route: unknown, index) => {
    if (!isObject(route)) return place.at(index).report(`Expected a route, not ${quote(route)}.`) ?? [];
    const { name } = route;
    const here = place.at(index, typeof name === 'string' ? name : undefined);
    if (typeof name !== 'string' || name.trim() === '' || name.length > TABLE_LIMITS.routeNameLength) {
      here.at('name').report(`Give the route a name of 1 to ${TABLE_LIMITS.routeNameLength} characters.`);
    } else if (seen.has(name)) {
      here.at('name').report(`Duplicate name: routes[${seen.get(name)}] has it too. Rename one.`);
    } else seen.set(name, index);
    return readRule(route, declared, here);
  });
}

function readRule(route: Readonly<Record<string, unknown>>, declared: Declared, place: Place): Rule {
  place.reportUnknownKeys(route, ['name', 'when', 'to', 'drop', 'external', 'continue', 'test']);
  const clauses = readWhen(route.when, declared, place.at('when'));

  const given = (['to', 'drop', 'external'] as const).filter((key) => route[key] !== undefined);
  const [key = 'to'] = given;
  if (given.length !== 1) {
    place.report(
      `It has ${given.join(' and ') || 'no outcome'}. Give exactly one of to, drop: true and external: true.`,
    );
  } else if (key !== 'to' && route[key] !== true) {
    place.at(key).report(`${key} can only be true, not ${quote(route[key])}. Remove it, and give another outcome.`);
  }
  const to = route.to === undefined ? [] : readDestinations(route.to, place.at('to'));
  if (Array.isArray(route.to) && route.to.length === 0) {
    place.at('to').report('The list is empty. Name a destination, or use drop: true.');
  }

  if (route.continue !== undefined && typeof route.continue !== 'boolean') {
    place.at('continue').report(`continue takes true or false, not ${quote(route.continue)}.`);
  } else if (route.continue && key !== 'to') {
    place.at('continue').report('Only a route with to can continue. Remove continue.');
  }
  if (route.test !== undefined && typeof route.test !== 'function') {
    place.at('test').report('test must be a function, so it needs a TypeScript or JavaScript table.');
  }
  const test = route.test as Rule['test'];
  return { name: String(route.name), clauses, outcome: OUTCOMES[key], to, continues: route.continue === true, test };
}

function readDestinations(to: unknown, place: Place): string[] {
  const names: unknown[] = Array.isArray(to) ? [...to] : [to];
  place.countTerms(names.length);
  const valid = names.flatMap((name, index) => {
    if (typeof name === 'string' && /^[\w-]{1,80}$/.test(name) && name !== '__proto__') return name;
    const problem = `${quote(name)} cannot name a queue. Use 1 to 80 letters, digits, "_" or "-".`;
    return (Array.isArray(to) ? place.at(index) : place).report(problem) ?? [];
  });
  return [...new Set(valid)];
}

function readExamples(examples: unknown, declared: Declared, place: Place): Table['examples'] {
  const shape = 'Write each as { headers, to }, with to: [] for none.';
  if (!Array.isArray(examples)) return place.report(`Expected a list of examples. ${shape}`) ?? [];
  place.countTerms(examples.length);
  return examples.flatMap((example: unknown, index) => {
    const here = place.at(index);
    if (!isObject(example) || !isObject(example.headers) || example.to === undefined) {
      return here.report(`Not an example. ${shape}`) ?? [];
    }
    here.reportUnknownKeys(example, ['headers', 'to']);
    for (const name of Object.keys(example.headers)) findHeader(name, declared, here.at('headers').at(name));
    return { headers: example.headers, to: readDestinations(example.to, here.at('to')) };
  });
}
