// The scheduled check of the claims: it logs each change, and is the only writer of the claims record.

import { PutParameterCommand, type SSMClient } from '@aws-sdk/client-ssm';
import { readParameters } from '../../aws/parameters';
import { readClaimsRecord, recordKey, shortDigest, writeClaimsRecord } from '../../formats/claims-record';
import type { Claims } from './read';

/** Log first, then record: a crash between the two repeats a line instead of losing it. */
export async function logChanges(
  ssm: SSMClient,
  recordName: string,
  { active, ignored }: Claims,
  log: (fields: object) => void,
): Promise<void> {
  const [stored] = await readParameters(ssm, [recordName]);
  if (!stored) throw new Error(`The parameter ${recordName} is missing. The stack must create it again.`);
  const before = readClaimsRecord(stored.value);
  const after = new Map<string, string>();
  const changes: object[] = [];
  for (const { name, ...details } of [...active.map(({ clauses: _, ...claim }) => claim), ...ignored]) {
    const [key, digest] = [recordKey(name), shortDigest(details)];
    after.set(key, digest);
    if (before.get(key) !== digest)
      changes.push({ message: `Claim ${before.has(key) ? 'changed' : 'added'}`, claim: name, ...details });
  }
  for (const key of before.keys()) if (!after.has(key)) changes.push({ message: 'Claim removed', claim: key });
  if (changes.length === 0) return;
  for (const change of changes) log({ level: 'INFO', ...change });
  const Value = writeClaimsRecord(after);
  await ssm.send(new PutParameterCommand({ Name: recordName, Value, Overwrite: true, Tier: 'Intelligent-Tiering' }));
}
