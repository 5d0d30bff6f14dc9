// Reads a deployed router's parameters.

import { GetParametersCommand, type SSMClient } from '@aws-sdk/client-ssm';
import type { DirectoryEntry } from '../formats/directory';
import type { PlanVersion } from '../formats/plan-parameter';
import { chunks } from '../util/collections';

export const NAMES_PER_CALL = 10;

export interface Parameter extends PlanVersion {
  readonly name: string;
}

/** Those that exist. `NAME:VERSION` gives an earlier version, at 40 calls a second where the history allows 3. */
export async function readParameters(ssm: SSMClient, names: readonly string[]): Promise<Parameter[]> {
  const found: Parameter[] = [];
  for (const Names of chunks(names, NAMES_PER_CALL)) {
    const { Parameters = [] } = await ssm.send(new GetParametersCommand({ Names }));
    for (const { Name = '', Version = 0, LastModifiedDate = new Date(), Value = '' } of Parameters) {
      found.push({ name: Name, version: Version, since: LastModifiedDate.getTime(), value: Value });
    }
  }
  return found;
}

export async function readDirectory(ssm: SSMClient, names: readonly string[]): Promise<Map<string, DirectoryEntry>> {
  const parameters = await readParameters(ssm, names);
  return new Map(parameters.flatMap(({ value }) => Object.entries<DirectoryEntry>(JSON.parse(value))));
}
