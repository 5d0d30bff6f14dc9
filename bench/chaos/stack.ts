import { readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, Duration, Stack } from 'aws-cdk-lib';
import { CfnRule } from 'aws-cdk-lib/aws-events';
import { CfnEventSourceMapping } from 'aws-cdk-lib/aws-lambda';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { buildSync } from 'esbuild';
import { defineRoutes, type RouteDefinition } from '../../lib';
import { ContentRouter, RegisteredRoute } from '../../lib/cdk';
import type { Runtime } from '../../lib/local/runtime';
import type { Queue as LocalQueue } from '../../lib/local/sqs/queue';
import { CLAIMED, ENVELOPED, TOPIC } from './table';
import { BACKLOG_RUN } from './traffic';

export const STACK = 'Chaos';

const CLAIMS_PATH = '/chaos/claims';
/** The queues that are not the router's, with their names on SQS. */
const OWN_QUEUES = { [CLAIMED]: 'quotes-team', [TOPIC]: 'partner-inbox' };

export const SAFEGUARDS = ['fresh-history', 'seen-plans', 'drift-delivery', 'group-order'] as const;
export type Safeguard = (typeof SAFEGUARDS)[number];

export interface StackOptions {
  readonly messages: number;
  readonly settleMillis: number;
  readonly fifo: boolean;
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
  const stack = new Stack(app, STACK);
  const fifo = options.fifo || undefined;
  const queueFor = (place: keyof typeof OWN_QUEUES): Queue =>
    new Queue(stack, OWN_QUEUES[place], { fifo, queueName: OWN_QUEUES[place] + (fifo ? '.fifo' : '') });
  const topic = new Topic(stack, 'Partner', { fifo });
  topic.addSubscription(new SqsSubscription(queueFor(TOPIC), { rawMessageDelivery: true }));
  new RegisteredRoute(stack, 'Quotes', {
    path: CLAIMS_PATH,
    headers: { type: 'string' },
    when: { type: 'quote' },
    queue: queueFor(CLAIMED),
    priority: 10,
  });
  new ContentRouter(stack, 'Router', {
    fifo,
    registeredRoutes: { path: CLAIMS_PATH },
    routes: defineRoutes(table),
    routerName: 'chaos',
    settleTime: Duration.millis(options.settleMillis),
    destinations: { [ENVELOPED]: { rawMessageDelivery: false }, [TOPIC]: { topic } },
    archive: options.archive ? { retention: Duration.days(1) } : undefined,
    alarms: false,
    dashboard: false,
  });
  // The run starts each drift check itself, to scale the minute and to know when a check ends.
  for (const each of app.node.findAll()) if (each instanceof CfnRule) each.scheduleExpression = 'rate(1 day)';
  for (const each of app.node.findAll()) {
    if (!(each instanceof CfnEventSourceMapping)) continue;
    // A FIFO router that splits takes one message at a time, which would leave the order within a batch untested.
    if (fifo) each.batchSize = 10;
    // With batches of ten, the SDK's calls would take most of a long run's time.
    else if (options.messages > BACKLOG_RUN) Object.assign(each, { batchSize: 100, maximumBatchingWindowInSeconds: 1 });
  }
  app.synth();
  const assets = readdirSync(outdir).filter((name) => name.startsWith('asset.'));
  if (options.acknowledgeFirst || options.without)
    for (const asset of assets) breakHandler(join(outdir, asset), options);
  const file = join(outdir, 'routes.json');
  writeFileSync(file, JSON.stringify(table));
  return file;
}

export function ownQueues({ queues }: Runtime): [place: string, queue: LocalQueue][] {
  return Object.entries(OWN_QUEUES).map(([place, name]) => [
    place,
    [...queues.values()].find((queue) => queue.name.startsWith(name)) as LocalQueue,
  ]);
}
