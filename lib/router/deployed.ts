import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SQSClient } from '@aws-sdk/client-sqs';
import { SSMClient } from '@aws-sdk/client-ssm';
import type { SQSEvent } from 'aws-lambda';
import { createClient } from '../aws/clients';
import { writeLine } from '../aws/emf';
import { readDirectory } from '../aws/parameters';
import { groupDirectoryName, queueUrlsOf } from '../formats/directory';
import { FALLBACK } from '../formats/plan-parameter';
import { claimsRecordName, ENVIRONMENT, ROUTES_MODULE, type RouterSettings, SETTINGS_FILE } from '../formats/settings';
import { tableReply } from '../formats/table-reply';
import { defineRoutes, tableOf } from '../routes/define';
import type { RouteDefinition } from '../routes/types';
import { messageOf, quote } from '../util/text';
import { DriftReporter } from './drift/report';
import { FreshHistory } from './fresh-history';
import { type RouterHandler, routerHandler } from './handler';
import { PlanReader } from './plan-reader';

/** Without a limit, one connection that hangs would use up the whole invocation. */
const TIMEOUTS = { timeoutMillis: 8_000, connectMillis: 2_000 };

/** The schedule's event and `TABLE_REQUEST` have `Records`, so that an instance that knows neither sees an empty batch. */
type RouterEvent = SQSEvent & { readonly scheduled?: boolean; readonly describe?: boolean };

/** The handler for the asset in this directory, and the environment that the construct gave it. */
export function deployedHandler(assetDirectory: string): RouterHandler {
  const settings: RouterSettings = JSON.parse(readFileSync(join(assetDirectory, SETTINGS_FILE), 'utf8'));
  const routes = defineRoutes(withTests(settings, assetDirectory));
  const variable = (name: keyof typeof ENVIRONMENT): string => process.env[ENVIRONMENT[name]] ?? '';
  // The account's other programs share the quota, and many instances can start at once.
  const ssm = createClient(SSMClient, { maxAttempts: 7, ...TIMEOUTS });
  const liveParameter = variable('liveParameter');
  const claimsRecord = variable('claimsPath') ? claimsRecordName(liveParameter) : undefined;
  const reader = new PlanReader(ssm, {
    ...settings,
    plan: variable('planParameter'),
    live: liveParameter,
    claimsRecord,
  });
  const grouped = Array.from({ length: Number(variable('groupDirectories')) }, (_, at) =>
    groupDirectoryName(variable('planParameter'), at),
  );
  const directory = (): ReturnType<typeof readDirectory> =>
    readDirectory(ssm, [...variable('directoryParameters').split(',').filter(Boolean), ...grouped]);
  const drift = new DriftReporter(settings.routerName, writeLine);
  const discoveryRate = Number(variable('discoveryRate')) || undefined;
  const discovery = discoveryRate
    ? new (require('./discovery/reader') as typeof import('./discovery/reader')).DiscoveryReader(
        ssm,
        liveParameter,
        tableOf(routes),
      )
    : undefined;
  const history = new FreshHistory(reader, settings, Number(variable('refreshMillis')), discovery);
  const claims = claimsRecord
    ? (require('./claims/deployed') as typeof import('./claims/deployed')).deployedClaims({
        settings,
        table: tableOf(routes),
        ssm,
        reader,
        history,
        directory,
        variable,
      })
    : undefined;
  const location = { bucket: variable('archiveBucket'), prefix: variable('archivePrefix') };
  const archive = location.bucket
    ? (require('./archive') as typeof import('./archive')).archiver(location, settings.routerName, routes, writeLine)
    : undefined;

  const route = routerHandler(settings, routes, {
    sqs: createClient(SQSClient, TIMEOUTS),
    topicArn: variable('topicArn'),
    topicSender(topicArn) {
      const { topicSender, sharedClient } = require('./senders/topic') as typeof import('./senders/topic');
      return topicSender((region) => sharedClient({ ...TIMEOUTS, region }), topicArn);
    },
    unmatchedUrl: variable('unmatchedQueue'),
    history: claims?.cache ?? history,
    claims: claims && (async () => claims.cache.registry),
    directory,
    archive,
    log: writeLine,
  });

  async function check(): Promise<void> {
    // In a bundle of its own, so that an instance that only routes never loads the SNS client.
    const { checkDrift } = require('./drift/check') as typeof import('./drift/check');
    const queueUrls = queueUrlsOf(await directory());
    queueUrls.set(FALLBACK, variable('fallbackQueue'));
    return checkDrift({
      settings,
      ssm,
      reader,
      topicArn: variable('topicArn'),
      liveParameter,
      queueUrls,
      discoveryRate,
      report: (differences) => drift.checked(differences),
    });
  }

  return async (event: RouterEvent) => {
    if (event.describe) return { batchItemFailures: [], ...tableReply(settings) };
    if (event.scheduled) {
      const checkingClaims = claims?.check();
      // Lambda would retry an error, perhaps beside the next check, and there must be one writer.
      await check().catch((error) => drift.failed(messageOf(error)));
      await checkingClaims;
      return { batchItemFailures: [] };
    }
    const response = await route(event);
    drift.watch(reader.record, discoveryRate !== undefined);
    return response;
  };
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
