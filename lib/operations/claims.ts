// The claims of a running router, read as its Lambda reads them.

import { readDirectory } from '../aws/parameters';
import type { Manifest } from '../formats/directory';
import { type Claims, readClaims } from '../router/claims/read';
import { claimRegistry } from '../router/claims/registry';
import type { Registry } from '../router/registrations';
import { tableOf } from '../routes/define';
import type { RouteTable } from '../routes/types';
import { mapConcurrently } from '../util/concurrency';
import { messageOf } from '../util/text';
import type { Aws } from './aws';
import { isMissing } from './failures';
import { describeQueue } from './queue';

export interface ClaimsStatus {
  readonly path: string;
  /** In the order in which they are tried. */
  readonly active: readonly (Omit<Claims['active'][number], 'clauses'> & { readonly queueMissing: boolean })[];
  readonly ignored: Claims['ignored'];
  /** Why they could not be read. */
  readonly error?: string;
}

const PARALLEL_CALLS = 8;

export async function readClaimRegistry(
  aws: Aws,
  manifest: Manifest,
  routes: RouteTable,
): Promise<Registry | undefined> {
  if (!manifest.claims) return undefined;
  const { active } = await deployedClaims(aws, manifest, manifest.claims, routes.definition.headers);
  return claimRegistry(tableOf(routes), active);
}

export async function claimsStatus(aws: Aws, manifest: Manifest, path: string): Promise<ClaimsStatus> {
  try {
    const { active, ignored } = await deployedClaims(aws, manifest, path, {
      ...manifest.headers,
      ...manifest.declarations,
    });
    const missing = new Set<string>();
    // The queues are other teams', so to be denied a look at one says nothing.
    await mapConcurrently([...new Set(active.map(({ queueUrl }) => queueUrl))], PARALLEL_CALLS, async (url) => {
      await describeQueue(aws.sqs, url).catch((error: Error) => isMissing(error.name) && missing.add(url));
    });
    const listed = active.map(({ clauses: _, ...claim }) => ({ ...claim, queueMissing: missing.has(claim.queueUrl) }));
    return { path, active: listed, ignored };
  } catch (error) {
    return { path, active: [], ignored: [], error: messageOf(error) };
  }
}

async function deployedClaims({ ssm }: Aws, manifest: Manifest, path: string, headers: unknown): Promise<Claims> {
  const { fifo, fallback: fallbackUrl } = manifest;
  const otherUrls = [manifest.unmatched, manifest.fallbackDlq, manifest.fallbackSubscriptionDlq];
  const directory = await readDirectory(ssm, manifest.directory);
  return readClaims(ssm, { path, headers, fifo, fallbackUrl, otherUrls, directory });
}
