// tsx and plain JavaScript check no types, so a misspelt prop would be ignored in silence.
// A construct lists its props as `KnownProps`, which compiles only if the list has exactly the keys of the interface.

import { Annotations } from 'aws-cdk-lib';
import type { Construct } from 'constructs';
import { isObject } from '../../util/json';
import { nearest, suggestion } from '../../util/suggestion';
import { quote } from '../../util/text';

/** `true` for a value that is not looked into. The key `*` stands for names that the user chooses. */
export type KnownProps<T> = string extends keyof T
  ? { readonly '*': KnownProps<T[keyof T]> }
  : { readonly [K in keyof T]-?: true | KnownProps<Extract<T[K], object>> };

interface Shape {
  readonly [key: string]: true | Shape;
}

const MAX_WARNINGS = 50;

export function warnOfUnknownProps(scope: Construct, props: object, known: Shape): void {
  for (const { path, advice } of unknownProps(props, known, '').slice(0, MAX_WARNINGS)) {
    Annotations.of(scope).addWarningV2(
      `sns-router:unknownProp:${path.replace(/[^\w.-]/g, '_')}`,
      `The prop ${quote(path)} is unknown, and is ignored. ${advice}`,
    );
  }
}

function unknownProps(given: unknown, known: true | Shape, prefix: string): { path: string; advice: string }[] {
  if (known === true || !isObject(given)) return [];
  return Object.entries(given).flatMap(([key, value]) => {
    const inner = Object.hasOwn(known, key) ? known[key] : known['*'];
    if (inner) return unknownProps(value, inner, `${prefix}${key}.`);
    return value === undefined ? [] : { path: prefix + key, advice: adviceFor(key, known) };
  });
}

/** A prop that is spelt well may have been given one level too high. */
function adviceFor(key: string, known: Shape): string {
  const names = Object.keys(known);
  const parent = names.find((name) => known[name] !== true && Object.hasOwn(known[name] as Shape, key));
  return parent && !nearest(key, names) ? `Did you mean ${quote(`${parent}.${key}`)}?` : suggestion(key, names);
}
