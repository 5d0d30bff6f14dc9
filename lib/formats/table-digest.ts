// Digests tell tables apart by all that routes, except the code of their `test` functions.

import type { RouteDefinition, RouteTable } from '../routes/types';
import { digest } from '../util/digest';
import { canonicalJson, isObject } from '../util/json';
import type { Manifest } from './directory';

/** The order in which the docs write the keys of a route, a declaration and a condition. */
const USUAL_ORDER = {
  route: ['name', 'when', 'test', 'to', 'drop', 'external', 'continue'],
  inner: ['type', 'values', 'prefix', 'suffix', 'gt', 'gte', 'lt', 'lte', 'not'],
};

/** The same whatever the order of the keys. */
export function tableDigest({ definition }: RouteTable): string {
  return digest(canonicalJson(routingParts(definition)));
}

/** What a manifest says of its table. */
export function manifestDigests(routes: RouteTable): Pick<Manifest, 'table' | 'canonicalTable'> {
  return { table: digest(routingParts(routes.definition)), canonicalTable: tableDigest(routes) };
}

export function isDeployedTable(routes: RouteTable, manifest: Manifest): boolean {
  if (manifest.canonicalTable !== undefined) return tableDigest(routes) === manifest.canonicalTable;

  // The only digest depends on the order of the keys, so the likely orders are tried. A match is still proof.
  const [headers, typeHeader, list] = routingParts(routes.definition);
  const names = Object.keys(manifest.headers);
  const usualHeaders = reorder(headers, [names], USUAL_ORDER.inner);
  const usualRoutes = reorder(list, [USUAL_ORDER.route, names], USUAL_ORDER.inner);
  return [headers, usualHeaders].some((declared) =>
    [list, usualRoutes].some((each) => digest([declared, typeHeader, each]) === manifest.table),
  );
}

function routingParts({ headers, typeHeader, routes }: RouteDefinition): [object, string, object[]] {
  const routing = routes.map((route) => ({ ...route, test: route.test && true, description: undefined }));
  return [headers, typeHeader ?? 'type', routing];
}

/** Sorts the keys of the outer objects by `levels`, and of those below by `rest`. Keys that are not listed go last. */
function reorder(value: unknown, levels: readonly string[][], rest: string[]): unknown {
  if (Array.isArray(value)) return value.map((each) => reorder(each, levels, rest));
  if (!isObject(value)) return value;
  const [order = rest, ...below] = levels;
  const keys = new Set([...order.filter((key) => Object.hasOwn(value, key)), ...Object.keys(value)]);
  return Object.fromEntries([...keys].map((key) => [key, reorder(value[key], below, rest)]));
}
