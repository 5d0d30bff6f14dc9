// How the command asks the router Lambda for the table that it routes by, and what the Lambda answers.

import { gunzipSync, gzipSync } from 'node:zlib';
import type { RouteDefinition } from '../routes/types';
import type { RouterSettings } from './settings';

export const TABLE_REQUEST = { describe: true } as const;
/** IAM tells this name of the function from the plain one. Under it the Lambda only describes, so a reader cannot hand it messages. */
export const READ_ONLY_QUALIFIER = '$LATEST';

export interface TableReply {
  readonly v: 1;
  /** The routes that have a `test` function. */
  readonly tested: readonly string[];
  /** JSON, gzipped, in base64. Absent where routes are tested, or where it would not fit. */
  readonly definition?: string;
}

/** Lambda allows a reply 6 MiB. */
const MAX_LENGTH = 6_000_000;
const MAX_TESTED = 100;
const MAX_JSON_BYTES = 256 * 2 ** 20;

export function tableReply({ definition, tested }: Pick<RouterSettings, 'definition' | 'tested'>): TableReply {
  if (tested.length > 0) return { v: 1, tested: tested.slice(0, MAX_TESTED) };
  const packed = gzipSync(JSON.stringify(definition)).toString('base64');
  return { v: 1, tested, ...(packed.length <= MAX_LENGTH && { definition: packed }) };
}

export function unpackDefinition(packed: string): RouteDefinition {
  return JSON.parse(gunzipSync(Buffer.from(packed, 'base64'), { maxOutputLength: MAX_JSON_BYTES }).toString());
}
