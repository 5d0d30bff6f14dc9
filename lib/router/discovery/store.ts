import type { SSMClient } from '@aws-sdk/client-ssm';
import { readParameters } from '../../aws/parameters';
import { readDiscovery, type StoredDiscovery } from '../../formats/discovery';
import { discoveryParameterNames } from '../../formats/live-parameter';

/** One call. */
export async function loadDiscovery(ssm: SSMClient, liveParameter: string): Promise<StoredDiscovery | undefined> {
  const names = discoveryParameterNames(liveParameter);
  const found = new Map((await readParameters(ssm, names)).map(({ name, value }) => [name, value]));
  return readDiscovery(names.map((name) => found.get(name)));
}
