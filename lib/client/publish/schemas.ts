// Checks a body against the schema of its type. A message with no type would pass every schema by, so it is refused.

import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Field } from '../../routes/table';
import { suggestion } from '../../util/suggestion';
import { messageOf, printable, quote } from '../../util/text';
import { invalid } from './invalid';

/** Rejects with a `PublishError`. A type header that is a list gives several types. */
export type BodyCheck = (types: readonly string[], body: unknown) => Promise<void>;

export function bodyCheck(
  given: Readonly<Record<string, StandardSchemaV1>>,
  headers: readonly Field[],
  typeHeader: string,
): BodyCheck {
  if (given instanceof Map) throw new TypeError('schemas is a Map. Give an object, as Object.fromEntries makes it.');
  const schemas = new Map(Object.entries(given));
  if (schemas.size === 0) return async () => {};
  const field = headers.find(({ name }) => name === typeHeader);
  if (!field) throw new TypeError(`schemas go by header ${quote(typeHeader)}. Declare it, or set typeHeader.`);
  const known = field.known.map(String);
  for (const [type, schema] of schemas) {
    // A schema under a misspelt type would check nothing, and nobody would notice.
    if (known.length > 0 && !known.includes(type)) {
      throw new TypeError(`schemas has ${quote(type)}, which is not a known type. ${suggestion(type, known)}`);
    }
    if (!schema?.['~standard']) throw new TypeError(`The schema of ${quote(type)} is not a Standard Schema.`);
  }
  const place = field.source.kind === 'body' ? `body.${field.source.path.join('.')}` : 'headers';

  return async (types, body) => {
    if (types.length === 0) {
      invalid(`The message has no ${quote(typeHeader)}, by which schemas check its body. Give it in ${place}.`);
    }
    await Promise.all(types.map((type) => validate(schemas.get(type), body, type)));
  };
}

async function validate(schema: StandardSchemaV1 | undefined, body: unknown, type: string): Promise<void> {
  let issues: readonly StandardSchemaV1.Issue[] | undefined;
  try {
    issues = (await schema?.['~standard'].validate(body))?.issues;
  } catch (cause) {
    invalid(`The schema of ${quote(type)} threw: ${messageOf(cause)}`, cause);
  }
  if (!issues) return;
  const lines = issues.slice(0, 10).map(({ path = [], message }) => {
    const keys = path.map((step) => String(typeof step === 'object' ? step.key : step));
    return printable(`${['body', ...keys].join('.')}: ${message}`);
  });
  invalid(`The body does not fit the schema of ${quote(type)}. ${lines.join('; ')}`, issues);
}
