// The branches of a filter as the `when` of a route, in the form that users write.

import { HEADER_TYPES } from '../../routes/grammar';
import { RouteTableError } from '../../routes/problems';
import { readSelection } from '../../routes/read-table';
import type { When } from '../../routes/types';
import { isObject } from '../../util/json';
import { quote } from '../../util/text';
import { oneOrList, writeAlternatives } from '../write-condition';
import { type Branches, matchesEmptyMessage, type PolicyKey } from './branches';
import type { ImportedHeader } from './headers';

export interface Translation {
  readonly when: When;
  readonly headers: readonly ImportedHeader[];
  /** How the route departs from the subscription. */
  readonly differences: readonly string[];
}

/** The route's condition, or why there can be none. */
export function translate(
  branches: Branches,
  byId: ReadonlyMap<string, ImportedHeader | string>,
): Translation | string {
  const keys = branches.flat();
  const headerOf = ({ id }: PolicyKey): ImportedHeader => byId.get(id) as ImportedHeader;
  const differences = new Set<string>();
  for (const key of keys) {
    const header = byId.get(key.id) as ImportedHeader | string;
    if (typeof header === 'string') return header;
    const { type, list } = HEADER_TYPES[header.type];
    if (list && key.entries.some((entry) => isObject(entry) && 'anything-but' in entry)) {
      return `On the list ${quote(key.label)}, anything-but holds if some element is another, and a route's "not" only if every element is.`;
    }
    for (const other of key.conditions.types.filter((each) => each !== type))
      differences.add(`It compares ${quote(key.label)} with a ${other}, and the table parks a message that has one.`);
  }
  const clauses = branches
    .map((branch) => branch.map((key) => [headerOf(key).name, alternatives(key, headerOf(key))] as const))
    .filter((clause) => clause.every(([, options]) => options.length > 0))
    .map((clause) => Object.fromEntries(clause.map(([name, options]) => [name, oneOrList(options)])));
  if (clauses.length === 0) return [...differences].join(' ');
  if (matchesEmptyMessage(branches)) {
    differences.add(
      keys[0]?.inBody
        ? 'Its route also takes a message whose body is not a JSON object. SNS is not known to deliver one.'
        : 'Its route also takes a message with no attributes, which SNS gives to no filtered subscription.',
    );
  }
  const when = oneOrList(clauses) as When;
  const headers = [...new Set(keys.map(headerOf))];
  return tableProblem(headers, when) ?? { when, headers, differences: [...differences] };
}

function alternatives({ conditions }: PolicyKey, header: ImportedHeader): unknown[] {
  const options = writeAlternatives(conditions[HEADER_TYPES[header.type].type]);
  return [...new Set(options), ...(conditions.absent ? [{ exists: false }] : [])];
}

function tableProblem(headers: readonly ImportedHeader[], when: When): string | undefined {
  try {
    readSelection(Object.fromEntries(headers.map(({ name, declaration }) => [name, declaration])), when, 'route');
    return undefined;
  } catch (error) {
    if (!(error instanceof RouteTableError)) throw error;
    return `A table cannot hold it. ${error.problems[0]?.message}`;
  }
}
