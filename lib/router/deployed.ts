import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { SQSClient } from '@aws-sdk/client-sqs';
import { GetParameterHistoryCommand, SSMClient } from '@aws-sdk/client-ssm';
import { defineRoutes } from '../routes/define';
import { readDirectory } from './directory';
import { type RouterHandler, routerHandler } from './handler';
import type { PlanVersion } from './history';
import { writeLine } from './metrics';
import { ENVIRONMENT, ROUTES_MODULE, SETTINGS_FILE, type Settings } from './settings';

/** Without a limit, one connection that hangs would use up the whole invocation. */
const requestHandler = { connectionTimeout: 2_000, requestTimeout: 8_000, throwOnRequestTimeout: true };

/** The handler for the asset in this directory, and the environment that the construct gave it. */
export function deployedHandler(assetDirectory: string): RouterHandler {
  const settings: Settings = JSON.parse(readFileSync(join(assetDirectory, SETTINGS_FILE), 'utf8'));
  const routes = defineRoutes(settings.definition ?? require(join(assetDirectory, ROUTES_MODULE)).definition);
  const variable = (name: string): string => process.env[name] ?? '';
  // History reads are throttled at a few a second, and many instances can start at once.
  const ssm = new SSMClient({ maxAttempts: 7, requestHandler });

  return routerHandler(settings, routes, {
    sqs: new SQSClient({ useQueueUrlAsEndpoint: false, requestHandler }),
    unmatchedUrl: variable(ENVIRONMENT.unmatchedQueue),
    planVersions: () => readPlanVersions(ssm, variable(ENVIRONMENT.planParameter)),
    directory: () => readDirectory(ssm, variable(ENVIRONMENT.directoryParameters).split(',')),
    log: writeLine,
  });
}

export async function readPlanVersions(ssm: SSMClient, Name: string): Promise<PlanVersion[]> {
  const versions: PlanVersion[] = [];
  let NextToken: string | undefined;
  do {
    const page = await ssm.send(new GetParameterHistoryCommand({ Name, NextToken, MaxResults: 50 }));
    for (const { Version = 0, LastModifiedDate = new Date(), Value = '' } of page.Parameters ?? []) {
      versions.push({ version: Version, since: LastModifiedDate.getTime(), value: Value });
    }
    NextToken = page.NextToken;
  } while (NextToken);
  return versions;
}
