// The id of a message on its way to the next stop of a routing slip.

import { createHash } from 'node:crypto';

/** With the digest, a hop's id stays within the 128 characters of a FIFO deduplication id. */
export const MAX_HOP_PREFIX = 95;
export const HOP_SUFFIX = /~[\da-f]{32}$/;

/** The same for each repeat of a hop. It starts like the first id, so that a search of the logs finds every hop. */
export function hopId(previous: string, stops: readonly string[]): string {
  return `${hopPrefix(previous)}~${createHash('sha256').update(`${previous}\n${stops}`).digest('hex').slice(0, 32)}`;
}

export function hopPrefix(previous: string): string {
  return previous
    .replace(HOP_SUFFIX, '')
    .slice(0, MAX_HOP_PREFIX)
    .replace(/[^!#-[\]-~]/g, '_');
}
