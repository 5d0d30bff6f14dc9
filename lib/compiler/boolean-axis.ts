import type { Field, Value } from '../routes/table';
import { Axis, type PolicyEntry } from './axis';
import { type Diagrams, type MessageSet, NONE } from './diagram';

/** Cell 1 is `false`, and cell 2 is `true`. */
export class BooleanAxis extends Axis {
  readonly end = this.level + 1;

  constructor(diagrams: Diagrams, header: Field, _leaves: unknown, absentShare: number) {
    super(diagrams, header, [1, 1], absentShare);
  }

  entriesWithin(set: MessageSet): PolicyEntry[] {
    const entries = [false, true].map((entry) => ({ entry, messages: this.only([entry]) }));
    return entries.filter(({ messages }) => this.diagrams.covers(set, messages));
  }

  entriesOverlapping(set: MessageSet): PolicyEntry[] {
    return this.entriesWithin(set);
  }

  negations(): PolicyEntry[] {
    return [];
  }

  protected cellOf(value: Value): number {
    return value ? 2 : 1;
  }

  /** No boolean meets a range or a pattern. */
  protected comparison(): MessageSet {
    return NONE;
  }
}
