import type { DestinationSettings } from '../formats/settings';
import { tableOf } from '../routes/define';
import { type MessageReader, messageReader } from '../routes/read-message';
import type { Table } from '../routes/table';
import type { RouteTable } from '../routes/types';

/** All that deciding needs to know of a router. The router Lambda and every command that decides use this one. */
export interface RouterDescription {
  readonly routes: RouteTable;
  readonly table: Table;
  readonly read: MessageReader;
  readonly fifo: boolean;
  readonly discoverSubscriptions: boolean;
  readonly destinations: ReadonlyMap<string, DestinationSettings>;
  /** Today's name for one that a stored message holds. Any other label stays as it is. */
  currentName(label: string): string;
}

/** The settings in the router Lambda's asset have these, and so has the manifest. */
export interface RouterOptions {
  readonly fifo?: boolean | undefined;
  readonly trustLabelledAttributes?: boolean | undefined;
  readonly discoverSubscriptions?: boolean | undefined;
}

export function describeRouter(
  routes: RouteTable,
  destinations: readonly DestinationSettings[],
  options: RouterOptions = {},
): RouterDescription {
  const table = tableOf(routes);
  const renames = new Map(destinations.map(({ name, renamedFrom }) => [renamedFrom, name]));
  return {
    routes,
    table,
    read: messageReader(table.headers, options),
    fifo: options.fifo ?? false,
    discoverSubscriptions: options.discoverSubscriptions ?? false,
    destinations: new Map(destinations.map((destination) => [destination.name, destination])),
    currentName: (label) => renames.get(label) ?? label,
  };
}
