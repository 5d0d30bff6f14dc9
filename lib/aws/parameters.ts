// Reads a deployed router's parameters.

import {
  GetParameterHistoryCommand,
  GetParametersCommand,
  type ParameterHistory,
  type SSMClient,
} from '@aws-sdk/client-ssm';
import type { Directory, DirectoryEntry } from '../formats/directory';
import type { PlanVersion } from '../formats/plan-parameter';
import { chunks } from '../util/collections';

const NAMES_PER_CALL = 10;
const HISTORY_PAGE = 50;

interface Parameter extends PlanVersion {
  readonly name: string;
  readonly version: number;
}

export interface VersionedDirectory {
  readonly entries: Directory;
  /** By parameter. */
  readonly versions: Readonly<Record<string, number>>;
}

export async function readDirectory(ssm: SSMClient, names: readonly string[]): Promise<Directory> {
  return (await readVersionedDirectory(ssm, names)).entries;
}

export async function readVersionedDirectory(ssm: SSMClient, names: readonly string[]): Promise<VersionedDirectory> {
  const parameters = await readParameters(ssm, names);
  return {
    entries: new Map(parameters.flatMap(entriesIn)),
    versions: Object.fromEntries(parameters.map(({ name, version }) => [name, version])),
  };
}

/** What the directory's parameters held between two readings of it, oldest first. Usually nothing, and with no call. */
export async function readDirectoriesBetween(
  ssm: SSMClient,
  earlier: VersionedDirectory['versions'],
  later: VersionedDirectory['versions'],
): Promise<Directory[]> {
  const between: Parameter[] = [];
  for (const [name, latest] of Object.entries(later)) {
    const { [name]: last = 0 } = earlier;
    // A parameter that was deleted and made again starts at 1.
    const seen = last > latest ? 0 : last;
    if (latest <= seen + 1) continue;
    between.push(...(await readHistory(ssm, name)).filter(({ version }) => seen < version && version < latest));
  }
  return between.sort((a, b) => a.since - b.since).map((parameter) => new Map(entriesIn(parameter)));
}

function entriesIn({ value }: Parameter): [string, DirectoryEntry][] {
  return Object.entries<DirectoryEntry>(JSON.parse(value));
}

/** The plan that was the latest at this time, and all since, oldest first. There is always one. */
export async function readPlans(ssm: SSMClient, Name: string, time: number): Promise<PlanVersion[]> {
  const [latest] = await readParameters(ssm, [Name]);
  if (!latest) throw new Error(`The parameter ${Name} is missing. The stack must create it again.`);
  if (latest.since <= time || latest.version === 1) return [latest];
  const earlier = (await readHistory(ssm, Name)).filter(({ since }) => since < latest.since);
  const plans = [...earlier.sort((a, b) => a.since - b.since), latest];
  return plans.filter((_, at) => (plans[at + 1]?.since ?? Infinity) > time);
}

/** Those that exist. */
async function readParameters(ssm: SSMClient, names: readonly string[]): Promise<Parameter[]> {
  const found: Parameter[] = [];
  for (const Names of chunks(names, NAMES_PER_CALL)) {
    const { Parameters = [] } = await ssm.send(new GetParametersCommand({ Names }));
    found.push(...Parameters.map(parameterOf));
  }
  return found;
}

async function readHistory(ssm: SSMClient, Name: string): Promise<Parameter[]> {
  const found: Parameter[] = [];
  let NextToken: string | undefined;
  do {
    const page = await ssm.send(new GetParameterHistoryCommand({ Name, NextToken, MaxResults: HISTORY_PAGE }));
    found.push(...(page.Parameters ?? []).map(parameterOf));
    NextToken = page.NextToken;
  } while (NextToken);
  return found;
}

function parameterOf({ Name = '', Version = 0, LastModifiedDate, Value = '' }: ParameterHistory): Parameter {
  return { name: Name, version: Version, since: Number(LastModifiedDate), value: Value };
}
