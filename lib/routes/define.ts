import { frozenCopy } from '../util/frozen-copy';
import { parseJson } from '../util/parse-json';
import { tableMatcher, unmatched } from './match';
import { RouteTableError } from './problems';
import { type MessageReader, messageReader, type Reading } from './read-message';
import { readTable } from './read-table';
import type { Table } from './table';
import type { HeaderDeclarations, HeaderValues, PlainMessage, RouteDefinition, RouteTable } from './types';
import { contentOf } from './write-message';

const tables = new WeakMap<object, Table>();

/**
 * The table is a frozen copy, so that the stack and the router Lambda get the same one whatever becomes of `given`.
 * @throws RouteTableError, which lists every problem of the table.
 */
export function defineRoutes<
  const H extends HeaderDeclarations,
  Stop extends string = string,
  Destination extends string = string,
  TypeHeader extends string = string,
>(
  given: RouteDefinition<H, Stop, Destination, TypeHeader>,
): RouteTable<H, Stop, NoInfer<Destination>, NoInfer<TypeHeader>> {
  const definition = frozenCopy(given);
  const table = readTable(definition);
  let matcher: RouteTable['match'] | undefined;
  let read: MessageReader | undefined;
  const readingOf = (message: PlainMessage): Reading => {
    read ??= messageReader(table.headers);
    return read(contentOf(message));
  };
  const routes: RouteTable<H, Stop, Destination, TypeHeader> = {
    headers: definition.headers,
    definition: definition as unknown as RouteDefinition<HeaderDeclarations, Stop, Destination, TypeHeader>,
    match(headers) {
      matcher ??= tableMatcher(table);
      return matcher(headers);
    },
    matchMessage(message) {
      const { malformed, values } = readingOf(message);
      return malformed ? unmatched(malformed) : routes.match(values);
    },
    readHeaders(message) {
      const { malformed, values } = readingOf(message);
      if (malformed) return { reason: malformed };
      const present = table.headers.filter(({ name }) => values[name] !== undefined);
      const entries = present.map(({ name, list }) => [name, list ? [values[name]].flat() : values[name]]);
      return { headers: Object.fromEntries(entries) as HeaderValues<H> };
    },
  };
  tables.set(routes, table);
  return routes;
}

/** Reads a JSON table from a file's contents. */
export function parseRoutes(json: string | Uint8Array): RouteTable {
  let definition: RouteDefinition;
  try {
    definition = parseJson(Buffer.from(json)) as RouteDefinition;
  } catch (cause) {
    const message = `It cannot be read as JSON (${(cause as Error).message}). Save it as UTF-8, with no comments or trailing commas.`;
    throw new RouteTableError([{ path: 'the table', message }], { cause });
  }
  return defineRoutes(definition);
}

/** Also takes a table that another copy of this library defined, as a bundled routes file does. */
export function tableOf(routes: RouteTable): Table {
  return tables.get(routes) ?? readTable(routes?.definition ?? routes);
}
