import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { App, Duration, Stack } from 'aws-cdk-lib';
import { ContentRouter } from '../cdk/content-router';
import type { Runtime } from '../local/runtime';
import { tableOf } from '../routes/define';
import { loadRoutes } from '../routes/routes-file';
import { destinationsOf } from '../routes/table';

const DEV_STACK = 'Dev';

export interface DevOptions {
  readonly fifo?: boolean;
  readonly safetyNet: boolean;
}

export interface DevStack {
  readonly topicArn: string;
  readonly queues: Readonly<Record<string, string>>;
  readonly unmatched: string;
  readonly typeHeader: string;
  readonly warnings: readonly string[];
}

/** Synthesizes a router for the table in a file, and creates or updates it on the runtime. */
export async function deployDevStack(runtime: Runtime, file: string, options: DevOptions): Promise<DevStack> {
  const routes = loadRoutes(file);
  const outdir = mkdtempSync(join(tmpdir(), 'sns-router-dev-'));
  try {
    const app = new App({ outdir });
    const stack = new Stack(app, DEV_STACK);
    const { fifo, safetyNet } = options;
    const settings = { routerName: 'dev', settleTime: Duration.seconds(0), dashboard: false };
    const router = new ContentRouter(stack, 'Router', { routes, routesFile: file, fifo, safetyNet, ...settings });
    const { messages } = app.synth().getStackByName(DEV_STACK);
    const deployed = await runtime.deploy(outdir, DEV_STACK);
    const resolve = (token: string): string => deployed.resolve(stack.resolve(token));
    const table = tableOf(routes);
    return {
      topicArn: resolve(router.topic.topicArn),
      queues: Object.fromEntries(destinationsOf(table).map((name) => [name, resolve(router.queue(name).queueUrl)])),
      unmatched: resolve(router.unmatchedQueue.queueUrl),
      typeHeader: table.typeHeader,
      warnings: messages.filter(({ level }) => level === 'warning').map(({ entry }) => String(entry.data)),
    };
  } finally {
    rmSync(outdir, { recursive: true, force: true });
  }
}
