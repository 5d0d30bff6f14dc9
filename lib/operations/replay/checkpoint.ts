// Where a replay stands, as one word that `--resume` takes.

import { randomBytes } from 'node:crypto';
import { quote } from '../../util/text';
import type { TimeRange } from '../archive/objects';
import type { Position } from '../archive/order';

export interface Checkpoint {
  /** New ids derive from it, so a message that one run sends twice has one id. */
  readonly run: string;
  /** Everything before it is done. */
  readonly position: Position;
  readonly until: string;
  /** Whether the messages get new ids. */
  readonly reprocess: boolean;
}

const TOKEN = /^([0-9a-f]{12})\.([0-9a-z]{1,9})\.([0-9a-z]{1,9})\.(\d*)\.([\w-]*)(\.r)?$/;

export function firstCheckpoint({ since, until }: TimeRange, reprocess: boolean): Checkpoint {
  return { run: randomBytes(6).toString('hex'), position: { publishedAt: since, messageId: '' }, until, reprocess };
}

/** The start of an id sorts before the id, so cutting it short can repeat a message but not skip one. */
export function writeCheckpoint({ run, position, until, reprocess }: Checkpoint): string {
  const { publishedAt, sequence, messageId } = position;
  const times = [publishedAt, until].map((time) => Date.parse(time).toString(36));
  const id = sequence ? '' : /^[\w-]{0,8}/.exec(messageId)?.[0];
  return [run, ...times, sequence, id, ...(reprocess ? ['r'] : [])].join('.');
}

/** A run that reprocessed goes on doing so, or consumers would skip the rest. */
export function readCheckpoint(token: string, reprocess: boolean): Checkpoint {
  const [, run, from = '', to = '', sequence, messageId = '', reprocessed] = TOKEN.exec(token) ?? [];
  if (!run) throw new Error(`--resume is ${quote(token)}. Give the whole word that the stopped replay printed.`);
  const timeOf = (text: string): string => new Date(Number.parseInt(text, 36)).toISOString();
  const position = { publishedAt: timeOf(from), sequence, messageId };
  return { run, position, until: timeOf(to), reprocess: reprocess || reprocessed !== undefined };
}
