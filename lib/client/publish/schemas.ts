// Checks a body against the schema of its type. A message with no type would pass every schema by, so it is refused.

import type { StandardSchemaV1 } from '@standard-schema/spec';
import type { Field } from '../../routes/table';
import { suggestion } from '../../util/suggestion';
import { messageOf, quote } from '../../util/text';
import { checkKnownTypes } from '../by-type';
import { describeIssues, readSchemas, type Schemas } from '../schemas';
import { invalid } from './invalid';

/** Rejects with a `PublishError`. A type header that is a list gives several types. */
export type BodyCheck = (types: readonly string[], body: unknown) => Promise<void>;

/** Nothing, where there is no schema. */
export function bodyCheck(given: Schemas, headers: readonly Field[], typeHeader: string): BodyCheck | undefined {
  const schemas = readSchemas(given);
  if (schemas.size === 0) return undefined;
  const field = headers.find(({ name }) => name === typeHeader);
  if (!field) throw new TypeError(`schemas go by header ${quote(typeHeader)}. Declare it, or set typeHeader.`);
  checkKnownTypes('schemas', schemas, field.known.map(String), suggestion);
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
  if (issues) invalid(describeIssues(type, issues), issues);
}
