import { quote } from '../util/text';
import { tableMatcher } from './match';
import type { Table } from './table';

/** A sentence for each of the table's examples that does not go where it says. */
export function failedExamples(table: Table): string[] {
  if (table.examples.length === 0) return [];
  const match = tableMatcher(table);
  const list = (names: readonly string[]): string => [...names].sort().join(', ') || 'no destination';
  return table.examples.flatMap(({ headers, to }, index) => {
    const actual = match(headers);
    if (list(actual.to) === list(to)) return [];
    const how = actual.reason ?? `by route ${actual.routes.map(quote).join(', ')}`;
    return `examples[${index}] ${quote(headers)} should go to ${list(to)}, but goes to ${list(actual.to)} (${how}). Correct the routes or the example.`;
  });
}
