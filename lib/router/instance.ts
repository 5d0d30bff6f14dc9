// What one instance of the router Lambda has, whether it routes, verifies or checks.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SQSClient } from '@aws-sdk/client-sqs';
import { createClient } from '../aws/clients';
import { writeLine } from '../aws/emf';
import { type RouterState, StateTable } from '../aws/state-table';
import { TrafficTable } from '../aws/traffic-table';
import type { Claims } from '../formats/claim';
import { type Directory, directoryNames } from '../formats/directory';
import { ENVIRONMENT, PACING, ROUTES_MODULE, type RouterSettings, SETTINGS_FILE } from '../formats/settings';
import { defineRoutes } from '../routes/define';
import type { RouteDefinition } from '../routes/types';
import { messageOf, quote } from '../util/text';
import type { Job } from './action';
import { claimRegistry } from './claims';
import { Counter } from './counting/counter';
import { describeRouter, type RouterDescription } from './description';
import { execute, executeInOrder, Results } from './execute';
import { type Hold, holdQueue } from './hold';
import { type ClaimRegistry, UNKNOWN_CLAIMS } from './registrations';
import { Reporter } from './report';
import type { CircuitBreaker } from './senders/circuit-breaker';
import { StateCache } from './state-cache';
import { directoryTargets, type Transports } from './targets';

/** Without a limit, one connection that hangs would use up the whole invocation. */
const TIMEOUTS = { timeoutMillis: 8_000, connectMillis: 2_000 };
/** Claims that were read longer ago are not used: a team may have withdrawn one. A check is late by then. */
const CLAIMS_MILLIS = 150_000;
/** A check that is this late raises its alarm. */
export const LATE_MILLIS = 10 * 60_000;
/** Of an invocation, for parking and holding once the sends have ended. */
const RESERVE_MILLIS = 10_000;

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
  readonly hold: Hold;
  private directory: { readonly entries: Directory; readonly digest?: string | undefined } = { entries: new Map() };
  private quietUntil = 0;
  private directoryTriedAt = -Infinity;
  private readonly registries = new WeakMap<Claims, ClaimRegistry>();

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
    this.hold = holdQueue(this.sqs, this.variable('holdQueue'), {
      count: (counts) => this.counter.tally.merge(counts),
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

  /** A check that never runs cannot say so. The instances that route do, once a minute each. */
  watchCheck({ timeline }: RouterState): void {
    const [now, checkedAt = Infinity] = [Date.now(), timeline?.mark.checkedAt];
    if (now - checkedAt < LATE_MILLIS || now < this.quietUntil) return;
    this.quietUntil = now + 60_000;
    this.report.error(
      { DriftCheckFailed: 1 },
      `The drift check has recorded nothing since ${new Date(checkedAt).toISOString()}.`,
    );
  }

  claimsIn({ claims }: RouterState): ClaimRegistry | undefined {
    if (!this.variable('claimsPath')) return undefined;
    if (!claims || Date.now() - claims.mark.checkedAt > CLAIMS_MILLIS) return UNKNOWN_CLAIMS;
    const registry = this.registries.get(claims.body) ?? claimRegistry(this.router, claims.body.active);
    this.registries.set(claims.body, registry);
    return registry;
  }

  /** Runs the jobs that have actions. On a FIFO router, a group stops at its first failure. */
  async run(jobs: readonly Job[], breaker: CircuitBreaker, invocation?: Invocation): Promise<Results> {
    const active = jobs.filter(({ actions }) => actions.some(({ kind }) => kind !== 'hold'));
    if (active.length === 0) return new Results();
    breaker.deadline = Date.now() + (invocation?.getRemainingTimeInMillis() ?? Infinity) - RESERVE_MILLIS;
    const { fifo } = this.settings;
    const transports: Transports = {
      sqs: this.sqs,
      topicArn: this.variable('topicArn'),
      topicSender(topicArn) {
        const { topicSender, sharedClient } = require('./senders/topic') as typeof import('./senders/topic');
        return topicSender((region) => sharedClient({ ...TIMEOUTS, region }), topicArn);
      },
    };
    const directory = await this.directoryFor(active);
    const targets = directoryTargets(transports, this.variable('unmatchedQueue'), directory, {
      breaker,
      retriesWhole: fifo,
    });
    return (fifo ? executeInOrder : execute)(active, targets);
  }

  /** Reads it if it lacks a destination, or if the check has seen it change. If that fails, so do only some sends. */
  private async directoryFor(jobs: readonly Job[]): Promise<Directory> {
    const { entries } = this.directory;
    const names = jobs.flatMap(({ actions }) =>
      actions.flatMap((action) => ('destination' in action && !('queue' in action) ? action.destination : [])),
    );
    const digest = this.cache.state.timeline?.body.directory;
    const outdated = names.some((name) => !entries.has(name) || digest !== this.directory.digest);
    if (!outdated || Date.now() - this.directoryTriedAt < this.pacing('refreshMillis')) return entries;
    this.directoryTriedAt = Date.now();
    try {
      const { loadDirectory } = require('./load-directory') as typeof import('./load-directory');
      this.directory = { entries: await loadDirectory(this.directoryNames()), digest };
    } catch (error) {
      this.report.warn(`The directory could not be read: ${messageOf(error)}`);
    }
    return this.directory.entries;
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
