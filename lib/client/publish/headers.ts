// Checks a message's declared headers, and puts each where the table reads it.

import { isDeepStrictEqual } from 'node:util';
import { isSubject } from '../../routes/attributes';
import { messageReader } from '../../routes/read-message';
import { type Field, typeName } from '../../routes/table';
import { nearest, suggestion } from '../../util/suggestion';
import { quote } from '../../util/text';
import { invalid } from './invalid';

type Values = ReadonlyMap<string, unknown>;

interface PlacedHeaders {
  readonly attributes: Map<string, unknown>;
  readonly subject: string | undefined;
  /** The declared headers, as the router will read them. */
  readonly values: Values;
}

export function headerPlacer(
  fields: readonly Field[],
): (headers: Values, attributes: Values, body: string) => PlacedHeaders {
  const names = new Set(fields.map(({ name }) => name));
  const checked = fields.map((field) => ({ ...field, check: valueCheck(field) }));
  const inAttributes = checked.filter(({ source }) => source.kind === 'attribute');
  const lifted = checked.filter(({ source }) => source.kind !== 'attribute');
  const read = lifted.length > 0 ? messageReader(lifted) : undefined;

  return (headers, others, body) => {
    const attributes = new Map(others);
    for (const [name, value] of headers) if (!lifted.some((field) => field.name === name)) attributes.set(name, value);
    const values = new Map<string, unknown>();
    for (const { name, list, check } of inAttributes) {
      if (!attributes.has(name)) continue;
      const elements = check(attributes.get(name));
      values.set(name, attributes.get(name));
      if (elements.length === 0) attributes.delete(name);
      else if (list) attributes.set(name, elements);
    }

    const subject = subjectOf(lifted, headers);
    const reading = read?.({ Message: body, Subject: subject });
    if (reading?.malformed) invalid(`The body does not fit the table (${reading.malformed}). Correct the body.`);
    for (const { name, source, check } of lifted) {
      const [value, given] = [reading?.values[name], headers.get(name)];
      if (given !== undefined && !isDeepStrictEqual([given].flat(), [value ?? []].flat())) {
        const place = source.kind === 'body' ? `body.${source.path.join('.')}` : 'the subject';
        invalid(`Header ${quote(name)} is read from ${place}, which does not hold ${quote(given)}. Put it there.`);
      }
      if (value === undefined) continue;
      check(value);
      values.set(name, value);
    }
    for (const name of headers.keys()) if (!names.has(name)) checkSpelling(name, names, values);
    return { attributes, subject, values };
  };
}

function subjectOf(fields: readonly Field[], headers: Values): string | undefined {
  const field = fields.find(({ name, source }) => source.kind === 'subject' && headers.has(name));
  if (!field) return undefined;
  const subject = headers.get(field.name);
  if (isSubject(subject)) return subject;
  return invalid(
    `Header ${quote(field.name)} is the subject, and is ${quote(subject)}. Give one line of 1 to 100 characters.`,
  );
}

/** The check gives the value's elements. A single value is a list of one. */
function valueCheck(field: Field): (value: unknown) => readonly unknown[] {
  const { name, type, list, known } = field;
  const allowed = new Set<unknown>(known);
  return (value) => {
    const elements = list && Array.isArray(value) ? [...value] : [value];
    for (const element of elements) {
      if (typeof element !== type) {
        const wanted = list ? `list of ${type}s` : type;
        invalid(`Header ${quote(name)} is declared "${typeName(field)}", but is ${quote(value)}. Give a ${wanted}.`);
      }
      if (allowed.size > 0 && !allowed.has(element)) {
        const near = suggestion(String(element), known.map(String));
        invalid(
          `${quote(element)} is not a known value of header ${quote(name)}. ${near} A new one goes in its values.`,
        );
      }
    }
    return elements;
  };
}

function checkSpelling(name: string, declared: Iterable<string>, present: Values): void {
  const intended = nearest(
    name,
    [...declared].filter((each) => !present.has(each)),
  );
  if (intended === undefined) return;
  invalid(`Unknown header ${quote(name)}. Did you mean ${quote(intended)}? If not, give it in attributes.`);
}
