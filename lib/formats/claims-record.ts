// The claims that the scheduled check last saw. By this it logs each change once, whichever instance runs it.

import { digest } from '../util/digest';
import { isObject, tryParseJson } from '../util/json';

/** With these, 200 entries fit a parameter's 8 KB. */
const KEY_LENGTH = 27;
const DIGEST_LENGTH = 6;

export const INITIAL_CLAIMS_RECORD = '{"v":1,"claims":{}}';

/** By `recordKey`, a short digest of the claim and of whether it was in force. */
export type ClaimsRecord = ReadonlyMap<string, string>;

export function shortDigest(value: unknown): string {
  return digest(value).slice(0, DIGEST_LENGTH);
}

export function recordKey(name: string): string {
  return name.length <= KEY_LENGTH ? name : `${name.slice(0, KEY_LENGTH - DIGEST_LENGTH - 1)}~${shortDigest(name)}`;
}

export function writeClaimsRecord(record: ClaimsRecord): string {
  return JSON.stringify({ v: 1, claims: Object.fromEntries(record) });
}

/** One that cannot be read is empty, and every claim is then logged again. */
export function readClaimsRecord(text: string): ClaimsRecord {
  const { claims } = Object(tryParseJson(text));
  return new Map(Object.entries(isObject(claims) ? claims : {}).map(([key, value]) => [key, String(value)]));
}
