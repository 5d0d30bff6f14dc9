// Validates a table's header declarations.

import { isObject } from '../util/json';
import { suggestion } from '../util/suggestion';
import { quote } from '../util/text';
import { attributeNameProblem } from './attributes';
import { BODY_PREFIX, HEADER_KEYS, HEADER_TYPES } from './grammar';
import type { Location } from './problems';
import { type Declared, readValue } from './read-condition';
import { type Field, type FieldSource, TABLE_LIMITS, type Value } from './table';

const TYPES = new Map<unknown, Pick<Field, 'type' | 'list'>>(Object.entries(HEADER_TYPES));

export function readHeaders(headers: unknown, location: Location): Declared {
  if (!isObject(headers)) location.refuse(`Expected declarations such as { type: "string" }, not ${quote(headers)}.`);
  const entries = Object.entries(headers);
  if (entries.length > TABLE_LIMITS.headers) {
    location.refuse(
      `${entries.length} headers are declared. Declare only those that routes use, ${TABLE_LIMITS.headers} at most.`,
    );
  }
  const declared = new Map(
    entries.map(([name, declaration]) => [name, readHeader(name, declaration, location.at(name))]),
  );
  reportOverlappingPaths(declared, location);
  return declared;
}

function readHeader(name: string, declaration: unknown, location: Location): Field | undefined {
  const problem = attributeNameProblem(name);
  if (problem) location.report(`AWS refuses ${quote(name)} as the name of an attribute. ${problem}`);
  if (name === '__proto__') location.report('JavaScript reserves this name. Choose another.');

  const { type, values, from } = isObject(declaration)
    ? declaration
    : { type: declaration, values: undefined, from: undefined };
  if (isObject(declaration)) location.reportUnknownKeys(declaration, HEADER_KEYS);
  const kind = TYPES.get(type);
  if (!kind) {
    const fix = suggestion(typeof type === 'string' ? type : '', [...TYPES.keys()] as string[]);
    return location.report(`${quote(type)} is not a header type. ${fix}`);
  }
  const source = readSource(from, location.at('from'));
  if (source?.kind === 'attribute' && type === 'boolean') {
    return location.report('SNS has no boolean attributes. Declare it "string", or read it from the body with from.');
  }
  if (source?.kind === 'subject' && type !== 'string')
    return location.report('The subject is one string. Declare it "string".');
  return source && { name, source, ...kind, known: readKnown(values, { name, ...kind }, location.at('values')) };
}

function readKnown(values: unknown, field: Pick<Field, 'name' | 'type' | 'list'>, location: Location): Value[] {
  if (values === undefined) return [];
  if (!Array.isArray(values) || values.length === 0) {
    return (
      location.report(
        `Expected a list of one or more known values, not ${quote(values)}. Add some, or leave it out.`,
      ) ?? []
    );
  }
  location.countTerms(values.length);
  return [...new Set(values.flatMap((value, index) => readValue(value, field, location.at(index)) ?? []))];
}

function readSource(from: unknown, location: Location): FieldSource | undefined {
  if (from === undefined) return { kind: 'attribute' };
  if (from === 'subject') return { kind: 'subject' };
  const path = readBodyPath(from, location, 'Write "subject", or a path such as "body.detail.state".');
  return path && { kind: 'body', path };
}

/** The keys of `body.a.b`. Arrays are passed through, so `[]` changes nothing. */
export function readBodyPath(text: unknown, location: Location, example: string): string[] | undefined {
  const { pathDepth, pathLength } = TABLE_LIMITS;
  if (typeof text !== 'string' || !text.startsWith(BODY_PREFIX))
    return location.report(`${quote(text)} is no place in a message. ${example}`);
  if (text.length > pathLength) return location.report(`The path is over ${pathLength} characters. Shorten it.`);
  const path = text.slice(BODY_PREFIX.length).replaceAll('[]', '').split('.');
  if (/\[[^\]]+\]/.test(text)) {
    return location.report(
      `${quote(text)} has an index, and SNS cannot pick an element. Leave it out: arrays are passed through.`,
    );
  }
  if (path.includes('')) return location.report(`${quote(text)} has an empty key. Remove the extra dot.`);
  if (path.includes('__proto__')) return location.report('JavaScript reserves the key "__proto__". Route on another.');
  return path.length > pathDepth
    ? location.report(`The path is over ${pathDepth} keys deep. Route on a shallower key.`)
    : path;
}

/** A filter policy has one place for each path, and a message cannot hold both a value and keys there. */
function reportOverlappingPaths(declared: Declared, location: Location): void {
  const paths = [...declared].flatMap(([name, field]) =>
    field?.source.kind === 'body' ? { name, text: `${field.source.path.join('.')}.` } : [],
  );
  for (const [at, { name, text }] of paths.entries()) {
    const other = paths.slice(0, at).find((each) => each.text.startsWith(text) || text.startsWith(each.text));
    if (other)
      location
        .at(name)
        .at('from')
        .report(`Its path is that of ${quote(other.name)}, or one lies inside the other. Keep one of the two headers.`);
  }
}
