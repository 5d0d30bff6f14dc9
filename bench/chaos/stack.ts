import { readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, Duration, Stack } from 'aws-cdk-lib';
import { defineRoutes, type RouteDefinition } from '../../lib';
import { ContentRouter } from '../../lib/cdk';
import { ENVELOPED } from './traffic';

export const STACK = 'Chaos';

/** Answers Lambda at once, which deletes the batch, and only then does the real handler's work. */
const ACKNOWLEDGE_FIRST = `const { handler } = require('./real.js');
exports.handler = async (event) => {
  setImmediate(() => handler(event).catch(() => {}));
  return { batchItemFailures: [] };
};`;

export interface StackOptions {
  readonly settleSeconds: number;
  readonly acknowledgeFirst: boolean;
}

/** Writes a cloud assembly, and the table beside it. Gives the table's file. */
export function synthesize(outdir: string, table: RouteDefinition, options: StackOptions): string {
  const app = new App({ outdir });
  new ContentRouter(new Stack(app, STACK), 'Router', {
    routes: defineRoutes(table),
    routerName: 'chaos',
    settleTime: Duration.seconds(options.settleSeconds),
    destinations: { [ENVELOPED]: { rawMessageDelivery: false } },
    alarms: false,
    dashboard: false,
  });
  app.synth();
  for (const asset of readdirSync(outdir).filter((name) => options.acknowledgeFirst && name.startsWith('asset.'))) {
    renameSync(join(outdir, asset, 'index.js'), join(outdir, asset, 'real.js'));
    writeFileSync(join(outdir, asset, 'index.js'), ACKNOWLEDGE_FIRST);
  }
  const file = join(outdir, 'routes.json');
  writeFileSync(file, JSON.stringify(table));
  return file;
}
