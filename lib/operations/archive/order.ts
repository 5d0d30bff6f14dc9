// The archive's order: by the time of publishing. Every copy of a message has the same place in it.

import type { Envelope } from '../../aws/envelope';
import type { ArchiveRecord } from '../../formats/archive';

export interface Archived {
  readonly record: ArchiveRecord;
  readonly envelope: Envelope;
}

/** A place in the archive's order. */
export type Position = Pick<ArchiveRecord, 'publishedAt' | 'sequence' | 'messageId'>;

export function compareSequences({ sequence: a = '' }: Position, { sequence: b = '' }: Position): number {
  return a.length - b.length || compareText(a, b);
}

export function comparePositions(a: Position, b: Position): number {
  return compareText(a.publishedAt, b.publishedAt) || compareSequences(a, b) || compareText(a.messageId, b.messageId);
}

function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
