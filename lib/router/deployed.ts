import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SQSClient } from '@aws-sdk/client-sqs';
import { SSMClient } from '@aws-sdk/client-ssm';
import { createClient } from '../aws/clients';
import { writeLine } from '../aws/emf';
import { readDirectory, readPlanVersions } from '../aws/parameters';
import { ENVIRONMENT, ROUTES_MODULE, type RouterSettings, SETTINGS_FILE } from '../formats/settings';
import { defineRoutes } from '../routes/define';
import type { RouteDefinition } from '../routes/types';
import { quote } from '../util/text';
import { type RouterHandler, routerHandler } from './handler';

/** Without a limit, one connection that hangs would use up the whole invocation. */
const TIMEOUTS = { timeoutMillis: 8_000, connectMillis: 2_000 };

/** The handler for the asset in this directory, and the environment that the construct gave it. */
export function deployedHandler(assetDirectory: string): RouterHandler {
  const settings: RouterSettings = JSON.parse(readFileSync(join(assetDirectory, SETTINGS_FILE), 'utf8'));
  const routes = defineRoutes(withTests(settings, assetDirectory));
  const variable = (name: string): string => process.env[name] ?? '';
  // History reads are throttled at a few a second, and many instances can start at once.
  const ssm = createClient(SSMClient, { maxAttempts: 7, ...TIMEOUTS });

  return routerHandler(settings, routes, {
    sqs: createClient(SQSClient, TIMEOUTS),
    unmatchedUrl: variable(ENVIRONMENT.unmatchedQueue),
    planVersions: () => readPlanVersions(ssm, variable(ENVIRONMENT.planParameter)),
    directory: () => readDirectory(ssm, variable(ENVIRONMENT.directoryParameters).split(',')),
    log: writeLine,
  });
}

/** Only the functions come from the module. Run here, with another environment, it may give other conditions. */
function withTests({ definition, tested }: RouterSettings, assetDirectory: string): RouteDefinition {
  if (tested.length === 0) return definition;
  const module: RouteDefinition = require(join(assetDirectory, ROUTES_MODULE)).definition;
  const tests = new Map(module.routes.map(({ name, test }) => [name, test]));
  const missing = tested.find((name) => !tests.get(name));
  if (missing)
    throw new Error(`In Lambda the routes file has no test for ${quote(missing)}. Make it the same everywhere.`);
  const wanted = new Set(tested);
  const routes = definition.routes.map((route) =>
    wanted.has(route.name) ? { ...route, test: tests.get(route.name) } : route,
  );
  return { ...definition, routes };
}
