import type { Manifest } from '../../formats/directory';
import { tableDigest } from '../../formats/table-digest';
import type { RouteTable } from '../../routes/types';

export interface TableOptions {
  /** In place of the deployed table. */
  readonly table?: { readonly routes: RouteTable; readonly file: string } | undefined;
  readonly dryRun?: boolean | undefined;
  /** Allows a table that is not the deployed one. */
  readonly force?: boolean | undefined;
  /** Hears what a person should know, as soon as it is known. */
  onWarning?(sentence: string): void;
}

/** Returns whether the table differs from the deployed one. Throws if it does, unless the options allow that. */
export function checkTable(manifest: Manifest, { table, dryRun, force, onWarning }: TableOptions): boolean {
  if (!table || tableDigest(table.routes) === manifest.table) return false;
  const what = `${table.file} is not the table that is deployed.`;
  if (!dryRun && !force) throw new Error(`${what} Deploy it first, or add --force to route these messages by it.`);
  onWarning?.(`warning: ${what}`);
  return true;
}
