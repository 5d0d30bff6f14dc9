import type { Bound, Condition, Field, FieldValue, Pattern, Value } from '../routes/table';
import { ALL, type Diagrams, follow, type MessageSet } from './diagram';

/** One entry of a key's array in a filter policy, and exactly the values that it matches. */
export interface PolicyEntry {
  readonly entry: unknown;
  readonly messages: MessageSet;
}

/**
 * The values of one header, split into cells that no condition can tell apart. It takes one or more neighbouring
 * levels of the diagrams. Cell 0 of the first is "absent".
 */
export abstract class Axis {
  readonly level: number;
  /** One past the last level. */
  abstract readonly end: number;
  readonly absent: MessageSet;
  readonly present: MessageSet;

  protected constructor(
    readonly diagrams: Diagrams,
    readonly header: Field,
    presentWeights: readonly number[],
    absentShare: number,
  ) {
    const total = presentWeights.reduce((sum, weight) => sum + weight, 0);
    this.level = diagrams.addLevel([total * absentShare, ...presentWeights]);
    this.absent = this.cells(0, 1);
    this.present = this.cells(1, presentWeights.length + 1);
  }

  matching(condition: Condition): MessageSet {
    const { diagrams } = this;
    switch (condition.op) {
      case 'exists':
        return condition.present ? this.present : this.absent;
      case 'not':
        return diagrams.minus(this.present, this.matching(condition.of));
      case 'all':
        return diagrams.intersection(condition.of.map((part) => this.matching(part)));
      case 'any':
        return diagrams.union(condition.of.map((part) => this.matching(part)));
      case 'in':
        return this.only(condition.values);
      case 'gt':
      case 'gte':
      case 'lt':
      case 'lte':
      case 'prefix':
      case 'suffix':
      case 'equalsIgnoreCase':
      case 'wildcard':
      case 'cidr':
      case 'regex':
        return this.comparison(condition);
    }
  }

  /** The values must be known ones, or literals of some condition. */
  only(values: readonly Value[]): MessageSet {
    const runs: [from: number, to: number, child: MessageSet][] = [];
    for (const cell of values.map((value) => this.cellOf(value)).sort((a, b) => a - b)) {
      const last = runs.at(-1);
      if (last && cell <= last[1]) last[1] = cell + 1;
      else runs.push([cell, cell + 1, ALL]);
    }
    return this.diagrams.fromRuns(this.level, runs);
  }

  /** What is left of a set once this header's value is known. Earlier headers must be decided already. */
  restrict(set: MessageSet, value: FieldValue | undefined): MessageSet {
    return follow(set, this.level, value === undefined ? 0 : this.cellOf(value as Value));
  }

  /** The positive entries, in shapes that SNS is known to handle, that match only values of the set. */
  abstract entriesWithin(set: MessageSet, maxLiterals: number): PolicyEntry[];

  /** Such entries that match some value of the set, and may match others. */
  abstract entriesOverlapping(set: MessageSet): PolicyEntry[];

  /** The `anything-but` entries that leave out all of these values (`every`), or as many as they can and few others. */
  abstract negations(unwanted: MessageSet, every: boolean, max: number): PolicyEntry[];

  protected abstract cellOf(value: Value): number;
  protected abstract comparison(condition: Pattern | Bound): MessageSet;

  protected cells(from: number, to: number): MessageSet {
    return this.diagrams.fromRuns(this.level, [[from, to, ALL]]);
  }
}
