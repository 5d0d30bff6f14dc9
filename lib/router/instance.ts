// Makes the parts of one instance of the router Lambda from its asset and its environment. Routing, verifying and
// checking share them.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SQSClient } from '@aws-sdk/client-sqs';
import { createClient } from '../aws/clients';
import { writeLine } from '../aws/emf';
import { type RouterState, StateTable } from '../aws/state-table';
import { TrafficTable } from '../aws/traffic-table';
import { directoryNames } from '../formats/directory';
import { ENVIRONMENT, PACING, ROUTES_MODULE, type RouterSettings, SETTINGS_FILE } from '../formats/settings';
import { defineRoutes } from '../routes/define';
import type { RouteDefinition } from '../routes/types';
import { messageOf, quote } from '../util/text';
import { claimsReader } from './claims';
import { Counter } from './counting/counter';
import { describeRouter, type RouterDescription } from './description';
import type { HoldQueue } from './hold';
import type { ClaimRegistry } from './registrations';
import { Reporter } from './report';
import { Runner, TIMEOUTS } from './runner';
import { StateCache } from './state-cache';

export interface Invocation {
  readonly invokedFunctionArn?: string;
  getRemainingTimeInMillis(): number;
}

export class Instance {
  readonly settings: RouterSettings;
  readonly router: RouterDescription;
  readonly report: Reporter;
  /** The request's signature already covers each body, so the SDK need not hash it again. */
  readonly sqs = createClient(SQSClient, { ...TIMEOUTS, md5: false });
  readonly stateTable: StateTable;
  readonly trafficTable: TrafficTable;
  readonly counter: Counter;
  readonly cache: StateCache;
  readonly holdQueue: HoldQueue;
  /** Nothing, unless the router has `registeredRoutes`. */
  readonly claimsIn: (state: RouterState) => ClaimRegistry | undefined;
  readonly runner: Runner;

  /** From the asset in this directory, and the environment that the construct gave it. */
  constructor(assetDirectory: string) {
    this.settings = JSON.parse(readFileSync(join(assetDirectory, SETTINGS_FILE), 'utf8'));
    const { settings } = this;
    this.router = describeRouter(defineRoutes(withTests(settings, assetDirectory)), settings.destinations, settings);
    this.report = new Reporter(settings.routerName, this.router.table, writeLine);
    const dynamodb = createClient(DynamoDBClient, { timeoutMillis: 2_000, connectMillis: 2_000 });
    this.stateTable = new StateTable(dynamodb, this.variable('stateTable'));
    this.cache = new StateCache(this.stateTable, this.pacing('refreshMillis'), (error) =>
      this.report.warn(`The state table could not be read: ${messageOf(error)}`),
    );
    this.trafficTable = new TrafficTable(dynamodb, this.variable('stateTable'));
    this.counter = new Counter({
      table: this.trafficTable,
      sqs: this.sqs,
      holdQueue: this.variable('holdQueue'),
      pauseMillis: this.pacing('refreshMillis'),
      warn: (message) => this.report.warn(message),
    });
    this.holdQueue = {
      sqs: this.sqs,
      url: this.variable('holdQueue'),
      lambda: { count: (counts) => this.counter.tally.merge(counts) },
    };
    this.claimsIn = this.variable('claimsPath') ? claimsReader(this.router) : () => undefined;
    this.runner = new Runner({
      sqs: this.sqs,
      fifo: settings.fifo,
      topicArn: this.variable('topicArn'),
      unmatchedQueue: this.variable('unmatchedQueue'),
      directoryNames: this.directoryNames(),
      directoryDigest: () => this.cache.state.timeline?.body.directory,
      refreshMillis: this.pacing('refreshMillis'),
      warn: (message) => this.report.warn(message),
    });
  }

  variable(name: keyof typeof ENVIRONMENT): string {
    return process.env[ENVIRONMENT[name]] ?? '';
  }

  pacing(name: keyof typeof PACING): number {
    return Number(process.env[PACING[name].variable] ?? PACING[name].onAws);
  }

  directoryNames(): string[] {
    return directoryNames(this.variable('planParameter'), Number(this.variable('directorySize')));
  }
}

/** Only the functions come from the module. Run here, with another environment, it may give other conditions. */
export function withTests({ definition, tested }: RouterSettings, assetDirectory: string): RouteDefinition {
  if (tested.length === 0) return definition;
  const module: RouteDefinition = require(join(assetDirectory, ROUTES_MODULE)).definition;
  const tests = new Map(module.routes.map(({ name, test }) => [name, test]));
  const missing = tested.find((name) => !tests.get(name));
  if (missing)
    throw new Error(`In Lambda the routes file has no test for ${quote(missing)}. Make it the same everywhere.`);
  const wanted = new Set(tested);
  const routes = definition.routes.map((route) =>
    wanted.has(route.name) && !route.slip ? { ...route, test: tests.get(route.name) } : route,
  );
  return { ...definition, routes };
}
