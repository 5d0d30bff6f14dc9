// The entry point of the claims' own bundle, which only a router with `registeredRoutes` loads.

import type { SSMClient } from '@aws-sdk/client-ssm';
import { dimensionValue, metricLine, writeLine } from '../../aws/emf';
import type { DirectoryEntry } from '../../formats/directory';
import { claimsRecordName, type ENVIRONMENT, type RouterSettings } from '../../formats/settings';
import type { Table } from '../../routes/table';
import { messageOf } from '../../util/text';
import type { FreshHistory } from '../fresh-history';
import type { PlanReader } from '../plan-reader';
import { ClaimCache } from './cache';
import { logChanges } from './check';
import { type Claims, readClaims } from './read';

interface ClaimsDependencies {
  readonly settings: RouterSettings;
  readonly table: Table;
  readonly ssm: SSMClient;
  readonly reader: PlanReader;
  readonly history: FreshHistory;
  directory(): Promise<ReadonlyMap<string, DirectoryEntry>>;
  variable(name: keyof typeof ENVIRONMENT): string;
}

export interface DeployedClaims {
  readonly cache: ClaimCache;
  /** For the schedule. It never rejects. */
  check(): Promise<void>;
}

export function deployedClaims(deps: ClaimsDependencies): DeployedClaims {
  const { settings, ssm, variable } = deps;
  const count = (counts: Readonly<Record<string, number>>, fields: object): void =>
    writeLine(
      metricLine(counts, [['Router']], { Router: dimensionValue(settings.routerName), level: 'ERROR', ...fields }),
    );
  const failed = (cause: string): void =>
    count({ ClaimsUnreadable: 1 }, { message: `The claims check failed: ${cause}` });
  const read = async (): Promise<Claims> =>
    readClaims(ssm, {
      path: variable('claimsPath'),
      headers: settings.definition.headers,
      fifo: settings.fifo,
      fallbackUrl: variable('fallbackQueue'),
      otherUrls: [variable('unmatchedQueue'), ...variable('fallbackDeadLetters').split(',')],
      directory: await deps.directory(),
    });

  async function check(): Promise<void> {
    const claims = await read();
    const ignored = claims.ignored.map(({ name }) => name);
    if (ignored.length > 0) count({ ClaimsIgnored: ignored.length }, { message: 'Claims are ignored', ignored });
    await logChanges(ssm, claimsRecordName(variable('liveParameter')), claims, (fields) =>
      writeLine(JSON.stringify(fields)),
    );
  }

  return {
    cache: new ClaimCache({ ...deps, recordVersion: () => deps.reader.claimsVersion, read, failed }),
    check: () => check().catch((error) => failed(messageOf(error))),
  };
}
