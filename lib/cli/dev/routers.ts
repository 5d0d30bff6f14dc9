// The routers that `dev` has deployed, read from the stacks' outputs as the other commands read them.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DescribeStacksCommand, type Stack } from '@aws-sdk/client-cloudformation';
import { type AssemblyStack, readAssembly, readAssets } from '../../aws/cloud-assembly';
import { readDirectory } from '../../aws/parameters';
import { type Manifest, queueUrlsOf } from '../../formats/directory';
import { type RouterSettings, SETTINGS_FILE } from '../../formats/settings';
import type { Runtime } from '../../local/runtime';
import { connect } from '../../operations/connection/aws';
import { manifestsOf } from '../../operations/deployed/find-router';
import { withTests } from '../../router/instance';
import { defineRoutes } from '../../routes/define';
import type { RouteTable } from '../../routes/types';

export interface DevRouter {
  readonly manifest: Manifest;
  readonly stack: string;
  /** URLs by destination. */
  readonly queues: Readonly<Record<string, string>>;
  /** Set if it has `test` functions, or a route whose messages reach no queue of the router. */
  readonly routes: RouteTable | undefined;
}

export interface Deployment {
  readonly routers: readonly DevRouter[];
  readonly warnings: readonly string[];
  readonly idempotencyTable?: string | undefined;
}

export async function readRouters({ endpoint }: Runtime, outdir: string): Promise<DevRouter[]> {
  const aws = connect({ endpoint });
  const { Stacks = [] } = await aws.cloudformation.send(new DescribeStacksCommand({}));
  const withNested = (stack: Stack): Stack[] => [
    stack,
    ...Stacks.filter(({ ParentId }) => ParentId === stack.StackId).flatMap(withNested),
  ];
  const routers = readAssembly(outdir).flatMap((stack) =>
    Stacks.filter(({ StackName }) => StackName === stack.name)
      .flatMap(withNested)
      .flatMap((each) => manifestsOf(each).map((manifest) => ({ manifest, name: each.StackName ?? '' })))
      .map(async ({ manifest, name }) => {
        const directory = await readDirectory(aws.ssm, manifest.directory);
        const queues = Object.fromEntries(queueUrlsOf(directory));
        return { manifest, stack: name, queues, routes: routesOf(stack, manifest) };
      }),
  );
  return Promise.all(routers);
}

/** Lets GetQueueUrl take a destination's name, and `unmatched`. */
export function nameQueues({ queueAliases }: Runtime, routers: readonly DevRouter[]): void {
  queueAliases.clear();
  for (const { manifest, queues } of routers) {
    for (const [name, url] of Object.entries({ unmatched: manifest.unmatched, ...queues })) {
      for (const alias of url.endsWith('.fifo') ? [name, `${name}.fifo`] : [name])
        queueAliases.set(alias, [...new Set(queueAliases.get(alias)).add(url)]);
    }
  }
}

/** The table is in the asset of the router Lambda. */
function routesOf({ templateFile }: AssemblyStack, { routerName }: Manifest): RouteTable | undefined {
  for (const asset of readAssets(templateFile).values()) {
    const file = join(asset, SETTINGS_FILE);
    if (!existsSync(join(asset, 'verifier.js')) || !existsSync(file)) continue;
    const settings: RouterSettings = JSON.parse(readFileSync(file, 'utf8'));
    const isNeeded = settings.tested.length > 0 || settings.definition.routes.some(reachesNoQueue);
    if (settings.routerName === routerName && isNeeded) return defineRoutes(withTests(settings, asset));
  }
  return undefined;
}

/** No event of a queue shows what became of such a route's messages. */
export function reachesNoQueue({ external, split }: RouterSettings['definition']['routes'][number]): boolean {
  return Boolean(external || split);
}
