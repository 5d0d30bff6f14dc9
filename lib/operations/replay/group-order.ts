// SNS stamps messages on many hosts, so in a FIFO group a later message can have a slightly earlier time. Only the
// sequence number gives the order, and only within a group.

import Denque from 'denque';
import { type Archived, compareSequences, type Position } from '../archive/order';

export interface Ordered extends Archived {
  /** Nothing before this is still to come. */
  readonly position: Position;
}

const MAX_SKEW_MILLIS = 5_000;
const MAX_HELD_BYTES = 32 * 2 ** 20;

/** Takes messages in the archive's order. Each brings forward those of its group that have a lower sequence number. */
export async function* inGroupOrder(messages: AsyncIterable<Archived>): AsyncGenerator<Ordered> {
  const held = new Denque<Archived>();
  const groups = new Map<string | undefined, Archived[]>();
  let bytes = 0;

  function* release(): Generator<Ordered> {
    const { record } = held.shift() as Archived;
    bytes -= record.envelope.length;
    const group = groups.get(record.groupId) ?? [];
    while (group[0] && compareSequences(group[0].record, record) <= 0)
      yield { ...(group.shift() as Archived), position: record };
    if (group.length === 0) groups.delete(record.groupId);
  }

  for await (const message of messages) {
    const { record } = message;
    if (record.sequence === undefined && held.isEmpty()) {
      yield { ...message, position: record };
      continue;
    }
    const group = groups.get(record.groupId) ?? [];
    group.splice(group.findLastIndex((each) => compareSequences(each.record, record) <= 0) + 1, 0, message);
    groups.set(record.groupId, group);
    held.push(message);
    bytes += record.envelope.length;
    const settled = Date.parse(record.publishedAt) - MAX_SKEW_MILLIS;
    while (bytes > MAX_HELD_BYTES || Date.parse(held.peekFront()?.record.publishedAt ?? '') < settled) yield* release();
  }
  while (!held.isEmpty()) yield* release();
}
