// Validates the `split` and `set` of a route.

import { isObject } from '../util/json';
import { quote } from '../util/text';
import { attributeNameProblem } from './attributes';
import { SET_FROM_KEYS } from './grammar';
import type { Location } from './problems';
import type { Declared } from './read-condition';
import { readBodyPath } from './read-headers';
import { type SetValue, setValueProblem } from './split';
import type { Split } from './table';

export function readSplit(
  { split, set = {}, continue: continues }: Readonly<Record<string, unknown>>,
  declared: Declared,
  location: Location,
): Split {
  const example = 'Write the path of a list, such as "body.lines", or "body" if the body is the list.';
  const path = split === 'body' ? [] : (readBodyPath(split, location.at('split'), example) ?? []);
  if (continues === true) {
    location
      .at('continue')
      .report('A split cannot continue. Put the other routes before it, each with continue: true.');
  }
  if (!isObject(set)) {
    location.at('set').report(`Expected attributes by name, such as { type: "order.line" }, not ${quote(set)}.`);
    return { path, set: [] };
  }
  const entries = Object.entries(set);
  location.countTerms(entries.length);
  return {
    path,
    set: entries.flatMap(([name, given]) => readSetting(name, given, declared, location.at('set').at(name)) ?? []),
  };
}

function readSetting(
  name: string,
  given: unknown,
  declared: Declared,
  location: Location,
): Split['set'][number] | undefined {
  const field = declared.get(name);
  const reserved = name.startsWith('sns-router.') || name === '__proto__';
  const badName = reserved ? 'It is reserved. Choose another name.' : attributeNameProblem(name);
  if (badName) return location.report(`${quote(name)} cannot name an attribute. ${badName}`);
  if (field && field.source.kind !== 'attribute') {
    return location.report(
      `Header ${quote(name)} is read from the ${field.source.kind}, and set gives attributes. Set a header that has no from.`,
    );
  }
  if (isObject(given)) {
    location.reportUnknownKeys(given, SET_FROM_KEYS);
    const from = readBodyPath(given.from, location.at('from'), 'Write a path in the parent, such as "body.id".');
    return from && { name, field, from };
  }
  const problem = setValueProblem(given, field);
  return problem ? location.report(`The value ${problem}. Give another.`) : { name, field, value: given as SetValue };
}
