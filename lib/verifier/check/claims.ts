// The check's reading of the claims. It logs each change, and stores the claims for the router.

import type { SSMClient } from '@aws-sdk/client-ssm';
import type { RouterState } from '../../aws/state-table';
import type { Claims } from '../../formats/claim';
import type { Directory } from '../../formats/directory';
import type { Instance } from '../../router/instance';
import { canonicalJson } from '../../util/json';
import { messageOf } from '../../util/text';
import { claimChanges } from './changes';
import { readClaims } from './read-claims';

/** It never rejects. Log first, then store: a crash between the two repeats a line instead of losing it. */
export async function checkClaims(
  instance: Instance,
  ssm: SSMClient,
  before: RouterState['claims'],
  directory: Directory,
): Promise<void> {
  const { settings, report } = instance;
  try {
    const checkedAt = Date.now();
    const body = await readClaims(ssm, {
      path: instance.variable('claimsPath'),
      headers: settings.definition.headers,
      fifo: settings.fifo,
      fallbackUrl: instance.variable('fallbackQueue'),
      otherUrls: (['unmatchedQueue', 'holdQueue', 'fallbackDlq', 'fallbackSubscriptionDlq'] as const).map((name) =>
        instance.variable(name),
      ),
      directory,
    });
    const ignored = body.ignored.map(({ name }) => name);
    if (ignored.length > 0) report.error({ ClaimsIgnored: ignored.length }, 'Claims are ignored', { ignored });
    for (const change of changesOf(before?.body, body)) report.log({ level: 'INFO', ...change });
    const changes = claimChanges(before?.body, body, checkedAt);
    await instance.stateTable.write('claims', before, { body: { ...body, changes }, mark: { checkedAt } });
  } catch (error) {
    report.error({ ClaimsUnreadable: 1 }, `The claims check failed: ${messageOf(error)}`);
  }
}

function changesOf(...versions: [before: Claims | undefined, after: Claims]): object[] {
  const [before, after] = versions.map(
    (claims) =>
      new Map([...(claims?.active ?? []), ...(claims?.ignored ?? [])].map(({ name, ...rest }) => [name, rest])),
  ) as [Map<string, object>, Map<string, object>];
  const changed = [...after].filter(([name, details]) => canonicalJson(before.get(name)) !== canonicalJson(details));
  return [
    ...changed.map(([claim, details]) => ({
      message: `Claim ${before.has(claim) ? 'changed' : 'added'}`,
      claim,
      ...details,
    })),
    ...[...before.keys()].filter((name) => !after.has(name)).map((claim) => ({ message: 'Claim removed', claim })),
  ];
}
