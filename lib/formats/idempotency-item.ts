// An idempotency table's item (docs/formats.md). `until` decides: DynamoDB's own expiry deletes up to days late.

import { createHash } from 'node:crypto';

export type IdempotencyItem = Record<string, { S: string } | { N: string }>;

/** How long a completed id is remembered by default. */
export const KEEP_DAYS = 14;

const MAX_PLAIN_ID_LENGTH = 512;
/** A claim outlives its lease by this much, so that a worker that overran still finds that it has a successor. */
const CLAIM_RETENTION_SECONDS = 86_400;

export function idempotencyKey(scope: string, id: string): string {
  return `${scope}#${id.length > MAX_PLAIN_ID_LENGTH ? `sha256:${createHash('sha256').update(id).digest('hex')}` : id}`;
}

export function encodeItem(key: string, state: 'running' | 'done', owner: string, until: number): IdempotencyItem {
  const expires = Math.ceil(until / 1000) + (state === 'running' ? CLAIM_RETENTION_SECONDS : 0);
  return {
    pk: { S: key },
    v: { N: '1' },
    state: { S: state },
    owner: { S: owner },
    until: { N: String(Math.round(until)) },
    expires: { N: String(expires) },
  };
}
