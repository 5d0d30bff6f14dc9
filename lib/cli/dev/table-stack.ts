import { Annotations, App, Duration, Stack } from 'aws-cdk-lib';
import { IdempotencyTable } from '../../cdk/resources/idempotency-table';
import { ContentRouter } from '../../cdk/router/content-router';
import type { Runtime } from '../../local/runtime';
import { LOCAL_STACK } from '../../operations/deployed/local-stack';
import { tableOf } from '../../routes/define';
import { loadRoutes } from '../../routes/routes-file';
import { destinationsOf } from '../../routes/table';
import { annotationsOf, withOutdir } from './assembly';
import { chooseGroups } from './groups';
import { type Deployment, readRouters } from './routers';

export interface TableOptions {
  readonly fifo?: boolean;
  readonly safetyNet: boolean;
  readonly enveloped?: boolean;
  readonly archive?: boolean;
  readonly discover?: boolean;
}

/** Synthesizes a router for the table in a file, and creates or updates it on the runtime. */
export function deployTable(runtime: Runtime, routesFile: string, options: TableOptions): Promise<Deployment> {
  return withOutdir(async (outdir) => {
    const routes = loadRoutes(routesFile);
    const app = new App({ outdir });
    const stack = new Stack(app, LOCAL_STACK);
    // Here a filter policy applies at once, and alarms are printed.
    for (const id of ['shortSettleTime', 'noAlarmTopic']) Annotations.of(stack).acknowledgeWarning(`sns-router:${id}`);
    const { fifo, safetyNet, enveloped } = options;
    const destinations = Object.fromEntries(
      [...chooseGroups(runtime, destinationsOf(tableOf(routes)))].map(([name, group]) => [
        name,
        { group, rawMessageDelivery: !enveloped },
      ]),
    );
    const settings = {
      routerName: 'dev',
      settleTime: Duration.seconds(0),
      dashboard: false,
      discoverSubscriptions: options.discover,
    };
    const archive = options.archive ? { retention: Duration.days(1) } : undefined;
    new ContentRouter(stack, 'Router', { routes, routesFile, fifo, safetyNet, destinations, archive, ...settings });
    const { tableName } = new IdempotencyTable(stack, 'Idempotency');
    const warnings = annotationsOf(app.synth(), 'warning');
    const deployed = await runtime.deploy(outdir, LOCAL_STACK);
    const idempotencyTable = deployed.resolve(stack.resolve(tableName));
    return { routers: await readRouters(runtime, outdir), warnings, idempotencyTable };
  });
}
