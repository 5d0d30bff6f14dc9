// A header for each key that the policies name, with the type that they compare it with.

import { attributeNameProblem } from '../../routes/attributes';
import { BODY_PREFIX, type HEADER_TYPES } from '../../routes/grammar';
import type { HeaderDeclaration } from '../../routes/types';
import { append } from '../../util/collections';
import { quote } from '../../util/text';
import type { PolicyKey } from './branches';
import { UniqueNames } from './names';

export type HeaderType = keyof typeof HEADER_TYPES;

export interface ImportedHeader {
  readonly name: string;
  readonly label: string;
  readonly type: HeaderType;
  readonly declaration: HeaderDeclaration;
  /** The policies ask only whether it exists. */
  readonly assumed: boolean;
}

const MAX_NAME_LENGTH = 200;

/** By key id: its header, or why it can have none. `declared` has the user's own types, by label. */
export function inferHeaders(
  keys: readonly PolicyKey[],
  declared: ReadonlyMap<string, HeaderType>,
): Map<string, ImportedHeader | string> {
  const uses = new Map<string, PolicyKey[]>();
  for (const key of keys) append(uses, key.id, key);
  const distinct = [...uses.values()].map(([first]) => first as PolicyKey);
  const parents = new Set(distinct.flatMap(({ inBody, label }) => (inBody ? parentsOf(label) : [])));
  // An attribute's header must have its name, so body headers give way.
  const names = new UniqueNames(distinct.flatMap(({ inBody, label }) => (inBody ? [] : label)));

  const headerOf = ({ id, label, inBody }: PolicyKey): ImportedHeader | string => {
    const types = [...new Set(uses.get(id)?.flatMap(({ conditions }) => conditions.types))];
    if (inBody && parents.has(label))
      return `It takes ${quote(label)} for a value, and a policy looks at keys inside it. A table cannot have both.`;
    if (types.length > 1 && !declared.has(label)) {
      return `Policies compare ${quote(label)} with a ${types.join(' and with a ')}, and a header has one type. Say which producers send, as in --header ${quote(`${label}=${types[0]}`)}.`;
    }
    const type = declared.get(label) ?? types[0] ?? 'string';
    const assumed = types.length === 0 && !declared.has(label);
    const declaration = (inBody ? { type, from: label } : type) as HeaderDeclaration;
    return { name: inBody ? bodyHeaderName(label, names) : label, label, type, declaration, assumed };
  };
  return new Map(distinct.map((key) => [key.id, headerOf(key)]));
}

function parentsOf(label: string): string[] {
  return [...label.matchAll(/\./g)].map(({ index }) => label.slice(0, index));
}

function bodyHeaderName(label: string, names: UniqueNames): string {
  const plain = label
    .slice(BODY_PREFIX.length, MAX_NAME_LENGTH)
    .replace(/[^\w.-]/g, '_')
    .replace(/\.$/, '');
  return names.take(names.has(plain) || attributeNameProblem(plain) ? BODY_PREFIX + plain : plain);
}

/** The string header that most routes read. Among equals, one whose name says that it is a type. */
export function chooseTypeHeader(routeCounts: ReadonlyMap<ImportedHeader, number>): ImportedHeader | undefined {
  const score = (header: ImportedHeader): number =>
    2 * (routeCounts.get(header) ?? 0) + Number(/type|event|kind/i.test(header.name));
  return [...routeCounts.keys()].filter(({ type }) => type === 'string').sort((a, b) => score(b) - score(a))[0];
}
