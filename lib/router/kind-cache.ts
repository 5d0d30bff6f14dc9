// Remembers an answer that depends only on what some filters see of a message, and on when it was published.
// A topic has far fewer kinds of message than messages.

import type { Envelope } from '../aws/envelope';
import { ambiguityTest } from '../filter/ambiguous-json';
import { bodyBranches, type Leaf } from '../filter/leaves';
import type { FilterPolicy } from '../filter/match';
import type { Span } from '../formats/timeline';
import { type Body, pathFinder } from '../routes/body';
import type { Reading } from '../routes/read-message';
import { lowerBound } from '../util/collections';

/** A node of a trie, whose path is a period, each attribute's name and value, and then the values in the body. */
export interface Slot<T> {
  value: T | undefined;
  next: Map<unknown, Slot<T>> | undefined;
}

interface BodyReader {
  readonly finders: readonly ReturnType<typeof pathFinder>[];
  readonly isAmbiguous: ReturnType<typeof ambiguityTest>;
}

/** A filter may read an amount or an id. Past this many slots, all are forgotten. */
const MAX_SLOTS = 10_000;
const MAX_VALUE_LENGTH = 256;
/** Of all the paths in the body together. To follow more in every body would take longer than to try the filters. */
const MAX_PATHS_LENGTH = 256;
const BODY = Symbol('body');
/** To `exists: false`, a key that is missing from its one parent differs from any other lack of a value. */
const [MISSING, NO_VALUE] = [Symbol('missing'), Symbol('no value')];

export class KindCache<T> {
  private readonly names: ReadonlySet<string>;
  private readonly bodyReader: BodyReader | undefined;
  /** Sorted. Between two of them, the same spans hold. */
  private readonly changes: readonly number[];
  private root: Slot<T> = { value: undefined, next: undefined };
  private slots = 0;

  constructor(
    onAttributes: readonly FilterPolicy[],
    onBody: readonly FilterPolicy[],
    spans: readonly Pick<Span, 'from' | 'until'>[],
  ) {
    this.names = new Set(leavesOf(onAttributes).map(nameOf));
    this.bodyReader = bodyReaderOf(leavesOf(onBody));
    this.changes = [...new Set(spans.flatMap(({ from, until = from }) => [from, until]))].sort((a, b) => a - b);
  }

  /** The same for messages that the filters on attributes cannot tell apart. An unusual message has none. */
  slotOf({ MessageAttributes }: Envelope, { attributes, visibility }: Reading, time: number): Slot<T> | undefined {
    const period = lowerBound(this.changes, time);
    if (visibility !== 'yes' || this.changes[period] === time) return undefined;
    if (this.slots > MAX_SLOTS) [this.root, this.slots] = [{ value: undefined, next: undefined }, 0];
    let slot = this.below(this.root, period);
    for (const name in MessageAttributes) {
      if (!this.names.has(name)) continue;
      const value = attributes[name];
      if (!isShortScalar(value)) return undefined;
      slot = this.below(this.below(slot, name), value);
    }
    return slot;
  }

  /** The same for those of one slot that the filters on the body cannot tell apart either. */
  bodySlotOf(parent: Slot<T>, { text, json }: Body): Slot<T> | undefined {
    const { bodyReader } = this;
    if (!json || !bodyReader || bodyReader.isAmbiguous(text, json)) return undefined;
    let slot = this.below(parent, BODY);
    for (const find of bodyReader.finders) {
      const { values, present, parents, branches } = find(json);
      if (branches || values.length > 1 || !isShortScalar(values[0])) return undefined;
      slot = this.below(slot, values[0] ?? (!present && parents === 1 ? MISSING : NO_VALUE));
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

function bodyReaderOf(leaves: readonly Leaf[]): BodyReader | undefined {
  const names = [...new Set(leaves.map(nameOf))];
  if (names.join().length > MAX_PATHS_LENGTH) return undefined;
  return { finders: names.map((name) => pathFinder(name.split('.'))), isAmbiguous: ambiguityTest(leaves) };
}

function leavesOf(policies: readonly FilterPolicy[]): Leaf[] {
  return policies.flatMap((policy) => bodyBranches(policy).flat());
}

function nameOf({ path }: Leaf): string {
  return path.join('.');
}

/** Or absent. */
function isShortScalar(value: unknown): boolean {
  return typeof value === 'string' ? value.length <= MAX_VALUE_LENGTH : typeof value !== 'object';
}
