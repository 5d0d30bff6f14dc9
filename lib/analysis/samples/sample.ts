// A real message for a set of the decision diagram. A diagram also holds combinations that no string has, such as one
// regex without an equal one, so there may be none. Finding none proves nothing, and callers must say so.

import type { Axis } from '../../compiler/axis';
import { type MessageSet, NONE } from '../../compiler/diagram';
import type { Space } from '../../compiler/space';
import { sqsForbids } from '../../routes/attributes';
import type { FieldSource, FieldValue } from '../../routes/table';
import { StringGuesses } from './string-guesses';
import { valuesFor } from './values';

/** A message's headers. `messageWith` makes the message. */
export type Sample = Readonly<Record<string, FieldValue>>;

/** Checks what is claimed of a sample against the real matchers, so that no claim rests on the diagram alone. */
export type Confirm = (sample: Sample) => boolean;

const MAX_SUBJECT_LENGTH = 99;
const MAX_TRIES = 4000;
/** Values of one header that leave the same set for the next. More than one matters only to `confirm`. */
const MAX_EQUIVALENT = 5;

export class Sampler {
  private readonly guesses = new StringGuesses();

  /** Samples have the `typeHeader` header where they can, and no other that they can do without. */
  constructor(
    private readonly space: Space,
    private readonly typeHeader: string,
  ) {}

  find(messages: MessageSet, confirm: Confirm): Sample | undefined {
    const { axes } = this.space;
    const chosen: (FieldValue | undefined)[] = [];
    // For each axis, the sets in which no value led anywhere, whatever the earlier headers are.
    const deadEnds = axes.map(() => new Set<MessageSet>());
    let [tries, completed] = [0, 0];

    const descend = (rest: MessageSet, at: number): Sample | undefined => {
      const axis = axes[at];
      if (!axis) {
        completed++;
        const sample = this.sampleOf(chosen);
        return confirm(sample) ? sample : undefined;
      }
      if (deadEnds[at]?.has(rest)) return undefined;
      const before = completed;
      const equivalent = new Map<MessageSet, number>();
      for (const value of this.candidates(axis, rest)) {
        if (++tries > MAX_TRIES) return undefined;
        const next = axis.restrict(rest, value);
        equivalent.set(next, (equivalent.get(next) ?? 0) + 1);
        if (next === NONE || (equivalent.get(next) as number) > MAX_EQUIVALENT) continue;
        chosen[at] = value;
        const found = descend(next, at + 1);
        if (found) return found;
      }
      if (completed === before) deadEnds[at]?.add(rest);
      return undefined;
    };
    return messages === NONE ? undefined : descend(messages, 0);
  }

  private *candidates(axis: Axis, messages: MessageSet): Generator<FieldValue | undefined> {
    const isTypeHeader = axis.header.name === this.typeHeader;
    if (!isTypeHeader) yield undefined;
    const seen = new Set<FieldValue>();
    for (const value of valuesFor(axis, messages, this.guesses)) {
      if (!seen.has(value) && canPublish(value, axis.header.source)) yield value;
      seen.add(value);
      // Leave tries for the message without the header.
      if (isTypeHeader && seen.size === MAX_TRIES / 8) yield undefined;
    }
    if (isTypeHeader) yield undefined;
  }

  private sampleOf(chosen: readonly (FieldValue | undefined)[]): Sample {
    const present = this.space.axes.flatMap(({ header }, at): [string, FieldValue][] => {
      const value = chosen[at];
      return value === undefined ? [] : [[header.name, value]];
    });
    return Object.fromEntries(
      present.sort(([a], [b]) => Number(b === this.typeHeader) - Number(a === this.typeHeader)),
    );
  }
}

function canPublish(value: FieldValue, source: FieldSource): boolean {
  if (typeof value === 'object') return value.every((element) => !sqsForbids(element));
  if (typeof value === 'string') {
    if (source.kind === 'subject' && (value.length > MAX_SUBJECT_LENGTH || /\p{Cc}/u.test(value))) return false;
    return (value !== '' || source.kind === 'body') && !sqsForbids(value);
  }
  return typeof value === 'boolean' || value === 0 || (Math.abs(value) >= 1e-128 && Math.abs(value) < 1e126);
}
