import { readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, Duration, Stack } from 'aws-cdk-lib';
import { CfnRule } from 'aws-cdk-lib/aws-events';
import { buildSync } from 'esbuild';
import { defineRoutes, type RouteDefinition } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { ENVELOPED } from './traffic';

export const STACK = 'Chaos';

export const SAFEGUARDS = ['fresh-history', 'seen-plans', 'drift-delivery'] as const;
export type Safeguard = (typeof SAFEGUARDS)[number];

export interface StackOptions {
  readonly settleMillis: number;
  readonly acknowledgeFirst: boolean;
  readonly archive: boolean;
  readonly without: Safeguard | undefined;
}

/** Answers Lambda at once, which deletes the batch, and only then does the real handler's work. */
const ACKNOWLEDGE_FIRST = `async (event) => {
  setImmediate(() => route(event).catch(() => {}));
  return { batchItemFailures: [] };
}`;

/** Only routing is broken. The drift check still runs the real handler. */
function breakHandler(asset: string, { acknowledgeFirst, without }: StackOptions): void {
  renameSync(join(asset, 'index.js'), join(asset, 'real.js'));
  if (without) {
    const files = { entryPoints: [join(__dirname, 'broken-router.ts')], outfile: join(asset, 'broken.js') };
    buildSync({ ...files, bundle: true, platform: 'node', mainFields: ['module', 'main'] });
  }
  writeFileSync(
    join(asset, 'index.js'),
    `const real = (event) => require('./real.js').handler(event);
const route = ${without ? `require('./broken.js').handlerWithout('${without}')` : 'real'};
const batch = ${acknowledgeFirst ? ACKNOWLEDGE_FIRST : 'route'};
exports.handler = (event) => (event.scheduled ? real : batch)(event);`,
  );
}

/** Writes a cloud assembly, and the table beside it. Gives the table's file. */
export function synthesize(outdir: string, table: RouteDefinition, options: StackOptions): string {
  const app = new App({ outdir });
  new ContentRouter(new Stack(app, STACK), 'Router', {
    routes: defineRoutes(table),
    routerName: 'chaos',
    settleTime: Duration.millis(options.settleMillis),
    destinations: { [ENVELOPED]: { rawMessageDelivery: false } },
    archive: options.archive ? { retention: Duration.days(1) } : undefined,
    alarms: false,
    dashboard: false,
  });
  // The run starts each drift check itself, to scale the minute and to know when a check ends.
  for (const each of app.node.findAll()) if (each instanceof CfnRule) each.scheduleExpression = 'rate(1 day)';
  app.synth();
  const assets = readdirSync(outdir).filter((name) => name.startsWith('asset.'));
  if (options.acknowledgeFirst || options.without)
    for (const asset of assets) breakHandler(join(outdir, asset), options);
  const file = join(outdir, 'routes.json');
  writeFileSync(file, JSON.stringify(table));
  return file;
}
