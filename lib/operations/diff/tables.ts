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
import type { Aws } from '../aws';
import { readDeployedTable } from '../deployed-table';
import type { TemplateRouter } from './template-routers';

export interface TableDifference {
  readonly difference: Difference;
  /** Those of the new table. */
  readonly headers: readonly Field[];
}

/** The file's table is compiled as the deployed one is, but for what `overrides` sets. */
export async function diffWithDeployed(
  aws: Aws,
  manifest: Manifest,
  routes: RouteTable,
  overrides: CompileOptions,
  max: number,
): Promise<TableDifference> {
  const [deployed, directory] = await Promise.all([
    readDeployedTable(aws, manifest),
    readDirectory(aws.ssm, manifest.directory),
  ]);
  return compare(
    compiled(deployed, manifest, directory),
    compiled(routes, { ...manifest, ...overrides }, directory),
    max,
  );
}

/** `assets` are those of the new version. Gives the reason where the tables cannot be compared. */
export async function diffRouters(
  aws: Aws,
  manifest: Manifest | undefined,
  [old, now]: readonly [TemplateRouter, TemplateRouter],
  assets: ReadonlyMap<string, string>,
  max: number,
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
  return compare(compiled(deployed, manifest, old.directory), after, max);
}

function compiled(routes: RouteTable, { fifo, bodyFilters }: CompileOptions, directory: Directory): Compilation {
  const unsubscribable = new Set([...directory].flatMap(([name, { kind }]) => (kind === 'topic' ? name : [])));
  return buildCompilation(tableOf(routes), { fifo, bodyFilters, unsubscribable });
}

function compare(before: Compilation, after: Compilation, max: number): TableDifference {
  return { difference: diffTables(before, after, max), headers: after.table.headers };
}
