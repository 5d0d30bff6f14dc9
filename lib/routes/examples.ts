import { quote } from '../util/text';
import { tableMatcher, unmatched } from './match';
import { messageReader } from './read-message';
import type { Table } from './table';

/** A sentence for each of the table's examples that does not go where it says. */
export function failedExamples(table: Table): string[] {
  if (table.examples.length === 0) return [];
  const match = tableMatcher(table);
  const read = messageReader(table.headers);
  const list = (names: readonly string[]): string => [...names].sort().join(', ') || 'no destination';
  return table.examples.flatMap(({ headers, body, subject, to }, index) => {
    const { malformed, values } = read({ Message: body, Subject: subject });
    const actual = malformed ? unmatched(malformed) : match({ ...values, ...headers });
    if (list(actual.to) === list(to)) return [];
    const how = actual.reason ?? `by route ${actual.routes.map(quote).join(', ')}`;
    return `examples[${index}] ${quote({ ...values, ...headers })} should go to ${list(to)}, but goes to ${list(actual.to)} (${how}). Correct the routes or the example.`;
  });
}
