// The claims of a running router, read as its Lambda reads them.

import { describeQueue } from '../../aws/queue-depth';
import type { Claims } from '../../formats/claim';
import type { Directory, Manifest } from '../../formats/directory';
import { mapConcurrently } from '../../util/concurrency';
import { messageOf } from '../../util/text';
import { readClaims } from '../../verifier/check/read-claims';
import type { Aws } from '../connection/aws';
import { isMissing } from '../connection/failures';

export interface ClaimsStatus {
  readonly path: string;
  /** In the order in which they are tried. */
  readonly active: readonly (Claims['active'][number] & { readonly queueMissing: boolean })[];
  readonly ignored: Claims['ignored'];
  /** Why they could not be read. */
  readonly error?: string;
}

const PARALLEL_CALLS = 8;

export async function claimsStatus(aws: Aws, manifest: Manifest, directory: Directory): Promise<ClaimsStatus> {
  const { claims: path = '', headers } = manifest;
  try {
    const { active, ignored } = await deployedClaims(aws, manifest, directory, headers);
    const missing = new Set<string>();
    // The queues are other teams', so to be denied a look at one says nothing.
    await mapConcurrently([...new Set(active.map(({ queueUrl }) => queueUrl))], PARALLEL_CALLS, async (url) => {
      await describeQueue(aws.sqs, url).catch((error: Error) => isMissing(error.name) && missing.add(url));
    });
    const listed = active.map((claim) => ({ ...claim, queueMissing: missing.has(claim.queueUrl) }));
    return { path, active: listed, ignored };
  } catch (error) {
    return { path, active: [], ignored: [], error: messageOf(error) };
  }
}

export function deployedClaims(
  { ssm }: Aws,
  manifest: Manifest,
  directory: Directory,
  headers: unknown,
): Promise<Claims> {
  const { claims: path = '', fifo, fallback: fallbackUrl } = manifest;
  const otherUrls = [manifest.unmatched, manifest.hold, manifest.fallbackDlq, manifest.fallbackSubscriptionDlq];
  return readClaims(ssm, { path, headers, fifo, fallbackUrl, otherUrls, directory });
}
