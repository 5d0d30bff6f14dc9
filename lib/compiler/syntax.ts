// What a filter policy may say of a field. Only shapes whose delivery is recorded are used.

import { RESERVED_KEYS } from '../filter/limits';
import type { FilterScope } from '../filter/match';
import type { Field } from '../routes/table';
import { isObject } from '../util/json';
import { isPolicyLiteral } from './string-patterns';

export interface KeySyntax {
  /** Its place in a policy. Each level multiplies what its entries count for. */
  readonly path: readonly string[];
  allows(entry: unknown): boolean;
}

/** `undefined` where a policy of this scope cannot test the field. */
export function syntaxOf({ name, source, list }: Field, scope: FilterScope): KeySyntax | undefined {
  switch (source.kind) {
    case 'subject':
      return undefined;
    case 'attribute':
      // Of the operators on a `String.Array`, only equality is both recorded and of use.
      return scope === 'MessageAttributes' ? { path: [name], allows: (entry) => !list || !isObject(entry) } : undefined;
    case 'body': {
      const { path } = source;
      if (scope !== 'MessageBody' || !path.every(isPlainKey)) return undefined;
      // `anything-but` may match `null`, and `exists: false` is unknown where the key's parent is missing.
      const isUnrecorded = (entry: Readonly<Record<string, unknown>>): boolean =>
        'anything-but' in entry || (entry.exists === false && path.length > 1);
      return { path, allows: (entry) => !isObject(entry) || !isUnrecorded(entry) };
    }
  }
}

/** Not one that SNS or CloudFormation would take for an operator. */
function isPlainKey(key: string): boolean {
  return isPolicyLiteral(key) && !RESERVED_KEYS.has(key) && !/^(\$or$|Ref$|Condition$|Fn::)/.test(key);
}
