// Runs synthesized templates on this machine, behind one endpoint that the real AWS SDK talks to.

import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ENVIRONMENT } from '../formats/settings';
import { mapConcurrently } from '../util/concurrency';
import { quote } from '../util/text';
import { REGION } from './account';
import { apigateway } from './apigateway';
import type { Connection } from './apigateway/connection';
import { cloudformation } from './cloudformation';
import { type Parameters, readStacks } from './cloudformation/assembly';
import { Relocation } from './cloudformation/relocation';
import { type DeployedStack, Stacks } from './cloudformation/stacks';
import { StoredValues, type SuppliedValues } from './cloudformation/stored-values';
import { cloudwatch } from './cloudwatch';
import { Alarms } from './cloudwatch/alarms';
import { Metrics } from './cloudwatch/metrics';
import { dynamodb } from './dynamodb';
import type { AlarmStatus, Faults, OpenSocket, RuntimeEvent } from './events';
import { listen } from './http/server';
import { iam } from './iam';
import { Access, type Credentials } from './iam/access';
import { type LambdaService, lambda } from './lambda';
import { Functions } from './lambda/functions';
import { Quotas } from './quotas';
import { s3 } from './s3';
import { schedules } from './schedules';
import { secrets } from './secrets';
import type { Provider, ServiceContext } from './service';
import { SkippedReaders } from './skipped-readers';
import { sns } from './sns';
import type { Topic } from './sns/topic';
import { sqs } from './sqs';
import type { QueueAliases } from './sqs/actions';
import type { Queue } from './sqs/queue';
import { ssm } from './ssm';
import { sts } from './sts';

export type { AlarmStatus, DeployedStack, Faults, RuntimeEvent };

export interface RuntimeOptions {
  /** Default: any free port. */
  readonly port?: number | undefined;
  /** A message that a function failed is retried within this time, whatever its queue's visibility timeout. */
  readonly maxVisibilitySeconds?: number | undefined;
  /** Default: a second. */
  readonly maxBatchWindowMs?: number | undefined;
  /** In a queue with no dead-letter queue, a message that a function has failed this often is deleted and reported. */
  readonly maxReceives?: number | undefined;
  /** Ends a router's hold this often. By default a pack waits as long as on AWS, unless `idle` is called. */
  readonly holdMs?: number | undefined;
  /** Deploys the rest of a stack that holds resources which cannot run here. By default such a deploy fails. */
  readonly skipUnsupported?: boolean | undefined;
}

export interface Runtime extends Pick<LambdaService, 'attach' | 'pending' | 'stranded' | 'skipDelays' | 'runChecks'> {
  readonly endpoint: string;
  readonly clientConfig: { readonly endpoint: string; readonly region: string; readonly credentials: Credentials };
  readonly metrics: Pick<Metrics, 'sum' | 'clear'>;
  /** By ARN. */
  readonly queues: ReadonlyMap<string, Queue>;
  readonly topics: ReadonlyMap<string, Topic>;
  readonly stacks: Pick<Stacks, 'deployed' | 'skipped'>;
  readonly faults: Faults;
  readonly queueAliases: QueueAliases;
  /** Creates or updates the stack, after the stacks it depends on. A parameter goes to each that declares it. */
  deploy(cdkOutDirectory: string, stackName: string, parameters?: Parameters): Promise<DeployedStack>;
  /** Puts values in Parameter Store and Secrets Manager. */
  supply(values: SuppliedValues): void;
  /** Deletes the items of every table but the routers' own, which hold what they know of their deploys. */
  clearTables(): Promise<void>;
  on(name: 'event', listener: (event: RuntimeEvent) => void): void;
  off(name: 'event', listener: (event: RuntimeEvent) => void): void;
  /** Evaluates every alarm now. */
  alarms(): AlarmStatus[];
  /** The function's result. Rejects with its error. */
  invoke(functionName: string, event?: unknown): Promise<unknown>;
  /** Runs every enabled schedule once, now. Resolves when its functions have ended, however they end. */
  runSchedules(): Promise<void>;
  /** Credentials whose calls are checked against the policies of a template's role. */
  credentialsFor(roleNameOrArn: string): Credentials;
  /** The WebSocket connections that API Gateway holds open, oldest first. */
  sockets(): OpenSocket[];
  /** Drops a socket with no close frame. If `halfOpen`, only the client notices: posts to it succeed, and vanish. */
  cutSocket(connectionId: string, options?: { readonly halfOpen?: boolean }): void;
  /** Resolves once every queue that feeds a function is empty and no invocation runs. It ends the routers' holds. */
  idle(): Promise<void>;
  close(): Promise<void>;
}

