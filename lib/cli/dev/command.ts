import { type Command, Option } from 'commander';
import { checkCdkIsInstalled } from '../../aws/cdk-peer';
import { type RunningConsole, startConsole } from '../../console/server';
import type { Manifest } from '../../formats/directory';
import type { Parameters } from '../../local/cloudformation/assembly';
import type { SuppliedValues } from '../../local/cloudformation/stored-values';
import { loopbackEnvironment } from '../../local/environment';
import { type Runtime, startRuntime } from '../../local/runtime';
import { numberParser } from '../options/parsers';
import { print, printError, printJson } from '../terminal/output';
import { interrupted } from '../terminal/progress';
import { eventFormatter } from './events';
import { addParameter } from './parameters';
import { type Deployment, nameQueues } from './routers';
import { printSummary } from './summary';
import type { TableOptions } from './table-stack';
import { watchTable } from './watch';

interface Options extends TableOptions, SuppliedValues {
  readonly app?: string;
  readonly parameters?: Parameters;
  readonly port: number;
  readonly json?: boolean;
}

const DEFAULT_PORT = 4588;
const HOLD_MS = 250;
/** The local runtime shows every message to a short poll. */
const NO_WAITS = { pollSeconds: 0 };

export function register(program: Command): void {
  const app = new Option('--app <command>', 'run every stack of this CDK app, instead of a table');
  program
    .command('dev')
    .description('run a router for a table, or a whole CDK app, on this machine, and show the path of each message')
    .argument('[file]', 'route table (.ts, .js or .json, or routes.ts#NAME); reloaded when you save it')
    .addOption(app.conflicts(['fifo', 'safetyNet', 'enveloped', 'archive', 'discover']))
    .option('--parameters <name=value>', "a value for a parameter of the app's stacks; repeatable", addParameter)
    .option('--ssm <name=value>', 'a value in Parameter Store that the app reads; repeatable', addParameter)
    .option('--secrets <name=value>', 'a value in Secrets Manager that the app reads; repeatable', addParameter)
    .option('--port <number>', 'port on 127.0.0.1; 0 picks a free port', numberParser(0, 65_535), DEFAULT_PORT)
    .option('--fifo', 'use a FIFO topic and queues')
    .option('--no-safety-net', 'turn the safety net off, as the prop safetyNet: false does')
    .option('--enveloped', "deliver in SNS's JSON envelope, as rawMessageDelivery: false does")
    .option('--discover', "do not park what other subscriptions' filters take, as discoverSubscriptions does")
    .option('--archive', 'keep every message for find and replay, as the prop archive does')
    .option('--json', 'print one JSON object per line')
    .addHelpText(
      'after',
      "\nExample:\n  sns-router dev routes.ts --port 4588\n  sns-router dev --app 'npx tsx bin/app.ts'",
    )
    .action(dev);
}

async function dev(file: string | undefined, options: Options): Promise<void> {
  const deploy = deployer(file, options);
  // Validating the template would add seconds to each save.
  Object.assign(process.env, loopbackEnvironment(), { CDK_VALIDATION: 'false' });
  delete process.env.AWS_PROFILE;
  const skipUnsupported = options.app !== undefined;
  const runtime = await startRuntime({ port: options.port, skipUnsupported, holdMs: HOLD_MS }).catch(
    (error: NodeJS.ErrnoException) => {
      if (!error.code) throw error;
      throw new Error(`Cannot listen on port ${options.port} (${error.code}). Choose another with --port.`);
    },
  );
  let format: ReturnType<typeof eventFormatter> | undefined;
  runtime.on('event', (event) => {
    for (const { json, text } of format?.(event) ?? []) options.json ? printJson(json) : print(text);
  });
  let routers: Deployment['routers'] = [];
  let page: RunningConsole | undefined;
  const show = (deployment: Deployment, event?: 'updated'): void => {
    routers = deployment.routers;
    nameQueues(runtime, deployment.routers);
    format = eventFormatter(deployment.routers);
    printSummary(runtime, { ...deployment, consoleUrl: page?.url }, options.json, event);
  };
  let unwatch: (() => void) | undefined;
  try {
    runtime.supply(options);
    const checked = (): Promise<Deployment> => deploy(runtime).finally(runtime.runChecks);
    const first = await checked();
    const tableOf = ({ table }: Manifest) => {
      const routes = routers.find(({ manifest }) => manifest.table === table)?.routes;
      return routes && { routes, file: file ?? 'routes.ts' };
    };
    const stacks = [...new Set(first.routers.map(({ stack }) => stack))].map((stack) => ({ stack }));
    const aws = { endpoint: runtime.endpoint };
    if (stacks.length > 0)
      page = await startConsole({ aws, stacks, tableOf, waits: NO_WAITS, allowRepairs: true, port: 0 });
    if (file !== undefined) unwatch = watchTable(file, async () => show(await checked(), 'updated'));
    const stopped = interrupted();
    show(first);
    if (options.app) printError('dev does not watch an app, so restart it after a change.');
    await stopped;
  } finally {
    unwatch?.();
    await page?.close();
    await runtime.close();
  }
}

function deployer(file: string | undefined, options: Options): (runtime: Runtime) => Promise<Deployment> {
  const { app, parameters } = options;
  if (parameters && !app) throw new Error('--parameters is for the stacks of --app. Leave it out.');
  // Loaded here, as `--help` loads every command, and must work without the CDK.
  checkCdkIsInstalled('dev');
  const { deployApp } = require('./app') as typeof import('./app');
  const { deployTable } = require('./table-stack') as typeof import('./table-stack');
  if (app && file === undefined) return (runtime) => deployApp(runtime, app, parameters);
  if (file !== undefined && app === undefined) return (runtime) => deployTable(runtime, file, options);
  throw new Error("Give either a route table, or a CDK app as in --app 'npx tsx bin/app.ts'.");
}
