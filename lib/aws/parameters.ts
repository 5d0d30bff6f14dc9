// Reads a deployed router's parameters.

import { GetParameterHistoryCommand, GetParametersCommand, type SSMClient } from '@aws-sdk/client-ssm';
import type { DirectoryEntry } from '../formats/directory';
import type { PlanVersion } from '../formats/plan-parameter';

const NAMES_PER_CALL = 10;

export async function readDirectory(ssm: SSMClient, names: readonly string[]): Promise<Map<string, DirectoryEntry>> {
  const directory = new Map<string, DirectoryEntry>();
  for (let at = 0; at < names.length; at += NAMES_PER_CALL) {
    const { Parameters = [] } = await ssm.send(
      new GetParametersCommand({ Names: names.slice(at, at + NAMES_PER_CALL) }),
    );
    for (const { Value = '{}' } of Parameters) {
      for (const [name, entry] of Object.entries<DirectoryEntry>(JSON.parse(Value))) directory.set(name, entry);
    }
  }
  return directory;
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