export async function startRuntime({
  port = 0,
  skipUnsupported = false,
  ...limits
}: RuntimeOptions = {}): Promise<Runtime> {
  const events = new EventEmitter().setMaxListeners(0);
  const emit = (event: RuntimeEvent) => events.emit('event', event);
  const server = await listen(port);
  const { endpoint } = server;
  const access = new Access(emit);
  const context: ServiceContext = {
    endpoint,
    emit,
    access,
    metrics: new Metrics(),
    faults: {},
    skippedReaders: new SkippedReaders(emit),
  };

  // The resources that are used outside the service that creates them.
  const [queues, topics, functions] = [new Map<string, Queue>(), new Map<string, Topic>(), new Functions()];
  const queueAliases: QueueAliases = new Map();
  const connections = new Map<string, Connection>();
  const alarms = new Alarms({ ...context, queues, topics });
  const providers = new Map<string, Provider>();
  const [parameterStore, secretsManager, tables] = [ssm(context), secrets(context), dynamodb(context)];
  const stored = new StoredValues(parameterStore, secretsManager);
  const stacks = new Stacks(providers, context.faults, new Relocation(endpoint), stored, skipUnsupported);
  const scheduler = schedules({ ...context, queues, topics, functions });
  const compute = lambda({ ...context, ...limits, queues, topics, functions, attached: new Map() });
  // They close in this order: what starts work comes before what it uses.
  const services = [
    apigateway({ ...context, functions }, connections),
    scheduler,
    cloudwatch(alarms, context.access),
    compute,
    sns({ ...context, queues, topics, functions }),
    sqs({ ...context, queues }, queueAliases),
    parameterStore,
    secretsManager,
    s3(context),
    tables,
    iam(context),
    sts(),
    cloudformation(context, stacks),
  ];
  for (const [type, provider] of services.flatMap(({ resources = {} }) => Object.entries(resources)))
    providers.set(type, provider);
  server.serve({ ...context, services, functions, quotas: new Quotas() });

  let deployments: Promise<unknown> = Promise.resolve();
  let closing: Promise<void> | undefined;

  return {
    endpoint,
    clientConfig: { endpoint, region: REGION, credentials: { accessKeyId: 'test', secretAccessKey: 'test' } },
    metrics: context.metrics,
    faults: context.faults,
    queues,
    topics,
    stacks,
    attach: compute.attach,
    pending: compute.pending,
    stranded: compute.stranded,
    skipDelays: compute.skipDelays,
    runChecks: compute.runChecks,
    queueAliases,
    supply: (values) => stored.supply(values),
    clearTables() {
      const environments = [...functions.values()].map(({ version }) => version.env);
      return tables.clear(environments.map((env) => env[ENVIRONMENT.holdQueue] && env[ENVIRONMENT.stateTable]));
    },
    on: (name, listener) => events.on(name, listener),
    off: (name, listener) => events.off(name, listener),
    alarms: () => alarms.evaluate(),
    runSchedules: scheduler.runAll,
    credentialsFor: (role) => access.credentialsFor(access.role(role)),
    sockets: () => [...connections.values()].map(({ info }) => info),

    cutSocket(connectionId, { halfOpen = false } = {}) {
      const connection = connections.get(connectionId);
      if (!connection) throw new Error(`No open socket has the id ${quote(connectionId)}.`);
      connection.cut(halfOpen);
    },

    async deploy(directory, stackName, parameters = {}) {
      if (closing) throw new Error('The local runtime is closed.');
      const artifacts = readStacks(directory, stackName, parameters);
      const deployment = deployments.then(() => mapConcurrently(artifacts, 1, (each) => stacks.deploy(each)));
      deployments = deployment.catch(() => {});
      return (await deployment).at(-1) as DeployedStack;
    },

    async invoke(functionName, event) {
      const { result = null, error } = await functions.find(functionName).invoke(event);
      if (error !== undefined) throw new Error(`The function ${functionName} failed: ${error}`);
      return result;
    },

    async idle() {
      while (!closing && services.some((service) => service.busy?.())) {
        compute.endHolds();
        await compute.invocationsEnded();
        await sleep(5);
      }
    },

    close() {
      closing ??= deployments.then(async () => {
        for (const service of services) await service.close?.();
        await server.close();
      });
      return closing;
    },
  };
}
