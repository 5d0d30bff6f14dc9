// The `schemas` option, which a publisher and its consumers can share.

import type { StandardSchemaV1 } from '@standard-schema/spec';
import { printable, quote } from '../util/text';
import { entriesByType } from './by-type';

/** A schema for the body of each type of message. */
export type Schemas = Readonly<Record<string, StandardSchemaV1>>;

/** Refuses a key that is not a known type, where the compiler knows the keys. */
export type KnownSchemas<S, Known extends string> = string extends keyof S
  ? unknown
  : { readonly [Type in Exclude<keyof S & string, Known>]: never };

const MAX_ISSUES = 10;

export function readSchemas(given: Schemas): Map<string, StandardSchemaV1> {
  const schemas = entriesByType('schemas', given);
  for (const [type, schema] of schemas) {
    if (!schema?.['~standard']) throw new TypeError(`The schema of ${quote(type)} is not a Standard Schema.`);
  }
  return schemas;
}

export function describeIssues(type: string, issues: readonly StandardSchemaV1.Issue[]): string {
  const lines = issues.slice(0, MAX_ISSUES).map(({ path = [], message }) => {
    const keys = path.map((step) => String(typeof step === 'object' ? step.key : step));
    return printable(`${['body', ...keys].join('.')}: ${message}`);
  });
  return `The body does not fit the schema of ${quote(type)}. ${lines.join('; ')}`;
}
