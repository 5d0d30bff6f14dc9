// Remembers an answer that depends only on what some filters on attributes see of a message, and on when it was
// published. A topic has far fewer kinds of message than messages.

import type { Envelope } from '../aws/envelope';
import { bodyBranches } from '../filter/leaves';
import type { FilterPolicy } from '../filter/match';
import type { Span } from '../formats/timeline';
import type { Reading } from '../routes/read-message';
import { lowerBound } from '../util/collections';

/** A node of a trie, whose path is a period and then each attribute's name and value. */
export interface Slot<T> {
  value: T | undefined;
  next: Map<unknown, Slot<T>> | undefined;
}

/** A filter may read an amount or an id. Past this many slots, all are forgotten. */
const MAX_SLOTS = 10_000;
const MAX_VALUE_LENGTH = 256;

export class AttributeCache<T> {
  private readonly names: ReadonlySet<string>;
  /** Sorted. Between two of them, the same spans hold. */
  private readonly changes: readonly number[];
  private root: Slot<T> = { value: undefined, next: undefined };
  private slots = 0;

  constructor(policies: readonly FilterPolicy[], spans: readonly Pick<Span, 'from' | 'until'>[]) {
    const leaves = policies.flatMap((policy) => bodyBranches(policy).flat());
    this.names = new Set(leaves.map(({ path }) => path.join('.')));
    this.changes = [...new Set(spans.flatMap(({ from, until = from }) => [from, until]))].sort((a, b) => a - b);
  }

  /** The same for messages that the filters cannot tell apart. An unusual message has none. */
  slotOf({ MessageAttributes }: Envelope, { attributes, visibility }: Reading, time: number): Slot<T> | undefined {
    const period = lowerBound(this.changes, time);
    if (visibility !== 'yes' || this.changes[period] === time) return undefined;
    if (this.slots > MAX_SLOTS) [this.root, this.slots] = [{ value: undefined, next: undefined }, 0];
    let slot = this.below(this.root, period);
    for (const name in MessageAttributes) {
      if (!this.names.has(name)) continue;
      const value = attributes[name];
      if (typeof value === 'object' || (typeof value === 'string' && value.length > MAX_VALUE_LENGTH)) return undefined;
      slot = this.below(this.below(slot, name), value);
    }
    return slot;
  }

  private below(parent: Slot<T>, key: unknown): Slot<T> {
    parent.next ??= new Map();
    let slot = parent.next.get(key);
    if (!slot) {
      slot = { value: undefined, next: undefined };
      parent.next.set(key, slot);
      this.slots++;
    }
    return slot;
  }
}
