// Compares a deployed router's table with another, each compiled with its router's props.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { object } from '../../analysis/audit/template';
import { type Difference, diffTables } from '../../analysis/diff/diff';
import { readDirectory } from '../../aws/parameters';
import { buildCompilation, type Compilation, type CompileOptions } from '../../compiler/compilation';
import { type Directory, MANIFEST_VERSION, type Manifest } from '../../formats/directory';
import { type RouterSettings, SETTINGS_FILE } from '../../formats/settings';
import { defineRoutes, tableOf } from '../../routes/define';
import type { Field } from '../../routes/table';
import type { RouteTable } from '../../routes/types';
import { messageOf } from '../../util/text';
import type { Aws } from '../connection/aws';
import { readDeployedTable } from '../deployed/table';
import type { TemplateRouter } from './template-routers';
import { diffTraffic, type TrafficDifference, type TrafficOptions } from './traffic';

export interface TableDifference {
  readonly difference: Difference;
  /** Those of the new table. */
  readonly headers: readonly Field[];
  readonly traffic?: TrafficDifference | undefined;
}

export interface DiffOptions {
  /** Of each list. */
  readonly max: number;
  /** With it, the archived messages of this range go through both tables. */
  readonly traffic?: TrafficOptions | undefined;
}

/** `routes` is compiled as the deployed table is, but for what `overrides` sets. `old` takes the deployed one's place. */
export async function diffWithDeployed(
  aws: Aws,
  manifest: Manifest,
  { old, routes }: { readonly old?: RouteTable | undefined; readonly routes: RouteTable },
  overrides: CompileOptions,
  { max, traffic }: DiffOptions,
): Promise<TableDifference> {
  const [deployed, directory] = await Promise.all([
    old ?? readDeployedTable(aws, manifest),
    readDirectory(aws.ssm, manifest.directory),
  ]);
  const tables = [
    compiled(deployed, manifest, directory),
    compiled(routes, { ...manifest, ...overrides }, directory),
  ] as const;
  return { ...compare(...tables, max), traffic: traffic && (await diffTraffic(aws, manifest, tables, traffic)) };
}

/** `assets` are those of the new version. Gives the reason where the tables cannot be compared. */
export async function diffRouters(
  aws: Aws,
  manifest: Manifest | undefined,
  [old, now]: readonly [TemplateRouter, TemplateRouter],
  assets: ReadonlyMap<string, string>,
  { max, traffic }: DiffOptions,
): Promise<TableDifference | string> {
  if (manifest?.v !== MANIFEST_VERSION) return 'Another release of sns-router deployed it.';
  const folder = assets.get(String(object(now.lambda?.properties.Code).S3Key));
  const file = folder && join(folder, SETTINGS_FILE);
  if (!file || !existsSync(file)) return "The router Lambda's asset is not in the folder.";
  const { definition, tested }: RouterSettings = JSON.parse(readFileSync(file, 'utf8'));
  if (tested.length > 0) return 'It has test functions, and only its file holds their code.';
  const deployed = await readDeployedTable(aws, manifest).catch((error: Error) => messageOf(error.cause));
  if (typeof deployed === 'string') return deployed;
  const after = compiled(defineRoutes(definition), now.manifest, now.directory);
  const tables = [compiled(deployed, manifest, old.directory), after] as const;
  const renames = renamesBetween(old.directory, now.directory);
  return {
    ...compare(...tables, max),
    traffic: traffic && manifest.archive && (await diffTraffic(aws, manifest, tables, traffic, renames)),
  };
}

/** A destination keeps its queue for as long as its first name stays the same. */
function renamesBetween(old: Directory, now: Directory): Map<string, string> {
  const byFirstName = new Map([...now].map(([name, { renamedFrom = name }]) => [renamedFrom, name]));
  return new Map([...old].map(([name, { renamedFrom = name }]) => [name, byFirstName.get(renamedFrom) ?? name]));
}

function compiled(routes: RouteTable, { fifo, bodyFilters }: CompileOptions, directory: Directory): Compilation {
  const unsubscribable = new Set([...directory].flatMap(([name, { kind }]) => (kind === 'topic' ? name : [])));
  return buildCompilation(tableOf(routes), { fifo, bodyFilters, unsubscribable });
}

function compare(before: Compilation, after: Compilation, max: number): TableDifference {
  return { difference: diffTables(before, after, max), headers: after.table.headers };
}
