// Runs synthesized templates on this machine, behind one endpoint that the real AWS SDK talks to.

import { EventEmitter } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { quote } from '../util/text';
import { REGION } from './account';
import { apigateway } from './apigateway';
import { Cloud } from './cloud';
import { cloudformation } from './cloudformation';
import { type Parameters, readStacks } from './cloudformation/assembly';
import type { DeployedStack } from './cloudformation/stacks';
import { cloudwatch } from './cloudwatch';
import type { Metrics } from './cloudwatch/metrics';
import { dynamodb } from './dynamodb';
import type { AlarmStatus, Faults, OpenSocket, RuntimeEvent } from './events';
import { listen } from './http/server';
import { iam } from './iam';
import type { Credentials } from './iam/access';
import { lambda } from './lambda';
import { findFunction } from './lambda/function';
import { schedules } from './schedules';
import type { Service } from './service';
import { sns } from './sns';
import { sqs } from './sqs';
import { ssm } from './ssm';

export type { AlarmStatus, DeployedStack, Faults, RuntimeEvent };

/** They close in this order: what starts work comes before what it uses. */
const SERVICES: readonly ((cloud: Cloud) => Service)[] = [
  apigateway,
  schedules,
  cloudwatch,
  lambda,
  sns,
  sqs,
  ssm,
  dynamodb,
  iam,
  cloudformation,
];

export interface RuntimeOptions {
  /** Default: any free port. */
  readonly port?: number | undefined;
  /** A message that a function failed comes round again within this time, whatever its queue's visibility. */
  readonly maxVisibilitySeconds?: number | undefined;
}

export interface Runtime {
  readonly endpoint: string;
  readonly clientConfig: { readonly endpoint: string; readonly region: string; readonly credentials: Credentials };
  readonly metrics: Pick<Metrics, 'sum'>;
  readonly faults: Faults;
  /** Creates or updates the stack, after the stacks it depends on. A parameter goes to each that declares it. */
  deploy(cdkOutDirectory: string, stackName: string, parameters?: Parameters): Promise<DeployedStack>;
  on(name: 'event', listener: (event: RuntimeEvent) => void): void;
  off(name: 'event', listener: (event: RuntimeEvent) => void): void;
  /** Evaluates every alarm now. */
  alarms(): AlarmStatus[];
  /** The function's result. Rejects with its error. */
  invoke(functionName: string, event?: unknown): Promise<unknown>;
  /** Credentials whose calls are checked against the policies of a template's role. */
  credentialsFor(roleNameOrArn: string): Credentials;
  /** The WebSocket connections that API Gateway holds open, oldest first. */
  sockets(): OpenSocket[];
  /** Drops a socket with no close frame. If `halfOpen`, only the client notices: posts to it succeed, and vanish. */
  cutSocket(connectionId: string, options?: { readonly halfOpen?: boolean }): void;
  /** Resolves once every queue that feeds a function is empty and no invocation runs. */
  idle(): Promise<void>;
  close(): Promise<void>;
}

export async function startRuntime({ port = 0, maxVisibilitySeconds }: RuntimeOptions = {}): Promise<Runtime> {
  const events = new EventEmitter().setMaxListeners(0);
  const cloud = new Cloud((event) => events.emit('event', event), maxVisibilitySeconds);
  const services = SERVICES.map((service) => service(cloud));
  const providers = new Map(services.flatMap((service) => Object.entries(service.resources ?? {})));
  const server = await listen(cloud, services, port);
  const { endpoint } = server;
  cloud.endpoint = endpoint;

  let deployments: Promise<unknown> = Promise.resolve();
  let closing: Promise<void> | undefined;
  const busy = () =>
    [...cloud.mappings].some(({ idle }) => !idle) || [...cloud.functions.values()].some(({ running }) => running > 0);

  return {
    endpoint,
    clientConfig: { endpoint, region: REGION, credentials: { accessKeyId: 'test', secretAccessKey: 'test' } },
    metrics: cloud.metrics,
    faults: cloud.faults,
    on: (name, listener) => events.on(name, listener),
    off: (name, listener) => events.off(name, listener),
    alarms: () => cloud.alarms.evaluate(),
    credentialsFor: (role) => cloud.access.credentialsFor(cloud.access.role(role)),
    sockets: () => [...cloud.sockets.values()].map(({ described }) => described),

    cutSocket(connectionId, { halfOpen = false } = {}) {
      const connection = cloud.sockets.get(connectionId);
      if (!connection) throw new Error(`No open socket has the id ${quote(connectionId)}.`);
      connection.cut(halfOpen);
    },

    async deploy(directory, stackName, parameters = {}) {
      if (closing) throw new Error('The local runtime is closed.');
      const artifacts = readStacks(directory, stackName, parameters);
      const deployment = deployments.then(async () => {
        let last: DeployedStack | undefined;
        for (const artifact of artifacts) last = await cloud.stacks.deploy(artifact, providers);
        return last as DeployedStack;
      });
      deployments = deployment.catch(() => {});
      return deployment;
    },

    async invoke(functionName, event) {
      const { result = null, error } = await findFunction(cloud, functionName).invoke(event);
      if (error !== undefined) throw new Error(`The function ${functionName} failed: ${error}`);
      return result;
    },

    async idle() {
      while (!closing && busy()) await sleep(10);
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
